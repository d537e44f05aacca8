"""Runs the user's file, registers what it adds, and calls its functions."""

import inspect
import json
from collections.abc import Awaitable, Callable
from functools import partial

from booth.app import App, Chat, ToolError
from booth.app.cards import arguments_of
from booth.app.chat import ThreadChat
from booth.app.elements import HANDLER
from booth.app.functions import Function
from booth.app.registry import checked_headers
from booth.app.source import run_app
from booth.app.values import as_text, copied
from booth.browser.platform.bridge import Js
from booth.browser.platform.forms import values_of
from booth.browser.shell.page import FEATURES, Page
from booth.chat import history
from booth.chat.items import Call, Entry
from booth.chat.thread import Offer, Thread
from booth.features.app_file.chats import Chats
from booth.features.app_file.drawing import Drawing
from booth.features.app_file.local_files import LocalFiles
from booth.features.app_file.mistakes import Mistakes
from booth.markup import Content
from booth.shell.registry import Card, Command, Component, Panel, Tools
from booth.view.controls import button
from booth.view.handles import handle_of, key_of

MESSAGE_HANDLER = "app-message"


class Host:
    def __init__(self, page: Page, source: bytes, filename: str) -> None:
        self._page, self._app = page, App()
        self._mistakes = Mistakes(page, filename)
        self._at_work: set[object] = set()  # the presses that have not ended
        with self._mistakes.reported():
            self._app = run_app(source, filename)
        self._local_files = LocalFiles(page, self._app, self._mistakes)
        self._chats = Chats(self._local_files)

    def register(self) -> None:
        app, settings = self._app, self._page.settings
        drawing = Drawing(self._page, app, self._mistakes)
        settings["dataCards"] = app.data_cards | settings.get("dataCards", {})
        FEATURES.tools.append(Tools(self._offer, self._run_tool, app.tools.__contains__))
        self._local_files.register()
        FEATURES.headers.append(self._headers)
        FEATURES.cards.append(Card(lambda subject: bool(drawing.card_for(subject)), drawing.card))
        FEATURES.before_paint.append(drawing.before_paint)
        FEATURES.handlers |= {HANDLER: self._run_action, MESSAGE_HANDLER: self._run_on_message}
        FEATURES.message_actions.append(self._message_buttons)
        for name, each in app.components.items():
            draws = partial(drawing.component, each)
            FEATURES.components[name] = Component(each.schema, each.kinds, draws, each.read)
        for name, function in app.commands.items():
            summary = (inspect.getdoc(function.original) or "").partition("\n")[0]
            FEATURES.commands[name] = Command(summary, partial(self._run_with, function))
        for number, (title, function) in enumerate(app.panels.items()):
            draw = partial(drawing.panel, function)
            FEATURES.panels[f"app-{number}"] = Panel(partial(_given, title), "", draw)

    def _offer(self, thread: Thread) -> Offer:
        app = self._app
        context = self._local_files.context(thread)
        for description, function in app.contexts.items():
            with self._mistakes.reported(function):
                value = function.call(ThreadChat(thread) if function.chat_name else Chat())
                if value is not None:
                    context.append({"description": description, "value": as_text(value)})
        return {
            "tools": [tool.spec for tool in app.tools.values()],
            "confirm": [name for name, tool in app.tools.items() if tool.confirm],
            "signals": [*app.event_cards],
            "context": context,
        }

    async def _headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        for function in self._app.header_sources:
            with self._mistakes.reported(function):
                headers |= checked_headers(await function.finish(Chat()))
        return headers

    async def _run_tool(self, call: Call, thread_id: str) -> tuple[str, str]:
        assert self._page.threads
        tool, conversation = self._app.tools[call.name], self._page.threads.open[thread_id]
        with self._mistakes.reported(tool):
            try:
                async with self._chats.lent(conversation, tool) as chat:
                    return await tool.run(arguments_of(call), chat), ""
            except ToolError as error:
                said = str(error) or type(error).__name__
            except BaseException as error:
                said = f"{type(error).__name__}: {error}"
                raise
        return said, said

    async def _run_action(self, page: Page, pressed: Js) -> None:
        control = pressed.closest("[data-function]")
        action = self._app.actions[control.getAttribute("data-function")]
        bound = json.loads(control.getAttribute("data-arguments"))
        fields = values_of(pressed) if control.matches("form") else {}
        call = partial(action.run, bound, fields)
        await self._run(action, (action, as_text([bound, fields])), call, pressed)

    def _message_buttons(self, _: Page, entry: Entry) -> Content:
        return [
            button(label, MESSAGE_HANDLER, "quiet", data_key=handle_of(entry.key), data_label=label)
            for label, action in self._app.message_actions.items()
            if action.role == entry.role
        ]

    async def _run_on_message(self, page: Page, pressed: Js) -> None:
        if entry := page.thread.timeline.entry(key_of(pressed.dataset.key)):
            function = self._app.message_actions[pressed.dataset.label].function
            await self._run_with(function, page, copied(history.to_message(entry)), pressed)

    async def _run_with(
        self, function: Function, _: Page, value: object, pressed: Js = None
    ) -> None:
        call = partial(function.finish, **dict.fromkeys(function.parameters, value))
        await self._run(function, (function, as_text(value)), call, pressed)

    async def _run(
        self,
        function: Function,
        press: object,
        call: Callable[[Chat], Awaitable[object]],
        pressed: Js,
    ) -> None:
        """For what the person starts. The same press is ignored until it has ended."""
        page = self._page
        if not page.current or page.preview or press in self._at_work:
            return
        self._at_work.add(press)
        self._mistakes.dismiss(function)
        if pressed:
            pressed.setAttribute("aria-disabled", "true")
        with self._mistakes.reported(function):
            async with self._chats.lent(page.current, function) as chat:
                await call(chat)
        if pressed:
            pressed.removeAttribute("aria-disabled")
        self._at_work.remove(press)
        page.redraw()  # a card may show the app's own variables


def _given(title: str, _: Page) -> str:
    return title
