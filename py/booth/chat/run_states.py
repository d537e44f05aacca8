"""The states of a run, and what moves it from one to the next.

`Run.phase` is how far the agent has got. `Run.link` is the connection, which the transport
reports. Together they give the state that the rest of the page asks about.
"""

from typing import Literal, NamedTuple

type Phase = Literal["sent", "started", "ended"]
type Link = Literal["connecting", "open", "reconnecting", "lost"]

OTHER = "*"  # any event that a phase does not list


class Illegal(NamedTuple):
    reason: str


# One response may hold several runs, and an error may come late.
TRANSITIONS: dict[Phase, dict[str, Phase | Illegal]] = {
    "sent": {
        "RUN_STARTED": "started",
        "RUN_ERROR": "ended",
        OTHER: Illegal("it came before RUN_STARTED"),
    },
    "started": {
        "RUN_STARTED": Illegal("a run is already going on"),
        "RUN_FINISHED": "ended",
        "RUN_ERROR": "ended",
        OTHER: "started",
    },
    "ended": {
        "RUN_STARTED": "started",
        "RUN_ERROR": "ended",
        OTHER: Illegal("it came after the run's end"),
    },
}


def after(phase: Phase, event_type: str) -> Phase | Illegal:
    return TRANSITIONS[phase].get(event_type) or TRANSITIONS[phase][OTHER]


class State(NamedTuple):
    is_open: bool  # the agent may still be at work, so a gateway must be told to stop it
    is_streaming: bool  # the page waits for it: it offers Stop, and queues new messages


LIVE = State(is_open=True, is_streaming=True)
LOST = State(is_open=True, is_streaming=False)  # shown as failed, while the page keeps trying
OVER = State(is_open=False, is_streaming=False)  # though its response may still be open


def state_of(phase: Phase, link: Link) -> State:
    return OVER if phase == "ended" else LOST if link == "lost" else LIVE
