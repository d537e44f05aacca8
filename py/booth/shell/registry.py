"""What a feature can add to the page. `P` is the page, which each registered function is given."""

from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from booth.chat.items import Call, Entry, Signal
from booth.chat.thread import Offer, Thread
from booth.markup import Content, Markup, Node
from booth.wire.tolerance import Json, JsonObject

type Work = Coroutine[Any, Any, None] | None  # a registered function may be plain or async
type Subject = Call | Entry | Signal


class Panel[P](NamedTuple):
    """Opens beside the chat, from a button in the header."""

    title: Callable[[P], str]
    icon: str
    draw: Callable[[P], Sequence[Node | None]]  # at each paint while it is open
    is_offered: Callable[[P], bool] = lambda _: True


class Command[P](NamedTuple):
    """Runs when the person sends `/NAME TEXT` from the composer."""

    description: str
    run: Callable[[P, str], Work]


class Card[P](NamedTuple):
    """Draws a tool call, an activity or a custom event in the transcript."""

    knows: Callable[[Subject], bool]
    draw: Callable[[P, Any], Node]


class Component(NamedTuple):
    """An A2UI component, besides those of the basic catalog."""

    schema: JsonObject  # for the agent
    kinds: Mapping[str, str]  # of each property: value, bound, child, children or action
    draw: Callable[[JsonObject], Markup]  # raises ValueError for a wrong property
    read: Callable[[str, Json, str, bool], Json]  # what an input writes to a bound property


class Subpage[P](NamedTuple):
    """Has the address `#/NAME`. With no `draw`, it is a chat on the agent's line of that name."""

    title: Callable[[P], str]
    is_possible: Callable[[P], bool]
    draw: Callable[[P], Sequence[Node]] | None = None
    on_open: Callable[[P], Work] = lambda _: None


class Welcome(NamedTuple):
    """Stands in an empty conversation."""

    greeting: str
    about: str
    prompts: Sequence[str]


class Tools(NamedTuple):
    """What a feature brings to a run."""

    offer: Callable[[Thread], Offer]
    # Given the thread's id too, it gives the result and the error.
    run: Callable[[Call, str], Awaitable[tuple[str, str]]] | None = None
    has: Callable[[str], bool] = lambda _: False


@dataclass
class Registry[P]:
    # By the name in an element's `data-action`, `data-submit`, `data-input` or `data-change`.
    handlers: dict[str, Callable[[P, Any], Work]] = field(default_factory=dict)
    commands: dict[str, Command[P]] = field(default_factory=dict)
    panels: dict[str, Panel[P]] = field(default_factory=dict)
    pages: dict[str, Subpage[P]] = field(default_factory=dict)
    cards: list[Card[P]] = field(default_factory=list)  # a later one wins
    components: dict[str, Component] = field(default_factory=dict)
    # Each may draw the text of a user message in its own way.
    bubbles: list[Callable[[P, str], Markup | None]] = field(default_factory=list)
    message_actions: list[Callable[[P, Entry], Content]] = field(default_factory=list)
    sidebar_items: list[Callable[[P], Node | None]] = field(default_factory=list)  # at its foot
    tools: list[Tools] = field(default_factory=list)
    signals: list[str] = field(default_factory=list)  # custom events that a thread should keep
    headers: list[Callable[[], Awaitable[dict[str, str]]]] = field(default_factory=list)
    # Each may change the welcome that it is given.
    welcomes: list[Callable[[P, Welcome], Welcome]] = field(default_factory=list)
    # Each may name the handler that takes these dropped files, which otherwise are attached.
    file_takers: list[Callable[[P, list[Any]], str | None]] = field(default_factory=list)

    on_start: list[Callable[[P], Work]] = field(default_factory=list)  # the page waits for these
    # After the first paint, and again whenever the person gives new credentials.
    on_access: list[Callable[[P], Work]] = field(default_factory=list)
    # Before a run may start on a thread: the last moment to edit its state.
    before_run: list[Callable[[P, Thread], None]] = field(default_factory=list)
    before_paint: list[Callable[[P], None]] = field(default_factory=list)
    after_paint: list[Callable[[P], None]] = field(default_factory=list)

    def handler[F: Callable[..., Work]](self, name: str) -> Callable[[F], F]:
        """The function is given the page and the element, or the list of files that were chosen."""

        def register(function: F) -> F:
            self.handlers[name] = function
            return function

        return register

    def card_for(self, subject: Subject) -> Card[P] | None:
        return next((card for card in reversed(self.cards) if card.knows(subject)), None)
