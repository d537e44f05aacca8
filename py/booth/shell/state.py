"""All that is on screen besides the thread, as one frozen value with pure updates."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from booth.markup import Node
from booth.shell.routes import Route

LISTED = 50  # threads in the sidebar at first


class Listed(NamedTuple):
    """A thread in the sidebar."""

    id: str
    title: str
    line: str
    age: int  # in days: 0 is today
    status: str  # idle, running or waiting
    agent: str = ""  # its name, where there are several


class Shell(NamedTuple):
    route: Route = Route()
    pages: tuple[str, ...] = ()  # those that the sidebar links to, besides the chat
    panel: str = ""
    notices: Mapping[str, Node] = {}
    typed_command: str | None = None  # what follows the slash, while a command's name is typed

    # The sidebar. Toggled means hidden on a wide screen, and shown on a narrow one.
    is_sidebar_toggled: bool = False
    threads: tuple[Listed, ...] = ()
    listed: int = LISTED
    query: str = ""
    found: frozenset[str] | None = None  # the threads that match the query
    menu: str = ""  # the thread whose menu is open
    renaming: str = ""

    # The transcript.
    opened: Mapping[str, bool] = {}  # what the person folded or unfolded
    complaints: Mapping[str, str] = {}  # about a form, by its key
    editing: str = ""  # the key of the message that is being edited

    def with_notice(self, key: str, notice: Node | None) -> Shell:
        return self._replace(notices=_with(self.notices, key, notice))

    def with_complaint(self, key: str, complaint: str | None) -> Shell:
        return self._replace(complaints=_with(self.complaints, key, complaint))

    def with_opened(self, key: str, is_open: bool | None) -> Shell:
        return self._replace(opened=_with(self.opened, key, is_open))

    def with_panel_toggled(self, name: str) -> Shell:
        return self._replace(panel="" if self.panel == name else name)

    def with_menu_toggled(self, thread_id: str) -> Shell:
        return self._replace(menu="" if self.menu == thread_id else thread_id)

    def with_query(self, query: str) -> Shell:
        return self._replace(query=query, listed=LISTED, found=self.found if query else None)

    def with_found(self, query: str, found: set[str]) -> Shell:
        """The results of an earlier query may come after those of a later one."""
        return self._replace(found=frozenset(found)) if query == self.query else self

    def with_more_listed(self) -> Shell:
        return self._replace(listed=self.listed + 4 * LISTED)

    def at(self, route: Route, is_narrow: bool) -> Shell:
        """On a narrow screen the sidebar covers the page, so it closes."""
        toggled = self.is_sidebar_toggled and not is_narrow
        return self._replace(route=route, menu="", is_sidebar_toggled=toggled)

    def for_another_thread(self) -> Shell:
        return self._replace(opened={}, complaints={}, editing="", typed_command=None)

    def offered_commands(self, names: Iterable[str]) -> list[str]:
        """Those that begin with what is typed. Enter chooses the first."""
        typed = self.typed_command
        return [] if typed is None else sorted(name for name in names if name.startswith(typed))


def _with[T](table: Mapping[str, T], key: str, value: T | None) -> Mapping[str, T]:
    """A copy in which the key comes last, or is gone if the value is None."""
    rest = {name: each for name, each in table.items() if name != key}
    return rest if value is None else rest | {key: value}
