"""The apps of the open conversation: which have a frame, and what their buttons do."""

from booth.browser.platform.bridge import Js, by_id, listen
from booth.browser.platform.sandbox import appearance, dark_scheme, open_link
from booth.browser.shell.page import FEATURES, Page
from booth.chat.items import Entry
from booth.chat.thread import Offer, Thread
from booth.features.mcp_apps.card import app_card
from booth.features.mcp_apps.hosted import HostedApp
from booth.markup import Markup, h
from booth.shell.registry import Tools


class Apps:
    def __init__(self, page: Page) -> None:
        # By thread, message and resource. Those of other threads stay, for their context.
        self._apps: dict[tuple[str, str, str], HostedApp] = {}
        FEATURES.after_paint.append(self._place_frames)
        FEATURES.tools.append(Tools(self._offer))
        FEATURES.handlers |= {"mcp-answer": self._answer, "mcp-toggle": self._toggle}
        listen(dark_scheme(), "change", self._on_scheme)

    def draw(self, page: Page, entry: Entry) -> Markup:
        if page.preview or not page.current:
            return h("p", page.t("An app runs only in the live conversation."), class_="hint")
        activity = entry.fields["content"]
        key = page.live.id, entry.key, str(activity.get("resourceUri"))
        app = self._apps.get(key)
        if not app or app.conversation is not page.current:
            if app:
                app.unmount()
            app = self._apps[key] = HostedApp(page, page.current, entry.key, activity)
        app.session.follow(activity)
        return app_card(app, page.t)

    def _place_frames(self, page: Page) -> None:
        for key, app in [*self._apps.items()]:
            if app.sandbox and app.sandbox.frame.isConnected:
                continue
            app.unmount()
            if key[0] != page.live.id:
                if not app.session.record.context:
                    del self._apps[key]
            elif app.resource and (
                holder := by_id("transcript").querySelector(f'[data-opaque="{app.handle}"]')
            ):
                app.mount(holder)

    def _offer(self, thread: Thread) -> Offer:
        told = [
            (key, app)
            for (name, key, _), app in self._apps.items()
            if name == thread.id and app.session.record.context
        ]
        on_branch = {item.key for item in thread.timeline.forward()} if told else set()
        return {
            "context": [
                {"description": f"From the app {app.name}", "value": app.session.record.context}
                for key, app in told
                if key in on_branch
            ]
        }

    def _app_of(self, button: Js) -> HostedApp:
        return next(app for app in self._apps.values() if app.handle == button.dataset.key)

    def _answer(self, page: Page, button: Js) -> None:
        app, answer = self._app_of(button), button.dataset.answer
        if (question := app.question) and (app.is_armed or answer == "deny"):
            if question.kind == "link" and answer != "deny":
                open_link(question.subject)
            app.session.answer(question, answer)
            if app.sandbox:
                app.sandbox.frame.focus()

    async def _toggle(self, page: Page, button: Js) -> None:
        app = self._app_of(button)
        await (app.open() if app.is_closed or app.failure else app.close())

    def _on_scheme(self, _: Js) -> None:
        for app in self._apps.values():
            app.session.notify("ui/notifications/host-context-changed", appearance())
