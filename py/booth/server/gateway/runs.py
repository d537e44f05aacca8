"""Drives each run from its source into its log, whoever is or is not listening."""

import asyncio
import logging
from contextlib import aclosing

from booth.server.errors import Refusal
from booth.server.gateway.frames import CRASHED, LOST, TOO_LONG, batches_of, is_settled
from booth.server.gateway.sources import Frames
from booth.server.gateway.store import Log
from booth.server.limits import Limits

logger = logging.getLogger("booth")


class Runs:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, log: Log, frames: Frames) -> None:
        task = asyncio.create_task(self._drive(log, frames))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _drive(self, log: Log, frames: Frames) -> None:
        tasks = [asyncio.create_task(work) for work in (self._copy(log, frames), log.supervise())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            # Only a shutdown or a failing store leaves the log open until here.
            await asyncio.gather(log.seal(LOST), *tasks, return_exceptions=True)

    async def _copy(self, log: Log, frames: Frames) -> None:
        last = size = 0
        settled = False
        ending = None
        try:
            async with aclosing(frames):
                await anext(frames)
                await log.accept()
                async for arrived in frames:
                    if not arrived:
                        continue
                    batches = batches_of(arrived, last)
                    last += len(arrived)
                    size += sum([len(batch.text) for batch in batches])
                    if size > self._limits.log_bytes:
                        ending = TOO_LONG
                        break
                    settled = is_settled(arrived, settled)
                    await log.append(batches, settled)
        except Refusal as refused:
            await log.refuse(refused)
        except Exception:
            logger.exception("A run failed.")
            ending = CRASHED
        await log.seal(ending)
