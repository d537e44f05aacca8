"""A thread at rest, written down and read back; and the actions that have happened since."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError
from rpds import HashTrieMap

from booth.chat import history
from booth.chat.actions import Action
from booth.chat.backends.registry import identify
from booth.chat.items import Ending, Entry, Item, Signal, Step, Subagent
from booth.chat.patch import Patcher, PatchTooLarge, diff
from booth.chat.problems import Problem
from booth.chat.reducer import update
from booth.chat.thread import Branch, Fork, Question, Thread
from booth.chat.timeline import EDGE
from booth.storage.archive_format import FORMAT, BranchRecord, ThreadRecord
from booth.wire.errors import describe
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import Json, JsonObject

MAX_BRANCH_DEPTH = 100  # of an import: versions inside versions, which are written by recursion

_RECORD = TypeAdapter(ThreadRecord)
_ACTIONS = {kind.__name__: kind for kind in get_args(Action.__value__)}
_MARKS: dict[str, Any] = {"step": Step, "subagent": Subagent, "signal": Signal, "ending": Ending}
_CALL_NOTES = ("status", "decision", "began", "ended", "edited")


class Unreadable(ValueError):
    pass


def write_actions(actions: Iterable[Action]) -> str:
    return dump_json([[type(action).__name__, *action] for action in actions])


def read_actions(text: str) -> list[Action]:
    return [_ACTIONS[name](*fields) for name, *fields in json.loads(text)]


def play_actions(thread: Thread, text: str, version: int = FORMAT) -> Thread:
    """With effects off: nothing runs, and no request leaves."""
    thread = thread._replace(format_1=version == 1)
    for action in read_actions(text):
        thread = update(thread, action).thread
    return thread._replace(format_1=False)


def write_thread(thread: Thread) -> JsonObject:
    """Leaves out a run in progress: only its actions can bring that back."""
    writer = _Writer()
    items = tuple(thread.timeline.forward())
    keys = [item.key for item in items if item.key in thread.states]
    keys += sorted(set(thread.states) - set(keys))
    turn_states = {key: writer.add_state(thread.states[key]) for key in keys}
    place = thread.server_thread, thread.diverged
    writer.add_branch(Branch(items, thread.state, thread.questions, dict(thread.forks), *place))
    return {
        "format": FORMAT,
        "id": thread.id,
        "branches": writer.branches,
        "states": writer.states,
        "turn_states": turn_states,
        "ending": thread.ending and thread.ending.key,
        "queued": thread.queued,
        "undelivered": thread.undelivered,
        "unconfirmed": [question._asdict() for question in thread.unconfirmed],
        "unheard": thread.unheard,
        "executing": thread.executing,
        "due": thread.due,
        "rounds": thread.rounds,
        "marks": thread.marks,
        "omitted": thread.omitted,
        "session_id": thread.session_id,
        "agent": thread.agent,
        "backend": thread.backend,
    }


class _Writer:
    def __init__(self) -> None:
        self.branches: list[JsonObject] = []
        self.states: list[list[JsonObject]] = []
        self._state: Json = {}

    def add_state(self, state: Json) -> int:
        """As a patch, since one state is mostly the last one again."""
        if (patch := list(diff(self._state, state))) or not self.states:
            self.states.append(patch)
        self._state = state
        return len(self.states) - 1

    def add_branch(self, branch: Branch) -> int:
        forks = {
            key: {side: [*map(self.add_branch, each)] for side, each in fork._asdict().items()}
            for key, fork in sorted(branch.forks.items())
        }
        self.branches.append(
            {
                "items": [*map(write_item, branch.items)],
                "state": self.add_state(branch.state),
                "questions": [question._asdict() for question in branch.questions],
                "forks": forks,
                "server_thread": branch.server_thread,
                "diverged": branch.diverged,
            }
        )
        return len(self.branches) - 1


def write_item(item: Item) -> JsonObject:
    if not isinstance(item, Entry):
        record = {"kind": type(item).__name__.lower(), **item._asdict()}
        if isinstance(item, Ending) and item.problem:
            record["problem"] = item.problem._asdict()
        return record
    record = {"kind": "message", "key": item.key, "message": history.to_message(item)}
    if item.calls:
        record["calls"] = [{n: getattr(call, n) for n in _CALL_NOTES} for call in item.calls]
    if item.is_answer:
        record["is_answer"] = True
    return record


def read_thread(written: Json, imported: bool = False) -> Thread:
    version = written.get("format") if isinstance(written, dict) else None
    if not isinstance(version, int):
        raise Unreadable("it is not a Booth conversation")
    if version > FORMAT:
        raise Unreadable(f"a newer Booth wrote it, in format {version}")
    try:
        record = _RECORD.validate_python(written)
        if not imported or _branch_depth(record) <= MAX_BRANCH_DEPTH:
            return _read(_without_intent(record) if imported else record, imported)
    except ValidationError as error:
        raise Unreadable(describe(error)) from None
    except PatchTooLarge as error:
        raise Unreadable(f"its state is too large: {error}") from None
    except (ValueError, LookupError) as error:
        raise Unreadable(f"it contradicts itself ({error})") from None
    raise Unreadable(f"its branches nest deeper than {MAX_BRANCH_DEPTH} levels")


def _branch_depth(record: ThreadRecord) -> int:
    depths: list[int] = []
    for branch in record["branches"]:
        inner = (at for fork in branch["forks"].values() for at in fork["earlier"] + fork["later"])
        depths.append(max((depths[at] + 1 for at in inner), default=0))
    return depths[-1]


def _without_intent(record: ThreadRecord) -> ThreadRecord:
    """Drops what the exporter had decided or written but not sent, and what their server was."""
    for branch in record["branches"]:
        branch["server_thread"], branch["diverged"] = "", True
        for question in branch["questions"]:
            question["decision"], question["payload"] = "", None
    record.update({"queued": [], "undelivered": {}, "unconfirmed": [], "unheard": False})
    record.update({"executing": [], "due": False, "agent": "", "backend": ""})
    return record


def _read(record: ThreadRecord, imported: bool) -> Thread:
    states: list[Json] = []
    weight = spent = 0
    for patch in record["states"]:
        patcher = Patcher(states[-1] if states else {}, weight, spent if imported else 0)
        patcher.apply(patch)
        states.append(patcher.document)
        weight, spent = patcher.weight, patcher.spent
    unused: dict[int, Branch] = {}  # popped when a fork takes it, so that none stands twice
    for position, branch in enumerate(record["branches"]):
        unused[position] = _read_branch(branch, states, unused)
    shown = unused[len(record["branches"]) - 1]
    thread = history.rebuild(Thread(record["id"]), shown.items)
    ending = thread.timeline.items.get(record["ending"] or EDGE)
    thread = thread._replace(agent=record.get("agent", ""), backend=record.get("backend", ""))
    if "backend" not in record:  # format 1
        thread = identify(thread, {"type": "STATE_SNAPSHOT", "snapshot": shown.state})
    return thread._replace(
        server_thread=shown.server_thread,
        diverged=record["branches"][-1].get("diverged", bool(shown.forks)),
        state=shown.state,
        questions=shown.questions,
        forks=HashTrieMap(shown.forks),
        states=HashTrieMap({key: states[at] for key, at in record["turn_states"].items()}),
        ending=ending if isinstance(ending, Ending) else None,
        queued=tuple(record["queued"]),
        undelivered=record["undelivered"],
        unconfirmed=tuple(Question(**question) for question in record["unconfirmed"]),
        unheard=record["unheard"],
        executing=tuple(record["executing"]),
        due=record["due"],
        rounds=record["rounds"],
        marks=record["marks"],
        omitted=tuple(record["omitted"]),
        session_id=record["session_id"],
    )


def _read_branch(record: BranchRecord, states: list[Json], unused: dict[int, Branch]) -> Branch:
    def take(positions: Sequence[int]) -> tuple[Branch, ...]:
        taken = tuple(map(unused.pop, positions))
        if not all(branch.items for branch in taken):
            raise ValueError("a branch is empty")
        return taken

    items = tuple(map(read_item, record["items"]))
    if len({EDGE, *(item.key for item in items)}) <= len(items):
        raise ValueError("two items have one key")
    forks = {k: Fork(take(f["earlier"]), take(f["later"])) for k, f in record["forks"].items()}
    questions = tuple(Question(**question) for question in record["questions"])
    # In format 1, all branches ran on one server thread.
    place = record.get("server_thread", ""), record.get("diverged", True)
    return Branch(items, states[record["state"]], questions, forks, *place)


def read_item(record: Any) -> Item:
    if (kind := record.pop("kind")) != "message":
        if kind == "ending":
            problem = record["problem"] and Problem(**record["problem"])
            record |= {"problem": problem, "usage": tuple(record["usage"])}
        mark: Item = _MARKS[kind](**record)
        return mark
    entry = history.to_entry(record["key"], record["message"])
    if entry.calls or "is_answer" in record:
        noted = zip(entry.calls, record.get("calls", ()), strict=True)
        calls = tuple(call._replace(**notes) for call, notes in noted)
        return entry._replace(calls=calls, is_answer=record.get("is_answer", False))
    return entry
