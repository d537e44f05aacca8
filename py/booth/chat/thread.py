"""The state of one conversation. Every part is frozen; what does not change keeps its identity."""

from typing import Literal, NamedTuple, cast

from rpds import HashTrieMap, HashTrieSet
from typing_extensions import TypedDict

from booth.chat.items import UNDER_WAY, Call, Decision, Ending, Entry, Item
from booth.chat.run_states import Link as Link
from booth.chat.run_states import Phase, State, state_of
from booth.chat.timeline import Timeline
from booth.wire.events import Interrupt
from booth.wire.messages import AssistantMessage, Context, Resume, Tool, UserMessage
from booth.wire.tolerance import Json, JsonObject

# How an answer travels: in `resume`, in LangGraph's `command`, as Agno's tool message, beside a
# stream that stays open, or not at all, since the tool runs in this page.
type Channel = Literal["resume", "command", "tool", "held", "page"]

_NOTHING: Json = {}


class Offer(TypedDict, total=False):
    """What the page provides for a run, and what it knows of the server."""

    tools: list[Tool]
    context: list[Context]
    confirm: list[str]  # the tools that ask the person first
    signals: list[str]  # the custom events that it can draw
    gateway: bool
    forwardedProps: JsonObject
    desk: bool
    model: str  # named under each answer, however its run ends
    agent: str  # tells one agent from another, as a conversation may move between them


class Reply(TypedDict, total=False):
    """The person's answers, as a request carries them."""

    resume: list[Resume]
    forwardedProps: JsonObject
    messages: list[AssistantMessage]  # added to the history, for this request only


class Question(NamedTuple):
    interrupt: Interrupt
    channel: Channel
    expires: float = 0  # never
    decision: Decision = ""
    payload: Json = None  # the answer as the form gave it; its backend puts it into wire form
    is_repeated: bool = False  # asked again, as an earlier yes may or may not have arrived

    @property
    def call_id(self) -> str:
        return self.interrupt.get("toolCallId", "")

    @property
    def is_accepted(self) -> bool:
        return self.decision in ("allowed", "answered")

    @property
    def is_unanswered(self) -> bool:
        """It was closed with neither a yes nor a no."""
        return self.decision in ("dismissed", "expired")


class Opened(NamedTuple):
    key: str  # of its item in the timeline
    owner: str


class Lane(NamedTuple):
    """The item that chunks are building."""

    kind: str
    id: str
    start: JsonObject


class Run(NamedTuple):
    """One request and its response, which may go on after a terminal event."""

    id: str
    began: float
    heard: float
    offer: Offer
    phase: Phase = "sent"
    link: Link = "connecting"
    resumable: bool = False
    cursor: str = ""
    skew: float = 0  # our clock, less the server's
    least_skew: float = 0  # the same for deadlines, erring so that they come early
    open: HashTrieMap[tuple[str, str], Opened] = HashTrieMap()  # by kind and id
    lanes: HashTrieMap[str, Lane] = HashTrieMap()  # by owner
    subagents: HashTrieSet[str] = HashTrieSet()
    pauses: tuple[Interrupt, ...] = ()  # from `on_interrupt` events, until the run finishes
    revived: HashTrieSet[str] = HashTrieSet()  # calls that it answers or repeats
    replied: bool = False
    simplified: bool = False  # it is already the retry after a 422

    @property
    def state(self) -> State:
        return state_of(self.phase, self.link)

    @property
    def needs_cancelling(self) -> bool:
        """A gateway keeps a run going when the page disconnects."""
        return self.resumable and self.state.is_open


class Home(NamedTuple):
    """The message that holds a call, and the call's place in it."""

    key: str
    position: int


class Branch(NamedTuple):
    """A user message and all that followed it, set aside."""

    items: tuple[Item, ...]
    state: Json
    questions: tuple[Question, ...]
    forks: dict[str, Fork]
    server_thread: str = ""
    diverged: bool = False


class Fork(NamedTuple):
    """The versions on either side of the one that is shown."""

    earlier: tuple[Branch, ...] = ()
    later: tuple[Branch, ...] = ()


class Thread(NamedTuple):
    id: str
    timeline: Timeline = Timeline()
    state: Json = _NOTHING
    run: Run | None = None
    ending: Ending | None = None  # of the last run
    questions: tuple[Question, ...] = ()
    queued: tuple[UserMessage, ...] = ()  # sent by the person, and waiting for their turn
    executing: tuple[str, ...] = ()  # calls that this page is running
    undelivered: Reply = _NOTHING  # answers that no server has taken yet
    due: bool = False  # the next run goes on with this turn, ahead of any queued message
    unheard: bool = False  # the agent has not started on the last request
    turn: str = ""  # the key of the last user message
    rounds: int = 0  # runs in a row that the person did not ask for
    homes: HashTrieMap[str, Home] = HashTrieMap()  # by call id
    unanswered: HashTrieMap[str, int] = HashTrieMap()  # call ids, each with its rank
    results_end: HashTrieMap[str, str] = HashTrieMap()  # message key to that of its last result
    # The state as each user message found it, and as a run left it if it was then edited.
    states: HashTrieMap[str, Json] = HashTrieMap()
    forks: HashTrieMap[str, Fork] = HashTrieMap()  # by user message
    marks: int = 0  # numbers the items that have no id of their own
    weight: int = 0  # see `Patcher`
    omitted: tuple[str, ...] = ()  # what this server refuses in a request
    session_id: str = ""  # the server's name for the thread
    unconfirmed: tuple[Question, ...] = ()  # answered in a request that no server has taken yet
    agent: str = ""  # from the last offer
    backend: str = ""  # its name in `backends.registry`, once a run has shown it
    server_thread: str = ""  # the id of the run that gave this branch its own threadId, if one did
    diverged: bool = False  # the server's thread may hold something other than this branch
    format_1: bool = False  # actions stored in format 1 are being replayed, by that version's rules

    @property
    def streaming(self) -> bool:
        return self.run is not None and self.run.state.is_streaming

    @property
    def busy(self) -> bool:
        return self.streaming or bool(self.executing)

    @property
    def unfinished(self) -> bool:
        """A page must stay in charge of it: it is busy, or a response is open or being rejoined."""
        return self.run is not None or bool(self.executing)

    @property
    def active(self) -> Run:
        assert self.run is not None, "events are folded only into a run"
        return self.run

    def put(self, item: Item) -> Thread:
        return self._replace(timeline=self.timeline.put(item))

    def with_run(self, **changes: Json) -> Thread:
        return self._replace(run=self.active._replace(**changes))

    def new_mark(self) -> tuple[Thread, str]:
        return self._replace(marks=self.marks + 1), f"\0{self.marks}"

    def call(self, call_id: str) -> Call | None:
        home = self.homes.get(call_id)
        entry = home and self.timeline.entry(home.key)
        return entry.calls[home.position] if home and entry else None

    def with_call(self, call_id: str, **changes: Json) -> Thread:
        """Does nothing if there is no such call: an interrupt may name any id."""
        call = self.call(call_id)
        return self.put_call(call._replace(**changes)) if call else self

    def put_call(self, call: Call) -> Thread:
        key, position = self.homes[call.id]
        entry = cast(Entry, self.timeline.items[key])
        calls = list(entry.calls)
        calls[position] = call
        return self.put(entry._replace(calls=tuple(calls)))

    def unanswered_calls(self) -> list[Call]:
        ranked = sorted((rank, call_id) for call_id, rank in self.unanswered.items())
        return [call for _, call_id in ranked if (call := self.call(call_id))]

    def open_calls(self) -> list[Call]:
        """This turn's calls that may still get a result."""
        return [c for c in self.unanswered_calls() if c.turn == self.turn and c.status in UNDER_WAY]
