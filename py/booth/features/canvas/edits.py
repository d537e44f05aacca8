"""Keeps each thread's draft through a reload, and puts it into the state when it may."""

import json
from asyncio import TimerHandle

from booth.browser.platform.bridge import later, recall, remember
from booth.browser.shell.page import Page
from booth.canvas.document import with_text
from booth.canvas.drafts import Draft, save, typed
from booth.chat.actions import StateEdited

PAUSE = 0.8  # seconds without typing, after which a draft is saved


class Edits:
    def __init__(self, page: Page) -> None:
        self.conflicted: set[str] = set()  # the threads whose last merge kept a passage twice
        self._page = page
        self._drafts: dict[str, Draft | None] = {}
        self._timer: TimerHandle | None = None

    @property
    def is_typing(self) -> bool:
        return self._timer is not None

    def draft(self, thread_id: str) -> Draft | None:
        if thread_id not in self._drafts:
            stored = json.loads(recall(f"canvas {thread_id}", "sessionStorage") or "null")
            self._drafts[thread_id] = stored and Draft(*stored)
        return self._drafts[thread_id]

    def type(self, thread_id: str, key: str, before: str, after: str) -> None:
        self._keep(thread_id, typed(self.draft(thread_id), key, before, after))
        if self._timer:
            self._timer.cancel()
        self._timer = later(PAUSE, lambda: self.stop_typing(thread_id))
        self._page.repaint()

    def stop_typing(self, thread_id: str) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        self.save(thread_id)
        self._page.repaint()

    def save(self, thread_id: str) -> None:
        threads, draft = self._page.threads, self.draft(thread_id)
        conversation = threads.open.get(thread_id) if threads else None
        if not draft or not conversation or conversation.inbox:
            return
        draft_after, text, conflicts = save(draft, conversation.thread)
        self._keep(thread_id, draft_after)
        if conflicts:
            self.conflicted.add(thread_id)
        if text is not None:
            conversation.act(StateEdited(with_text(conversation.thread.state, draft.key, text)))

    def _keep(self, thread_id: str, draft: Draft | None) -> None:
        if draft != self._drafts[thread_id]:
            self._drafts[thread_id] = draft
            remember(f"canvas {thread_id}", json.dumps(draft), "sessionStorage")
