"""What is open in a run, and the rules for opening, continuing and closing it."""

from collections.abc import Mapping
from typing import Any

from booth.chat.thread import Opened, Thread


class Violation(Exception):
    """The stream broke the protocol. `kept` is the thread so far, if the handler got further."""

    def __init__(self, detail: str, kept: Thread | None = None) -> None:
        super().__init__(detail)
        self.kept = kept


class Skipped(Exception):
    """The event could not be applied, and the protocol says to warn and go on."""


def owner_of(event: Mapping[str, Any]) -> str:
    return event.get("subagentRunId") or ""


def begin(thread: Thread, kind: str, name: str, key: str, owner: str) -> Thread:
    opened = thread.active.open
    if (kind, name) in opened:
        raise Violation(f"{kind} {name!r} is already open")
    return thread.with_run(open=opened.insert((kind, name), Opened(key, owner)))


def continued(thread: Thread, kind: str, name: str, event: Mapping[str, Any]) -> Opened:
    opened = thread.active.open.get((kind, name))
    if opened is None:
        raise Violation(f"{kind} {name!r} is not open")
    if (owner := event.get("subagentRunId")) and owner != opened.owner and kind != "subagent":
        raise Violation(f"subagentRunId {owner!r} is not that of {kind} {name!r}")
    return opened


def end(thread: Thread, kind: str, name: str, event: Mapping[str, Any]) -> tuple[Thread, Opened]:
    opened = continued(thread, kind, name, event)
    return thread.with_run(open=thread.active.open.remove((kind, name))), opened


def moment(thread: Thread, event: Mapping[str, Any]) -> float:
    """When it happened, by our clock. The server's stamp holds for a resumed stream too."""
    run, stamp = thread.active, event.get("timestamp", 0)
    return max(0, stamp / 1000 + run.skew) if run.skew and is_epoch_ms(stamp) else run.heard


def is_epoch_ms(stamp: Any) -> bool:
    return stamp is not None and bool(1e12 < stamp < 1e13)
