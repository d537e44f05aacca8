"""Lends a conversation to the user's functions as a `Chat`, and takes their changes back."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from booth.app.chat import Chat, ThreadChat
from booth.app.functions import Function
from booth.app.values import copied, with_changes
from booth.browser.platform.bridge import now
from booth.browser.session.conversation import Conversation
from booth.browser.shell.composer import message_of
from booth.chat import actions
from booth.features.app_file.local_files import LocalFiles
from booth.wire.jsontext import dump_json

LOOK_EVERY = 0.03  # seconds


class _SharedChat:
    def __init__(self, conversation: Conversation, local_files: LocalFiles) -> None:
        self._conversation, self._local_files = conversation, local_files
        self.chat = ThreadChat(conversation.thread)
        self._before = copied(self.chat.state)

    def catch_up(self) -> None:
        """With what the agent changed while a slow function held the chat."""
        self.chat.follow(self._conversation.thread)
        current = ThreadChat(self._conversation.thread).state
        if current != self._before:
            self.chat.state = with_changes(current, self._before, copied(self.chat.state))
            self._before = copied(current)

    async def settle(self) -> None:
        while self.chat.kept:
            await self._local_files.add(self._conversation, self.chat.kept.pop(0))
        await _until_quiet(self._conversation)
        self.catch_up()
        after = copied(self.chat.state)
        if dump_json(after) != dump_json(self._before):
            self._before = after
            self._conversation.act(actions.StateEdited(after))
        while self.chat.sent:
            self._conversation.act(actions.Sent(message_of(self.chat.sent.pop(0)), now()))


class Chats:
    """Functions that run at the same time share one `Chat`, so none undoes another's change."""

    def __init__(self, local_files: LocalFiles) -> None:
        self._local_files = local_files
        self._loans: dict[Conversation, _SharedChat] = {}
        self._borrowers = Counter[Conversation]()

    @asynccontextmanager
    async def lent(self, conversation: Conversation, function: Function) -> AsyncIterator[Chat]:
        if not function.chat_name:
            yield Chat()
            return
        await self._local_files.ready(conversation)
        await _until_quiet(conversation)
        loan = self._loans.get(conversation) or _SharedChat(conversation, self._local_files)
        self._loans[conversation] = loan
        self._borrowers[conversation] += 1
        try:
            loan.catch_up()
            try:
                yield loan.chat
            except Exception:  # what it did before it failed stands; after Stop, nothing does
                await loan.settle()
                raise
            await loan.settle()
        finally:
            self._borrowers[conversation] -= 1
            if not self._borrowers[conversation]:
                del self._borrowers[conversation], self._loans[conversation]


async def _until_quiet(conversation: Conversation) -> None:
    """While a run streams, the state is the agent's: its patches assume that nobody else writes."""
    while conversation.thread.streaming or conversation.inbox:
        await asyncio.sleep(LOOK_EVERY)
