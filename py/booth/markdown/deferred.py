"""Drawing that waits: for time, a module, a definition, or permission to load an image."""

import sys
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from types import ModuleType
from typing import Literal

from booth.markdown.options import Options

Need = tuple[Literal["time", "module", "definition", "footnote", "image", "refresh"], str]
Job = Callable[[], Iterable[None] | None]  # a long one yields between its slices


class DeferredWork:
    def __init__(self, options: Options) -> None:
        self.needs: set[Need] = set()  # what the current drawing lacked
        self._options = options
        self._waiting: dict[Need, dict[Job, None]] = {}
        self._ready: dict[Job, None] = {}
        self._running: Iterator[None] | None = None
        self._modules: dict[str, ModuleType | None] = {}
        self._to_import: set[str] = set()

    @property
    def has_jobs(self) -> bool:
        return bool(self._ready or self._running)

    @property
    def has_imports(self) -> bool:
        return bool(self._to_import)

    def add(self, job: Job) -> None:
        self._ready[job] = None

    def retry(self, job: Job) -> None:
        """Runs the job again when one of the present needs is met."""
        for need in self.needs:
            if need[0] == "time":
                self.add(job)
            else:
                self._waiting.setdefault(need, {})[job] = None
        self.needs.clear()

    def resolve(self, need: Need) -> None:
        self._ready.update(self._waiting.pop(need, {}))

    def step(self) -> None:
        if self._running is None:
            job = next(iter(self._ready))
            del self._ready[job]
            self._running = iter(job() or ())
        for _ in self._running:
            return
        self._running = None

    def module(self, name: str) -> ModuleType | None:
        """An import is slow, so it waits for the next render, when the text is on the page."""
        if name not in self._modules:
            if not self._options.available(name):
                self.needs.add(("module", name))
            elif name in sys.modules:
                self._modules[name] = sys.modules[name]
            else:
                self.needs.add(("module", name))
                self._to_import.add(name)
        return self._modules.get(name)

    def import_one(self) -> None:
        name = self._to_import.pop()
        try:
            self._modules[name] = import_module(name)
        except ImportError:
            self._modules[name] = None  # the source is shown in its place
        self.resolve(("module", name))

    def refresh(self) -> None:
        checks = {"module": self._options.available, "image": self._options.may_load_image}
        for kind, name in list(self._waiting):
            if kind == "refresh" or (kind in checks and checks[kind](name)):
                self.resolve((kind, name))
