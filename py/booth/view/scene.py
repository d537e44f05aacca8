"""All that drawing depends on, besides the thread."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from time import perf_counter
from typing import Protocol

from booth.chat.items import Call, Entry, Signal
from booth.markdown import Options
from booth.markup import Content, Markup, Node
from booth.settings import Settings
from booth.shell.state import Shell
from booth.view.words import Words


class Renderers(Protocol):
    """The cards that features add."""

    def knows(self, subject: Call | Entry | Signal) -> bool: ...

    def draw(self, subject: Call | Entry | Signal) -> Node: ...


@dataclass
class Scene:
    t: Words
    settings: Settings
    markdown: Options
    renderers: Renderers
    message_actions: Callable[[Entry], Content] = lambda _: None  # those that features add
    bubble: Callable[[str], Markup | None] = lambda _: None  # a feature's, for a user message
    now: float = 0
    # These three are the shell's.
    opened: Mapping[str, bool] = field(default_factory=dict)
    complaints: Mapping[str, str] = field(default_factory=dict)
    editing: str = ""
    can_branch: bool = True
    revision: int = 0  # grows when any of the above changes, or more can be drawn
    deadline: float = 0
    behind: bool = False  # this frame left something for the next

    def follow(self, shell: Shell) -> None:
        theirs = shell.opened, shell.complaints, shell.editing
        if theirs != (self.opened, self.complaints, self.editing):
            self.opened, self.complaints, self.editing = theirs
            self.revision += 1

    def out_of_time(self) -> bool:
        return perf_counter() > self.deadline


class Throttled[T]:
    """A drawing that costs as much as its source is large, and so must not be redone per delta.

    While the source keeps changing, it gets at most a tenth of the time.
    """

    def __init__(self) -> None:
        self._last: tuple[object, T] | None = None
        self._due = 0.0
        self.stale = False

    def get(self, source: object, draw: Callable[[], T], settled: bool) -> T:
        began = perf_counter()
        if self._last is None or (self._last[0] is not source and (settled or began > self._due)):
            self._last = source, draw()
            cost = perf_counter() - began
            self._due = began + 10 * cost if cost > 0.002 else 0
        self.stale = self._last[0] is not source
        return self._last[1]
