"""Folders that are made once for each content key, and shared by processes and checkouts."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

# For each kind, this process's claim on the entry that it used last.
_claims: dict[Path, tuple[Path, FileLock]] = {}


def cache_root() -> Path:
    if chosen := os.environ.get("BOOTH_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "booth"


def digest(*parts: bytes | str) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return whole.hexdigest()[:16]


def cached(kind: str, key: str, make: Callable[[Path], object], keep: int = 4) -> Path:
    """The folder that `make` fills. It appears whole or not at all.

    Of each kind, those stay that a live process last asked for, and `keep` recent others.
    """
    shelf = cache_root() / kind
    entry = shelf / key
    if shelf in _claims and _claims[shelf][0] == entry and entry.is_dir():
        return entry
    shelf.mkdir(parents=True, exist_ok=True)
    claim = FileLock(f"{entry}.{uuid4().hex}.claim", thread_local=False)
    with FileLock(shelf / "lock"):
        claim.acquire()
    try:
        with FileLock(f"{entry}.lock"):
            if not entry.is_dir():
                _publish(entry, make)
    except BaseException:
        claim.release()
        raise
    os.utime(entry)
    with FileLock(shelf / "lock"):
        if shelf in _claims:
            _claims[shelf][1].release()
        _claims[shelf] = entry, claim
        _prune(shelf, keep)
    return entry


def _publish(entry: Path, make: Callable[[Path], object]) -> None:
    draft = entry.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)  # left by a build that failed
    draft.mkdir()
    make(draft)
    draft.rename(entry)


def _prune(shelf: Path, keep: int) -> None:
    claimed = set()
    for claim in shelf.glob("*.claim"):
        try:  # the system frees the lock of a process that has ended
            with FileLock(claim, timeout=0):
                pass
            claim.unlink(missing_ok=True)
        except Timeout:
            claimed.add(claim.name.partition(".")[0])
    unclaimed = [path for path in shelf.iterdir() if path.name.partition(".")[0] not in claimed]
    entries = [path for path in unclaimed if path.is_dir() and not path.suffix]
    for entry in sorted(entries, key=os.path.getmtime, reverse=True)[keep:]:
        # Renamed first, so that an interrupted removal leaves nothing that looks whole.
        shutil.rmtree(entry.rename(entry.with_suffix(".draft")))
    for path in unclaimed:
        if path.suffix == ".draft":
            shutil.rmtree(path, ignore_errors=True)
        elif path.suffix == ".lock":
            path.unlink(missing_ok=True)
