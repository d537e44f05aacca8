"""What the gateway needs from the place where runs are logged."""

import asyncio
from collections.abc import AsyncIterator
from typing import NamedTuple, Protocol

from booth.server.errors import Refusal, refusal
from booth.server.gateway.frames import Batch
from booth.wire.sse import Frame


class RunKey(NamedTuple):
    visitor: str
    run: str  # a digest of the endpoint and the request's runId


class Progress(NamedTuple):
    frames: int
    sealed: bool
    answered: bool  # the agent has begun a stream or refused, so the HTTP status is known
    refusal: Refusal | None


class Signal:
    """Wakes whoever is waiting now. An asyncio.Event would do, at several times the cost."""

    def __init__(self) -> None:
        self._waiting: set[asyncio.Future[None]] = set()

    def wait(self) -> asyncio.Future[None]:
        self._waiting.add(woken := asyncio.get_running_loop().create_future())
        return woken

    def wake(self) -> None:
        while self._waiting:
            if not (woken := self._waiting.pop()).cancelled():
                woken.set_result(None)


class Log(Protocol):
    """One run's frames. One task writes; anyone may read or seal. Sealed, it ignores writes."""

    async def accept(self) -> None: ...

    async def refuse(self, refused: Refusal) -> None: ...

    async def append(self, batches: list[Batch], settled: bool) -> None: ...

    async def seal(self, ending: Frame | None) -> None:
        """Ends the log, with `ending` as a last frame unless the agent has settled the run."""

    async def supervise(self) -> None:
        """Run by the writer's process. Returns once sealed, and seals an abandoned run."""

    async def progress(self) -> Progress:
        """Waits for the agent's answer, but for no longer than a heartbeat."""

    def read(self, cursor: int) -> AsyncIterator[bytes]:
        """The frames after `cursor`, up to the seal, in small pieces; b"" for a heartbeat."""


class Store(Protocol):
    async def claim(self, key: RunKey) -> tuple[Log, bool]:
        """The run's log, and whether it is new, which makes the caller its writer."""

    async def find(self, key: RunKey) -> Log | None: ...

    async def stop(self, key: RunKey) -> None:
        """Seals the log, making it first if need be, so that a late start finds it sealed."""

    async def check(self) -> None:
        """Raises Refusal if the store is out of reach."""

    async def close(self) -> None: ...


def visitor_is_busy(limit: int) -> Refusal:
    hint = "Stop one of them, or wait for it to finish."
    return refusal(429, f"You already have {limit} runs going.", hint, headers={"retry-after": "5"})


def server_is_busy() -> Refusal:
    hint = "Try again in a moment."
    return refusal(503, "The server has too many runs going.", hint, headers={"retry-after": "5"})
