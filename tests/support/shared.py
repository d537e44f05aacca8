"""Recordings and public suites, which live beside the repository and not in it."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared"


def cases(pattern):
    """Parameters for each matching file, or one that skips where the folder is absent."""
    paths = sorted(SHARED.glob(pattern))
    absent = pytest.mark.skip(reason=f"../shared/{pattern} is not here")
    return [pytest.param(p, id=p.stem) for p in paths] or [pytest.param(None, marks=absent)]


def beside(recording, kind):
    return json.loads(recording.with_suffix(f".{kind}.json").read_bytes())


def assert_as_recorded(thread, recording):
    """Compares public thread JSON with what the official client made of the recording."""
    expected = beside(recording, "expected")
    for ours, theirs in zip(thread["messages"], expected["messages"], strict=True):
        if theirs["id"].startswith("<minted-"):
            theirs["id"] = ours["id"]
    assert thread["messages"] == expected["messages"]
    assert thread["state"] == expected["state"]
    pauses = [each for each in expected["custom"] if each["name"] == "on_interrupt"]
    if pauses and expected["outcome"] == "success":
        # On purpose: the graph has paused for the person, so calling it a success would hide
        # a question that only they can answer.
        assert thread["outcome"] == "interrupt"
        asked = [json.loads(each["value"])["message"] for each in pauses]
        assert [each["message"] for each in thread["interrupts"]] == asked
    else:
        assert thread["outcome"] == expected["outcome"]
        assert thread["interrupts"] == expected["interrupts"]
    if expected["outcome"] == "error":
        assert thread["error"]["message"] == expected["error"]["message"]
