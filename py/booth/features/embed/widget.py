"""What the host page may ask of the widget, and what it hears."""

import asyncio
from typing import Any

from booth.browser.platform.bridge import new_id, recall, remember, spawn
from booth.browser.platform.host_page import HostPage, open_at, start_over
from booth.browser.session import account
from booth.browser.shell.composer import message_of
from booth.browser.shell.page import FEATURES, Page
from booth.browser.store.database import use_stand_in
from booth.chat import actions
from booth.chat.items import Entry
from booth.chat.plain_text import words_of
from booth.chat.thread import Offer, Thread
from booth.features.embed.kept_by_host import KeptByHost
from booth.settings import Settings, SettingsError, parse_settings
from booth.shell.registry import Tools
from booth.wire.gateway import IDENTITY_HEADER, VISITOR_HEADER
from booth.wire.jsontext import dump_json

WATCH_EVERY = 0.5  # seconds: a frame that is hidden is never painted, so nothing else would look
LAST_USER, VISITOR = "widget user", "widget visitor"


async def connect(page: Page, origin: str) -> None:
    if not HostPage.is_allowed(origin, page.settings.get("embedOrigins", [])):
        raise SettingsError(f"embedOrigins does not let {origin} show this page in a frame")
    await Widget(page, HostPage(origin)).start()


class Widget:
    def __init__(self, page: Page, host: HostPage) -> None:
        self._page, self._host = page, host
        self._kept: KeptByHost | None = None
        self._visitor = ""  # a secret, in place of a cookie
        self._token = ""
        self._context: dict[str, Any] = {}
        self._has_started = asyncio.Event()
        self._route = ""
        self._status = ("", "idle")  # of a thread, by its id
        self._trouble: object = None

    @property
    def _owner(self) -> str:
        return self._page.settings.get("owner", "")

    async def start(self) -> None:
        self._host.tell("hello")
        state = await self._host.commands.get()
        self._token, self._context = state["token"], state["context"]
        remember("widget", "yes")
        if not recall("widget"):
            self._kept = KeptByHost(state["kept"], lambda text: self._host.tell("keep", text=text))
            use_stand_in(self._kept)
        self._visitor = self._recall(VISITOR) or new_id()
        self._remember(VISITOR, self._visitor)
        if self._token and (settings := await self._settings()):
            # These were given for a cookie, which may be another user's.
            self._page.settings.pop("owner", None)
            self._page.settings.pop("history", None)
            self._page.settings |= settings
        if self._owner:
            self._remember(LAST_USER, self._owner)
            account.on_sign_out(self._owner, lambda: spawn(self._follow_sign_out()))
        open_at(self._recall(f"widget route {self._owner}"))
        FEATURES.headers.append(self._headers)
        FEATURES.tools.append(Tools(self._offer, _no_tool, lambda _: False))
        FEATURES.on_access.append(lambda _: self._has_started.set())
        FEATURES.after_paint.append(self._report)
        spawn(self._obey(state))

    def _recall(self, name: str) -> str:
        return (self._kept.recall if self._kept else recall)(name)

    def _remember(self, name: str, value: str) -> None:
        (self._kept.remember if self._kept else remember)(name, value)

    async def _erase(self, owner: str) -> None:
        self._remember(LAST_USER, "")
        if self._kept:
            self._kept.erase()
        else:
            await account.erase(owner)

    async def _headers(self) -> dict[str, str]:
        # An agent on another origin is not the server that can check the token.
        if (agent := self._page.endpoint) and agent.is_foreign:
            return {}
        return {VISITOR_HEADER: self._visitor} | self._identity()

    def _identity(self) -> dict[str, str]:
        return {IDENTITY_HEADER: self._token} if self._token else {}

    def _offer(self, _: Thread) -> Offer:
        texts = {k: v if isinstance(v, str) else dump_json(v) for k, v in self._context.items()}
        return {"context": [{"description": name, "value": text} for name, text in texts.items()]}

    async def _settings(self) -> Settings | None:
        """As the server gives them to the token's holder."""
        try:
            return parse_settings(await account.fetch_settings(self._identity()))
        except account.NotSignedIn:
            self._host.tell("expired")
        except OSError:
            pass
        return None

    # From the host page

    async def _obey(self, state: dict[str, Any]) -> None:
        page, host = self._page, self._host
        await self._has_started.wait()
        host.tell("ready", version=state["version"])
        while True:
            try:
                command = await asyncio.wait_for(host.commands.get(), WATCH_EVERY)
            except TimeoutError:
                self._report(page)
                continue
            match command["booth"]:
                case "state":
                    self._context = command["context"]
                    if not await self._use_token(command["token"]):
                        return start_over()
                    host.tell("ready", version=command["version"])
                case "send":
                    page.send(message_of(command["text"]))
                case "focus":
                    page.focus("#message")
                case "sign-out":
                    if owner := self._recall(LAST_USER):
                        account.announce_sign_out(owner)
                        await self._erase(owner)
                    host.tell("signed-out")
                    return start_over()

    async def _use_token(self, token: str) -> bool:
        """False if it is another user's."""
        if token == self._token:
            return True
        self._token, page = token, self._page
        settings = await self._settings()
        if not token or (settings and settings.get("owner", "") != self._owner):
            return False
        page.network.nudge()
        problem = page.live.ending and page.live.ending.problem
        if settings and problem and problem.code == "401":
            page.act(actions.Retried())
        return True

    async def _follow_sign_out(self) -> None:
        """It was in another tab, so this tab's host page still has the token."""
        await self._erase(self._owner)
        self._host.tell("revoked")
        start_over()

    # To the host page

    def _report(self, page: Page) -> None:
        thread, status = page.live, page.status.run
        if (route := page.shell.route.fragment) != self._route:
            self._route = route
            self._remember(f"widget route {self._owner}", route)
        before, self._status = self._status, (thread.id, status)
        if status != before[1]:
            self._host.tell("status", status=status)
            has_ended = before[0] == thread.id and status == "idle" and thread.ending
            if has_ended and thread.ending and thread.ending.outcome == "success":
                self._host.tell("answer", text=_last_answer(thread))
        problem = thread.ending and thread.ending.problem
        is_refused = status == "reconnecting" or (problem and problem.code == "401")
        trouble = is_refused and (self._token, thread.ending and thread.ending.key)
        if trouble and trouble != self._trouble:
            spawn(self._check_token())
        self._trouble = trouble

    async def _check_token(self) -> None:
        if self._token:
            await self._settings()


def _last_answer(thread: Thread) -> str:
    texts: list[str] = []
    for item in thread.timeline.forward():
        if isinstance(item, Entry) and item.role == "user":
            texts.clear()
        elif isinstance(item, Entry) and item.role == "assistant":
            texts.append(words_of(item))
    return "\n\n".join(filter(None, texts))


async def _no_tool(*_: object) -> tuple[str, str]:
    raise LookupError("The widget brings context, and no tools.")
