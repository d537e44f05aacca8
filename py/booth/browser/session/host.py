"""The page, as its conversations see it."""

from collections.abc import Callable
from typing import Protocol

from booth.browser.net.network import Network
from booth.browser.session.agents import RemoteSessions
from booth.browser.session.conversation import Conversation
from booth.browser.session.services import PageTools, ServerStore
from booth.browser.store.local_store import LocalStore
from booth.chat.problems import Problem


class Host(Protocol):
    @property
    def network(self) -> Network: ...

    @property
    def tools(self) -> PageTools: ...

    @property
    def remote_sessions(self) -> RemoteSessions | None: ...

    @property
    def open_server_store(self) -> Callable[[LocalStore], ServerStore] | None: ...

    @property
    def current(self) -> Conversation | None: ...

    def on_index_change(self) -> None: ...

    def on_thread_change(self) -> None: ...

    def replace_current(self, conversation: Conversation) -> None: ...

    def complain(self, problem: Problem, key: str = ...) -> None: ...

    def dismiss(self, key: str) -> None: ...

    def warn(self, text: str) -> None: ...
