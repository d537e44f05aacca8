"""Calls the user's functions. Whatever they raise is shown, and goes no further."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import js

from booth.app import App, Chat, ToolError
from booth.app.cards import ToolCard, ValueCard, arguments_of
from booth.app.functions import Function, as_text
from booth.app.registry import checked_headers
from booth.app.source import explain, run_app
from booth.browser.commands import values_of
from booth.browser.extension_chats import Chats, chat_of
from booth.browser.net.agents import parse_url
from booth.browser.platform.bridge import Js
from booth.browser.session.conversation import Conversation
from booth.chat.items import Call, Entry, Signal
from booth.chat.thread import Offer, Thread
from booth.markdown import image
from booth.markup import Content, Markup, h
from booth.view.controls import icon_button, notice
from booth.wire.messages import Context

if TYPE_CHECKING:
    from booth.browser.page import Page

MISTAKES = (Exception, SystemExit)


class Host:
    def __init__(self, page: Page, source: bytes, filename: str) -> None:
        self._page, self._filename = page, filename
        self._chats = Chats()
        self._on_screen: tuple[Thread, Chat] | None = None  # once a card has asked for it
        self._is_preview = False
        self._logged = ""
        self._parser = js.document.createElement("template")
        self.app = App()
        with self._reporting():
            self.app = run_app(source, filename)
        page.settings["dataCards"] = self.app.data_cards | page.settings.get("dataCards", {})

    def offer(self, thread: Thread) -> Offer:
        app = self.app
        context: list[Context] = []
        for description, function in app.contexts.items():
            with self._reporting(function):
                value = function.call(chat_of(thread) if function.chat_name else Chat())
                if value is not None:
                    context.append({"description": description, "value": as_text(value)})
        return {
            "tools": [tool.spec for tool in app.tools.values()],
            "confirm": [name for name, tool in app.tools.items() if tool.confirm],
            "signals": [*app.event_cards],
            "context": context,
        }

    async def headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        for function in self.app.header_sources:
            with self._reporting(function):
                headers |= checked_headers(await function.finish(Chat()))
        return headers

    async def run_tool(self, call: Call, conversation: Conversation) -> tuple[str, str]:
        tool = self.app.tools[call.name]
        try:
            async with self._chats.lent(conversation, tool) as chat:
                return await tool.run(arguments_of(call), chat), ""
        except ToolError as error:
            said = str(error) or type(error).__name__
        except MISTAKES as error:
            self._report(error, tool)
            said = f"{type(error).__name__}: {error}"
        return said, said

    async def run_action(self, control: Js, conversation: Conversation) -> None:
        button = control.querySelector("button:not([type=button])") or control
        if button.hasAttribute("aria-disabled"):  # the last press is still at work
            return
        action = self.app.actions[control.getAttribute("data-function")]
        bound = json.loads(control.getAttribute("data-arguments"))
        fields = values_of(control) if control.matches("form") else {}
        button.setAttribute("aria-disabled", "true")
        self._page.notify(_key(action), None)
        try:
            async with self._chats.lent(conversation, action) as chat:
                await action.run(bound, fields, chat)
        except ToolError as error:
            self._page.notify(_key(action), notice("error", str(error), "", self._close(action)))
        except MISTAKES as error:
            self._report(error, action)
        button.removeAttribute("aria-disabled")
        self._page.redraw()  # a card may show the app's own variables

    def card_for(self, subject: Call | Entry | Signal) -> ToolCard | ValueCard | None:
        if isinstance(subject, Call):
            return self.app.tool_cards.get(subject.name)
        if isinstance(subject, Signal):
            return self.app.event_cards.get(subject.name)
        return self.app.activity_cards.get(subject.fields["activityType"])

    def before_paint(self, thread: Thread) -> None:
        """Cards depend on two things that the transcript does not watch."""
        seen = self._on_screen[0] if self._on_screen else thread
        is_preview = bool(self._page.preview)
        if seen.state is not thread.state or seen.id != thread.id or is_preview != self._is_preview:
            self._on_screen, self._is_preview = None, is_preview
            self._page.scene.revision += 1

    def draw(self, subject: Any) -> Markup:
        card, parser, thread = self.card_for(subject), self._parser, self._page.thread
        assert card
        if card.function.chat_name and not self._on_screen:
            self._on_screen = thread, chat_of(thread)
        try:
            # Through the parser, so that no stray or misnested tag reaches past the wrapper.
            parser.innerHTML = card.draw(subject, self._on_screen[1] if self._on_screen else Chat())
        except MISTAKES as error:
            return h("div", self._mistake(error, card.function))
        self._hold_remote_media(parser.content)
        if self._page.preview:
            for control in parser.content.querySelectorAll("button, input, select, textarea"):
                control.disabled = True
        return h("div", Markup(parser.innerHTML))

    def _hold_remote_media(self, card: Js) -> None:
        """The agent may have chosen the URL, to carry data to another host."""
        options = self._page.scene.markdown
        for picture in card.querySelectorAll("img[src]"):
            url = parse_url(picture.getAttribute("src"))
            if url and url.origin != js.location.origin:
                held = image(url.href, picture.alt, options)
                if not held.startswith("<img"):
                    picture.outerHTML = held
        for player in card.querySelectorAll("audio, video"):
            player.preload = "none"

    @contextmanager
    def _reporting(self, function: Function | None = None) -> Iterator[None]:
        try:
            yield
        except MISTAKES as error:
            self._report(error, function)

    def _report(self, error: BaseException, function: Function | None) -> None:
        self._page.notify(_key(function), self._mistake(error, function, self._close(function)))

    def _close(self, function: Function | None) -> Markup:
        label = self._page.scene.t("Dismiss")
        return icon_button("close", label, "dismiss", data_key=_key(function))

    def _mistake(
        self, error: BaseException, function: Function | None, close: Content = None
    ) -> Markup:
        t, trace = self._page.scene.t, explain(error, self._filename, function)
        if trace != self._logged:  # a card fails again each time that it is drawn
            self._logged = trace
            js.console.error(f"[booth app] {trace}")
        title = h("p", t("There is a mistake in {file}.", file=self._filename))
        lines = h("pre", trace, class_="listing", tabindex=0)
        words = h("div", title, lines, class_="fields")
        return h("div", words, close, class_="notice error", role="alert")


def _key(function: Function | None) -> str:
    """Each function has at most one notice."""
    return f"app {function.name if function else ''}"
