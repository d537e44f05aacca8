"""Folders that are made once for each content key, and shared by processes and checkouts."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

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

    Of each kind, the `keep` most recently used stay, and any that a live process last asked for.
    """
    entry = cache_root() / kind / key
    if entry.parent in _claims and _claims[entry.parent][0] == entry and entry.is_dir():
        return entry
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.parent / "lock"):
        if not entry.is_dir():
            draft = entry.with_name("draft")
            shutil.rmtree(draft, ignore_errors=True)  # left by a build that failed
            draft.mkdir()
            make(draft)
            draft.rename(entry)
        os.utime(entry)
        _claim(entry)
        _prune(entry.parent, keep)
    return entry


def _claim(entry: Path) -> None:
    if entry.parent in _claims:
        _claims[entry.parent][1].release()
    lock = FileLock(f"{entry}.{os.getpid()}.claim", thread_local=False)
    lock.acquire()
    _claims[entry.parent] = entry, lock


def _prune(shelf: Path, keep: int) -> None:
    for claim in shelf.glob("*.claim"):
        with suppress(Timeout):  # the system frees the lock of a process that has ended
            with FileLock(claim, timeout=0):
                pass
            claim.unlink(missing_ok=True)
    entries = sorted(filter(Path.is_dir, shelf.iterdir()), key=os.path.getmtime, reverse=True)
    for entry in entries[keep:]:
        if not any(shelf.glob(f"{entry.name}.*.claim")):
            shutil.rmtree(entry.replace(entry.with_suffix(".pruned")))
