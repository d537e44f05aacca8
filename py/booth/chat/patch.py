"""JSON Patch (RFC 6902) that leaves its input alone and shares what it does not change."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from booth.wire.decode import MAX_NESTING
from booth.wire.tolerance import Json

MAX_COPIED = 16 * 2**20  # characters of JSON that `copy` may grow a document to
MAX_SPENT = 256 * 2**20  # bytes of containers that a row of patches may copy, to change them

_INDEX = re.compile(r"0|[1-9][0-9]{0,17}")
_BAD_ESCAPE = re.compile(r"~(?![01])")


class PatchFailed(ValueError):
    """The patch does not fit the document, which stays as it was."""


class PatchTooLarge(ValueError):
    """The patch would take the document past a limit."""


class Patcher:
    """Applies patches in a row, copying each container once however often it changes.

    `weight` estimates what `copy` has added: it alone can outgrow the stream that asks for it.
    """

    def __init__(self, document: Json, weight: int = 0, spent: int = 0) -> None:
        self.weight, self.spent = weight, spent
        self._root: list[Json] = [document]
        self._own: dict[int, Json] = {}  # holds them too, so that no id is used again
        self._undo: list[Callable[[], object]] = []

    @property
    def document(self) -> Json:
        return self._root[0]

    def apply(self, patch: Sequence[Mapping[str, Any]]) -> None:
        """All or nothing."""
        self._undo.clear()
        try:
            for operation in patch:
                self._operate(operation)
        except PatchFailed, PatchTooLarge:
            for undo in reversed(self._undo):
                undo()
            raise

    def _operate(self, operation: Mapping[str, Any]) -> None:
        kind, path = operation["op"], _parse(operation["path"])
        if kind == "test":
            if not same(self._get(path), operation["value"]):
                raise PatchFailed(f"the test of {operation['path']!r} failed")
        elif kind == "remove":
            self._remove(path)
        elif kind in ("add", "replace"):
            _check_depth(path, operation["value"])
            self._put(path, operation["value"], insert=kind == "add")
        else:
            self._transfer(_parse(operation["from"]), path, keep=kind == "copy")

    def _transfer(self, source: list[str], path: list[str], keep: bool) -> None:
        value = self._get(source)
        if len(path) > len(source):
            _check_depth(path, value)
        if keep:
            self._own.clear()  # the value will stand twice, and must not change in both places
            self._put(path, value, insert=True)
            self.weight += _size(value)
            if self.weight > MAX_COPIED:
                self.weight = _size(self.document)
            if self.weight > MAX_COPIED:
                raise PatchTooLarge(f"copies would grow it past {MAX_COPIED // 2**20} MB")
        elif source != path:
            if path[: len(source)] == source:
                raise PatchFailed("a value cannot move into itself")
            self._remove(source)
            self._put(path, value, insert=True)

    def _get(self, path: list[str]) -> Json:
        value: Json = self._root
        for token in path:
            value = value[_existing(value, token)]
        return value

    def _parent(self, path: list[str]) -> Json:
        """The container of the path's last token, as a copy that may be changed."""
        parent: Json = self._root
        for token in path[:-1]:
            key = _existing(parent, token)
            child = parent[key]
            if id(child) not in self._own and isinstance(child, dict | list):
                self.spent += sys.getsizeof(child)
                if self.spent > MAX_SPENT:
                    raise PatchTooLarge(f"it would take over {MAX_SPENT // 2**20} MB of memory")
                self._undo.append(partial(parent.__setitem__, key, child))
                child = parent[key] = child.copy()
                self._own[id(child)] = child
            parent = child
        return parent

    def _put(self, path: list[str], value: Json, insert: bool) -> None:
        parent, token = self._parent(path), path[-1]
        if insert and isinstance(parent, list) and parent is not self._root:
            at = len(parent) if token in ("-", str(len(parent))) else int(_existing(parent, token))
            parent.insert(at, value)
            self._undo.append(partial(parent.pop, at))
        elif insert and isinstance(parent, dict) and token not in parent:
            parent[token] = value
            self._undo.append(partial(parent.pop, token))
        else:
            key = _existing(parent, token)
            self._undo.append(partial(parent.__setitem__, key, parent[key]))
            parent[key] = value

    def _remove(self, path: list[str]) -> None:
        if len(path) == 1:
            return self._put(path, None, insert=False)
        parent = self._parent(path)
        key: Any = _existing(parent, path[-1])
        restore = parent.insert if isinstance(parent, list) else parent.__setitem__
        return self._undo.append(partial(restore, key, parent.pop(key)))


def _parse(pointer: str) -> list[str]:
    """The tokens, behind a "0" for the list that holds the root."""
    tokens = f"0{pointer}".split("/")
    if tokens[0] != "0" or ("~" in pointer and _BAD_ESCAPE.search(pointer)):
        raise PatchFailed(f"{pointer!r} is not a JSON Pointer")
    return [t.replace("~1", "/").replace("~0", "~") for t in tokens] if "~" in pointer else tokens


def _existing(container: Json, token: str) -> str | int:
    if isinstance(container, dict) and token in container:
        return token
    if isinstance(container, list) and _INDEX.fullmatch(token) and int(token) < len(container):
        return int(token)
    raise PatchFailed(f"there is nothing at {token!r}")


def _size(value: Json) -> int:
    return len(json.dumps(value, ensure_ascii=False, check_circular=False))


def _check_depth(path: list[str], value: Json) -> None:
    """Counts as the frame's parser does, where an empty container is no level."""
    level, depth = [value], len(path) - 1
    while depth <= MAX_NESTING:
        containers = {id(each): each for each in level if isinstance(each, dict | list) and each}
        if not containers:
            return
        depth += 1
        level = [
            child
            for each in containers.values()
            for child in (each.values() if isinstance(each, dict) else each)
        ]
    raise PatchTooLarge(f"it would nest deeper than {MAX_NESTING} levels")


def same(left: Json, right: Json) -> bool:
    """Equal as JSON: Python's == also holds between true and 1."""
    return next(diff(left, right), None) is None


def diff(old: Json, new: Json, path: str = "") -> Iterator[dict[str, Json]]:
    """A patch from `old` to `new`. What they share by identity is not looked at."""
    if old is new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            at = f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
            if key not in new:
                yield {"op": "remove", "path": at}
            elif key not in old:
                yield {"op": "add", "path": at, "value": new[key]}
            else:
                yield from diff(old[key], new[key], at)
    elif isinstance(old, list) and isinstance(new, list):
        for index, (before, after) in enumerate(zip(old, new, strict=False)):
            if before is not after:
                yield from diff(before, after, f"{path}/{index}")
        for index in reversed(range(len(new), len(old))):
            yield {"op": "remove", "path": f"{path}/{index}"}
        for value in new[len(old) :]:
            yield {"op": "add", "path": f"{path}/-", "value": value}
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield {"op": "replace", "path": path, "value": new}
