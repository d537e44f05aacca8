"""The targets of `booth serve`: `MODULE:NAME`, `FILE.py:NAME` or a URL, each perhaps `LABEL=`."""

import os
import re
import sys
import traceback
from collections.abc import AsyncIterator
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from booth.server.agents import Agent
from booth.server.agents.adapters import adapt
from booth.server.errors import SetupError
from booth.server.targets import Target
from booth.wire.events import Event
from booth.wire.messages import RunInput

LABELLED = re.compile(r"(?:([^=:/]+)=)?(.*)", re.DOTALL)


class Reference(NamedTuple):
    label: str | None
    location: str  # a module's name, a file's path, or a URL
    attribute: str  # empty for a URL

    @property
    def file(self) -> Path:
        """Where the module is, if it is in the current folder."""
        is_file = self.location.endswith(".py")
        return Path(
            self.location if is_file else self.location.replace(".", "/") + ".py"
        ).absolute()


def parse_target(text: str) -> Reference:
    label, rest = (LABELLED.findall(text))[0]
    if "://" in rest:
        return Reference(label or None, rest, "")
    location, _, attribute = rest.rpartition(":")
    names = [*attribute.split("."), *([] if location.endswith(".py") else location.split("."))]
    if not all(name.isidentifier() for name in names):
        raise SetupError(
            f"{text} is not a target. Give MODULE:NAME, FILE.py:NAME, or a URL like"
            " http://127.0.0.1:9000/agent"
        )
    return Reference(label or None, location, attribute)


def load_targets(references: list[Reference], keep_going: bool = False) -> list[Target]:
    """With `keep_going`, a target that cannot be loaded answers each run with the reason."""
    targets = []
    for reference in references:
        label, location, attribute = reference
        if not attribute:
            targets.append(Target(location, name=label, id=label))
            continue
        try:
            agent = _load(reference)
        except SetupError as error:
            message = f"{location}:{attribute}: {error}"
            if not keep_going:
                raise SetupError(message) from None
            print(f"booth: {message}", file=sys.stderr)
            agent = _failing(message)
        namesakes = sum(each.attribute == attribute for each in references)
        name = attribute if namesakes == 1 else f"{reference.file.stem}:{attribute}"
        identity = f"{os.path.normpath(reference.file)}:{attribute}"
        shown = label or (name if len(references) > 1 else None)
        targets.append(Target(agent, name=shown, id=label or identity))
    return targets


def _load(reference: Reference) -> Agent:
    module = _import(reference)
    try:
        found = attrgetter(reference.attribute)(module)
    except AttributeError:
        raise SetupError(f"{reference.location} has no {reference.attribute}.") from None
    return adapt(found)


def _import(reference: Reference) -> ModuleType:
    location = reference.location
    is_file = location.endswith(".py")
    if is_file and not reference.file.is_file():
        raise SetupError("There is no such file.")
    sys.path.insert(0, str(reference.file.parent if is_file else Path.cwd()))
    try:
        return _import_file(reference.file) if is_file else import_module(location)
    except (Exception, SystemExit) as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if missing and not is_file and f"{location}.".startswith(f"{missing}."):
            raise SetupError("There is no such module, here or installed.") from None
        raise SetupError(f"The import failed{_where(error, reference)}") from None


def _import_file(file: Path) -> ModuleType:
    """Under its own name, as its neighbours import it, unless another module has that name."""
    name = file.stem
    while known := sys.modules.get(name):
        if getattr(known, "__file__", None) == str(file):
            return known
        name += "_"
    spec = spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _where(error: BaseException, reference: Reference) -> str:
    """The last line of the user's own code that the error passed through, and the error."""
    if isinstance(error, SyntaxError):
        return f" at {Path(error.filename or '').name}, line {error.lineno}: {error.msg}"
    own = [
        f" at {Path(frame.filename).name}, line {frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(reference.file.parent)
        and "site-packages" not in frame.filename
        and frame.filename != __file__
    ]
    return f"{''.join(own[-1:])}: {type(error).__name__}: {error}"


def _failing(message: str) -> Agent:
    async def agent(run: RunInput, visitor: str) -> AsyncIterator[Event]:
        yield {"type": "RUN_ERROR", "message": message, "code": "import_failed"}

    return agent
