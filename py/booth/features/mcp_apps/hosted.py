"""One app in the page: its frame, its way to its server, and its stored record."""

import asyncio
import json
from contextlib import aclosing, suppress
from dataclasses import asdict

from booth.browser.net.requests import RequestFailed
from booth.browser.net.side_runs import events_of
from booth.browser.platform.bridge import Js, later, new_id, now, spawn
from booth.browser.platform.sandbox import Sandbox, appearance
from booth.browser.session.conversation import Conversation
from booth.browser.shell.composer import message_of
from booth.browser.shell.page import Page
from booth.browser.shell.transcript_pane import announce
from booth.browser.store.side_data import SideData
from booth.chat.actions import Sent
from booth.mcp_apps import proxy
from booth.mcp_apps.proxy import AppError, Reply
from booth.mcp_apps.resource import Resource
from booth.mcp_apps.session import MAX_HEIGHT, NoAnswer, Question, Record, Session
from booth.storage.store import StorageFailed
from booth.wire.tolerance import JsonObject

# An app chooses when it asks, and so could put Allow under a click that was meant for itself.
ARMING_SECONDS = 0.6


class HostedApp:
    def __init__(
        self, page: Page, conversation: Conversation, key: str, activity: JsonObject
    ) -> None:
        assert page.threads
        self.handle, self.session = new_id(), Session(activity, self)
        self.resource: Resource | None = None
        self.sandbox: Sandbox | None = None
        self.failure, self.is_closed = "", False
        self.question: Question | None = None  # the one on screen
        self.is_armed = False  # it has been there long enough to be allowed
        self._page, self.conversation, self._key = page, conversation, key
        self._stored = SideData(page.threads.drafts.databases, conversation.thread.id, "apps")
        self._saved = asdict(self.session.record)
        self._height = 0.0
        self._one_at_a_time = asyncio.Lock()
        spawn(self._start())

    @property
    def name(self) -> str:
        uri = str(self.session.activity.get("resourceUri"))
        return uri.removeprefix("ui://").partition("/")[0][:100]

    async def _start(self) -> None:
        with suppress(StorageFailed):
            for text in await self._stored.read(self._key):
                self._saved, record = json.loads(text), Record(**json.loads(text))
                for call in record.calls:
                    call["status"] = call["status"].replace("running", "unknown")
                self.session.record = record
        await self.open()

    async def open(self) -> None:
        self.failure, self.is_closed, self.resource = "", False, None
        self._page.redraw()
        try:
            self.resource = await self.session.load()
        except AppError as error:
            self.failure = str(error)
        self._page.redraw()

    async def close(self) -> None:
        await self.session.tear_down()
        self.is_closed = True
        self._page.redraw()

    def mount(self, holder: Js) -> None:
        assert self.resource
        self.sandbox = Sandbox(
            holder,
            self._page.t("App: {name}", name=self.name),
            self.resource.html,
            self.resource.policy,
            lambda text: spawn(self.session.receive(text), at_once=True),
        )
        self.resize(self._height)

    def unmount(self) -> None:
        if self.sandbox:
            self.sandbox.remove()
            self.sandbox = None
            self.session.end()

    # For the session

    def post(self, message: JsonObject) -> None:
        if self.sandbox:
            self.sandbox.post(message)

    async def forward(self, request: JsonObject) -> Reply:
        run = proxy.run_for(self.session.activity, request, new_id())
        t, client = self._page.t, self.conversation.client
        try:
            async with self._one_at_a_time, aclosing(events_of(client, run)) as events:
                async for event in events:
                    if reply := proxy.reply_in(event):
                        return reply
        except RequestFailed as failure:
            raise NoAnswer(t.problem(failure.problem)[0]) from None
        raise NoAnswer(t("The agent did not answer the app."))

    def context(self) -> JsonObject:
        return appearance() | {
            "platform": "web",
            "displayMode": "inline",
            "availableDisplayModes": ["inline"],
            "containerDimensions": {"maxHeight": MAX_HEIGHT},
        }

    def resize(self, height: float) -> None:
        self._height = height
        if height and self.sandbox and not self.question:  # the buttons must not move
            self.sandbox.frame.style.height = f"{height + 1}px"  # with its border

    def send(self, text: str) -> None:
        self.conversation.act(Sent(message_of(text), now()))
        self._page.transcript.go_to_end()

    def on_change(self) -> None:
        first = next(iter(self.session.questions), None)
        if first is not self.question:
            self.question, self.is_armed = first, False
            self.resize(self._height)
            if first:
                later(ARMING_SECONDS, lambda: self._arm(first))
                announce(self._page.t("Approval needed"))
                self._page.after_next_paint.append(self._show_question)
        if (record := asdict(self.session.record)) != self._saved:
            self._saved = record
            spawn(self._save(json.dumps(record)), at_once=True)
        self._page.redraw()

    def _arm(self, question: Question) -> None:
        if question is self.question:
            self.is_armed = True
            self._page.redraw()

    def _show_question(self) -> None:
        """Only for someone who is using the app: no other may move the transcript."""
        card = self.sandbox and self.sandbox.has_focus and self.sandbox.frame.closest(".mcp-app")
        if card and (asked := card.querySelector(".question")):
            asked.scrollIntoView(block="nearest")

    async def _save(self, text: str) -> None:
        with suppress(StorageFailed):  # the page says so when the thread cannot be saved
            await self._stored.put(self._key, text)
