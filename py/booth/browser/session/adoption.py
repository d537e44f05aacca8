"""Conversations that this browser stored before anyone signed in."""

from collections.abc import Callable

from booth.browser.session.agents import Agents
from booth.browser.session.conversation import Conversation
from booth.browser.store.local_store import CONTENTS, LocalStore
from booth.chat.thread import Thread
from booth.storage.exports import at_rest
from booth.storage.journal import Journal
from booth.storage.store import StorageFailed, Summary
from booth.storage.unsent import without_unsent_answers


class Unowned:
    def __init__(self, agents: Agents, own: LocalStore) -> None:
        self._agents, self._own = agents, own
        self._store = LocalStore(agents.unowned_scopes)

    async def listed(self) -> list[Summary]:
        try:
            found = await self._store.summaries()
        except StorageFailed:
            return []
        found = [each for each in found if not each.deleted and self._agents.of(each)]
        return sorted(found, key=lambda each: -each.updated)

    async def adopt(
        self, summary: Summary, copy: Callable[[Thread, Summary], Conversation]
    ) -> Summary | None:
        """Gives its summary if it kept its id. Raises StorageFailed or Unreadable.

        The original is erased last, so that a failure loses nothing.
        """
        if not await self._store.summary(summary.id):
            return None  # another tab was first
        # The user may have opened the desk's session of it, which has the same id.
        if is_taken := await self._own.summary(summary.id):
            thread = await Journal(summary.id, self._store).catch_up(Thread(summary.id))
            conversation = copy(without_unsent_answers(at_rest(thread)), summary)
            await conversation.at_rest()
            if conversation.journal.is_behind:
                return None
        else:
            await self._own.copy_from(self._store, summary)
        await self._store.erase(summary.id, stores=("threads", *CONTENTS))
        return None if is_taken else summary
