"""Run logs in memory, each with a copy in a file, so that they outlive the process.

A file is a list of entries: a line of JSON, and as many bytes as its `size` says. An entry is
written before any reader is given it. A log with no `sealed` entry lost its process.
"""

import asyncio
import hashlib
import json
import logging
import os
import sys
from contextlib import suppress
from io import FileIO, IOBase
from pathlib import Path
from time import monotonic, time
from typing import Any

from booth.server.errors import Refusal, refusal
from booth.server.folders import make_folder
from booth.server.gateway.embedded import EmbeddedLog, EmbeddedStore
from booth.server.gateway.frames import LOST, Batch
from booth.server.gateway.store import Log, RunKey
from booth.server.limits import Limits

logger = logging.getLogger("booth")

FORMAT = 1
TIDY_SECONDS = 60
FILE_OVERHEAD = 8192  # a block for the file and one for its folder, however little it holds

type Entry = tuple[dict[str, Any], bytes]


def folder_of(runs: Path, visitor: str) -> Path:
    return runs / hashlib.sha256(visitor.encode()).hexdigest()[:32]


class DiskLog(EmbeddedLog):
    _file: FileIO | None = None

    def create(self, path: Path) -> None:
        try:
            make_folder(path.parent.parent, 0o700)
            path.parent.mkdir(exist_ok=True)
            self._file = FileIO(path, "w")
            _lock(self._file)
        except OSError as error:
            self._give_up(error)
        self._write({"format": FORMAT})

    async def restore(self, entries: list[Entry]) -> None:
        for head, body in entries:
            if "last" in head:
                self._settled = head["settled"]
                self._add([Batch(head["last"], body)])
            elif "status" in head:
                await self.refuse(Refusal(head["status"], head["headers"], body))
            elif "sealed" in head:
                await self.seal(None)
        await self.seal(LOST)

    async def refuse(self, refused: Refusal) -> None:
        self._write({"status": refused.status, "headers": dict(refused.headers)}, refused.body)
        await super().refuse(refused)

    def close(self) -> None:
        self._write({"sealed": True})
        if self._file:
            self._file.close()
        self._file = None

    def _add(self, batches: list[Batch]) -> None:
        for batch in batches:
            settled = self._settled and batch is batches[-1]
            self._write({"last": batch.last, "settled": settled}, batch.text)
        super()._add(batches)

    def _write(self, head: dict[str, object], body: bytes = b"") -> None:
        """Into the system's cache, which takes microseconds and survives the process."""
        if self._file:
            entry = b"%b\n%b" % (json.dumps({**head, "size": len(body)}).encode(), body)
            try:
                while entry:
                    entry = entry[self._file.write(entry) :]
            except OSError as error:
                self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        logger.warning("A run's log is in memory only, and will not survive a restart: %s", error)
        if self._file:
            self._file.close()
        self._file = None


class DiskStore(EmbeddedStore):
    log_type = DiskLog

    def __init__(self, folder: Path, limits: Limits) -> None:
        super().__init__(limits)
        self._folder = folder.absolute()
        self._timer: asyncio.TimerHandle | None = None
        # Not at once: runs that ended before a long outage must first get into the history.
        self._expiry_begins = monotonic() + min(limits.keep_seconds, TIDY_SECONDS)

    async def check(self) -> None:
        """Called at start, so logs also expire on a server that gets no run."""
        self._tidy_later()

    async def find(self, key: RunKey) -> Log | None:
        if (known := await super().find(key)) or not os.path.exists(self._path(key)):
            return known
        entries = await asyncio.to_thread(_read, self._path(key), self._oldest())
        if (known := await super().find(key)) or not entries:
            return known
        log = super()._open(key)
        assert isinstance(log, DiskLog)
        await log.restore(entries)
        return log

    def retire(self, log: EmbeddedLog) -> None:
        assert isinstance(log, DiskLog)
        log.close()
        super().retire(log)

    def _open(self, key: RunKey) -> EmbeddedLog:
        log = super()._open(key)
        assert isinstance(log, DiskLog)
        log.create(self._path(key))
        self._tidy_later()
        return log

    def _tidy_later(self) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(TIDY_SECONDS, self._tidy)

    def _tidy(self) -> None:
        limits = self._oldest(), self.limits.disk_bytes
        asyncio.get_running_loop().run_in_executor(None, _delete_old, self._folder, *limits)
        self._timer = None
        self._tidy_later()

    def _path(self, key: RunKey) -> Path:
        return folder_of(self._folder, key.visitor) / f"{key.run}.log"

    def _oldest(self) -> float:
        return time() - self.limits.keep_seconds if monotonic() > self._expiry_begins else 0


def _lock(file: IOBase, shared: bool = False) -> None:
    """Raises BlockingIOError while a living process writes the file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)


def _read(path: Path, oldest: float) -> list[Entry]:
    """All that is whole. Nothing if the log has expired, or is in another format."""
    entries: list[Entry] = []
    try:
        with path.open("rb") as file, suppress(ValueError):  # the process died within a line
            _lock(file, shared=True)
            is_kept = path.stat().st_mtime > oldest
            while is_kept and (line := file.readline()).endswith(b"\n"):
                head = json.loads(line)
                if len(body := file.read(head["size"])) == head["size"]:
                    entries.append((head, body))
    except BlockingIOError:
        hint = "Several workers need Redis."
        raise refusal(503, "Another process has this run.", hint, code="booth.store") from None
    except FileNotFoundError:
        return []
    while entries and "last" in entries[-1][0] and not entries[-1][1].endswith(b"\n\n"):
        entries.pop()  # part of a large frame
    return entries if entries and entries[0][0].get("format") == FORMAT else []


def _delete_old(folder: Path, oldest: float, room: int) -> None:
    """Deletes expired logs, and then the oldest finished ones until the rest fit."""
    logs = []
    for path in folder.glob("*/*.log"):
        with suppress(OSError):
            logs.append(((stat := path.stat()).st_mtime, stat.st_size, path))
    for changed, size, path in sorted(logs, reverse=True):
        room -= size + FILE_OVERHEAD
        if changed < oldest or room < 0:
            with suppress(OSError):
                with path.open("rb") as file:
                    _lock(file, shared=True)
                path.unlink()
                path.parent.rmdir()  # if it is empty
