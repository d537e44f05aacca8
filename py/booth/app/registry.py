"""`App`: all that one file adds to the page."""

import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any, Literal, NamedTuple, Unpack, overload

from pydantic import ConfigDict, StringConstraints, TypeAdapter

from booth.app.cards import ToolCard, ValueCard
from booth.app.chat import Chat
from booth.app.components import ComponentFunction
from booth.app.elements import ACTION_MARK
from booth.app.functions import Function, plain
from booth.app.tools import Action, Tool
from booth.app.values import as_json
from booth.markup import Content
from booth.settings import DataCard

type AnyFunction = Callable[..., Any]
type Draws = Callable[..., Content]
type Headers = Mapping[str, str]
type GivesHeaders = Callable[[], Headers | Awaitable[Headers]]

_HeaderName = Annotated[str, StringConstraints(pattern=r"^[0-9A-Za-z_!#$%&'*+.^`|~-]+$")]
_HeaderValue = Annotated[str, StringConstraints(pattern=r"^[\t -~]*$")]


class MessageAction(NamedTuple):
    function: Function
    role: str


class App:
    """Make one in your file. Its decorators return your function as it is."""

    def __init__(self) -> None:
        self.tools: dict[str, Tool] = {}
        self.actions: dict[str, Action] = {}
        self.tool_cards: dict[str, ToolCard] = {}
        self.activity_cards: dict[str, ValueCard] = {}
        self.event_cards: dict[str, ValueCard] = {}
        self.components: dict[str, ComponentFunction] = {}
        self.data_cards: dict[str, DataCard] = {}
        self.contexts: dict[str, Function] = {}
        self.header_sources: list[Function] = []
        self.message_actions: dict[str, MessageAction] = {}  # by label
        self.file_readers: dict[str, Function] = {}  # by suffix
        self.commands: dict[str, Function] = {}
        self.panels: dict[str, Function] = {}  # by title

    @overload
    def tool[F: AnyFunction](self, function: F, /) -> F: ...
    @overload
    def tool[F: AnyFunction](
        self, /, *, name: str | None = None, confirm: bool = False
    ) -> Callable[[F], F]: ...
    def tool[F: AnyFunction](
        self, function: F | None = None, /, *, name: str | None = None, confirm: bool = False
    ) -> F | Callable[[F], F]:
        """Offers a function to the agent. With `confirm`, the person must allow each call."""

        def register(function: F) -> F:
            tool = Tool(function, name, confirm)
            _add(self.tools, tool.name, tool)
            return function

        return register if function is None else register(function)

    def action[F: AnyFunction](self, function: F, /) -> F:
        """Lets a card's button or form call a function."""
        action = Action(function)
        _add(self.actions, action.name, action)
        setattr(function, ACTION_MARK, action.name)
        return function

    def tool_card[F: Draws](self, name: str, /) -> Callable[[F], F]:
        """Draws each call of that tool, from a `ToolCall`."""
        return _registering(self.tool_cards, name, ToolCard)

    def activity_card[F: Draws](self, activity_type: str, /) -> Callable[[F], F]:
        """Draws each activity of that type, from its content."""
        return _registering(self.activity_cards, activity_type, ValueCard)

    def event_card[F: Draws](self, name: str, /) -> Callable[[F], F]:
        """Draws each custom event of that name, from its value."""
        return _registering(self.event_cards, name, ValueCard)

    def component[F: Draws](self, name: str, /) -> Callable[[F], F]:
        """Adds an A2UI component. The function's parameters are its properties."""
        return _registering(self.components, name, ComponentFunction)

    def message_action[F: AnyFunction](
        self, label: str, /, *, role: Literal["assistant", "user"] = "assistant"
    ) -> Callable[[F], F]:
        """Adds a button under each message of that role. The function may take the message."""
        return _registering(
            self.message_actions, label, lambda function: MessageAction(_taking_one(function), role)
        )

    @overload
    def command[F: AnyFunction](self, function: F, /) -> F: ...
    @overload
    def command[F: AnyFunction](self, name: str, /) -> Callable[[F], F]: ...
    def command(self, named: Any, /) -> Any:
        """Runs the function when the person sends `/name text`. It may take the text."""
        if callable(named):
            return self.command(named.__name__)(named)
        if not re.fullmatch(r"[\w-]+", named):
            raise ValueError(f"A command's name is one word, with no slash: {named!r}")
        return _registering(self.commands, named, _taking_one)

    def panel[F: Draws](self, title: str, /) -> Callable[[F], F]:
        """Adds a panel beside the chat, which the function draws as it would a card."""
        return _registering(self.panels, title, lambda function: plain(function, takes=0))

    def local_files[F: AnyFunction](self, *suffixes: str) -> Callable[[F], F]:
        """Keeps such files in the browser. The agent gets what the function makes of a `File`."""
        if not suffixes or not all(re.fullmatch(r"\.\w+", str(each)) for each in suffixes):
            raise TypeError('This decorator takes suffixes, as in @app.local_files(".csv").')

        def register(function: F) -> F:
            for suffix in suffixes:
                _add(self.file_readers, suffix.lower(), _taking_one(function))
            return function

        return register

    def data_card(self, tool: str, /, **card: Unpack[DataCard]) -> None:
        """Shows that tool's list-shaped result as a table."""
        _add(self.data_cards, tool, TypeAdapter(DataCard).validate_python(card))

    def context[F: AnyFunction](self, description: str, /) -> Callable[[F], F]:
        """Tells the agent what the function returns, at each run. None tells it nothing."""
        return _registering(self.contexts, description, lambda function: plain(function, takes=0))

    def headers[F: GivesHeaders](self, function: F, /) -> F:
        """Adds what the function returns to each request for the site's own agents."""
        self.header_sources.append(Function(function))
        return function

    async def call_tool(
        self, name: str, arguments: Mapping[str, object], chat: Chat | None = None
    ) -> str:
        """For tests: validates and runs a tool as the page would, and gives the agent's text."""
        return await self.tools[name].run(as_json(arguments), chat or Chat())


def checked_headers(headers: object) -> dict[str, str]:
    """`fetch` would refuse a bad one in a way that looks like a network failure."""
    return _HEADERS.validate_python(headers)


_HEADERS = TypeAdapter(
    dict[_HeaderName, _HeaderValue], config=ConfigDict(title="headers", hide_input_in_errors=True)
)


def _taking_one(original: AnyFunction) -> Function:
    function = Function(original)
    if len(function.parameters) > 1:
        raise TypeError(f"{function.name}() may take one parameter, besides a `chat: Chat`.")
    return function


def _registering[T, F: AnyFunction](
    table: dict[str, T], name: str, wrap: Callable[[Callable[..., Any]], T]
) -> Callable[[F], F]:
    if not isinstance(name, str):
        raise TypeError('This decorator takes a string first, as in @app.tool_card("search").')

    def register(function: F) -> F:
        _add(table, name, wrap(function))
        return function

    return register


def _add[T](table: dict[str, T], name: str, entry: T) -> None:
    if name in table:
        raise ValueError(f"{name!r} is registered twice.")
    table[name] = entry
