"""Draws the user's cards and panels, and keeps their markup in bounds."""

from collections.abc import Callable
from typing import Any

from booth.app import App, Chat
from booth.app.cards import ToolCard, ValueCard
from booth.app.chat import ThreadChat
from booth.app.components import ComponentFunction
from booth.app.functions import Function
from booth.browser.net.agents import parse_url
from booth.browser.platform.bridge import Js
from booth.browser.platform.dom import parse_html
from booth.browser.shell.page import Page
from booth.chat.items import Call, Signal
from booth.features.app_file.mistakes import Mistakes
from booth.markdown import image
from booth.markup import Markup, h, to_html
from booth.shell.registry import Subject
from booth.view.handles import handle_of
from booth.wire.tolerance import JsonObject


class Drawing:
    def __init__(self, page: Page, app: App, mistakes: Mistakes) -> None:
        self._page, self._app, self._mistakes = page, app, mistakes
        self._chat: ThreadChat | None = None  # of the thread on screen, once one has asked for it
        self._is_preview = False
        self._panels: dict[Function, tuple[int, Markup]] = {}  # with the scene's revision

    def card_for(self, subject: Subject) -> ToolCard | ValueCard | None:
        if isinstance(subject, Call):
            return self._app.tool_cards.get(subject.name)
        if isinstance(subject, Signal):
            return self._app.event_cards.get(subject.name)
        return self._app.activity_cards.get(subject.fields["activityType"])

    def before_paint(self, page: Page) -> None:
        """What a function reads from its `Chat` is something that the transcript does not watch."""
        chat, thread, is_preview = self._chat, page.thread, bool(page.preview)
        seen = chat.thread if chat else thread
        has_grown = seen.timeline is not thread.timeline and not thread.streaming
        is_stale = seen.state is not thread.state or seen.id != thread.id
        if is_stale or (chat and chat.has_read_messages and has_grown):
            self._chat = None
            page.scene.revision += 1
        if is_preview != self._is_preview:
            self._is_preview = is_preview
            page.scene.revision += 1

    def card(self, _: Page, subject: Any) -> Markup:
        card = self.card_for(subject)
        assert card
        key = f"{subject.turn} {subject.id}" if isinstance(subject, Call) else subject.key
        return self._drawn(card.function, key, lambda chat: card.draw(subject, chat))

    def panel(self, function: Function, page: Page) -> list[Markup]:
        if self._panels.get(function, (-1,))[0] != page.scene.revision:
            drawn = self._drawn(function, function.name, lambda chat: to_html(function.call(chat)))
            self._panels[function] = page.scene.revision, drawn
        return [self._panels[function][1]]

    def component(self, component: ComponentFunction, given: JsonObject) -> Markup:
        """With no key: the surface, and not the page, keeps what is typed in it."""
        function, arguments = component.function, component.arguments(given)
        return self._drawn(function, "", lambda chat: to_html(function.call(chat, **arguments)))

    def _drawn(self, function: Function, key: str, draw: Callable[[Chat], str]) -> Markup:
        if function.chat_name and not self._chat:
            self._chat = ThreadChat(self._page.thread)
        elif self._chat and not self._chat.has_read_messages:
            self._chat.thread = self._page.thread
        # Through the parser, so that no stray or misnested tag reaches past the wrapper.
        template = parse_html("<template></template>")
        try:
            template.innerHTML = draw(self._chat or Chat())
        except BaseException as error:
            return h("div", self._mistakes.described(error, function))
        self._hold_remote_media(template.content)
        if self._page.preview:
            for control in template.content.querySelectorAll("button, input, select, textarea"):
                control.disabled = True
        return h("div", Markup(template.innerHTML), data_item=handle_of(key) or None)

    def _hold_remote_media(self, card: Js) -> None:
        """The agent may have chosen the URL, to carry data to another host."""
        for picture in card.querySelectorAll("img[src]"):
            url = parse_url(picture.getAttribute("src"))
            if url and url.origin != parse_url("").origin:
                held = image(url.href, picture.alt, self._page.scene.markdown)
                if not held.startswith("<img"):
                    picture.outerHTML = held
        for player in card.querySelectorAll("audio, video"):
            player.preload = "none"
