"""What a dialect is: how to make a request, how to read the response, and what it can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

from booth.wire.decode import Decoder
from booth.wire.messages import RunInput
from booth.wire.sse import SseParser
from booth.wire.stream import Decode, EventReader


class RunContext(NamedTuple):
    """All that a dialect is told about one run."""

    input: RunInput  # in AG-UI's terms; it has no messages if the run is only a captured stream
    session_id: str = ""  # the `threadId` of the last RUN_STARTED
    url: str = ""
    model: str = ""


class Request(NamedTuple):
    url: str
    body: str = ""  # JSON, to POST; with none, the request is a GET


class Dialect(ABC):
    name: str

    can_branch = False  # each request carries the history, so Edit and Regenerate work
    can_attach = False
    can_resume = False  # through a gateway, after a dropped connection or a reload
    can_use_page_tools = False
    takes_model = False  # its requests name a model, which `?model=` may choose

    data_fields: tuple[str, ...] = ("data",)  # the fields of server-sent events that hold a frame
    frame_decoder: Decoder[Any] | None = None  # lets the inspector mark unknown fields

    # Where a desk serves this dialect, and the way back to the desk's folder from there.
    desk_path = ""
    path_to_desk = ""

    asks_for_key = False  # on a 401, the page asks the visitor for a bearer token
    max_silent_minutes = 0  # then the run has failed; with 0, the server may be at a long task
    # English, which the page translates.
    cors_hint = ""  # what to set on the server; `{origin}` is the page's
    status_hints: Mapping[int, str] = {}

    @abstractmethod
    def request(self, run: RunContext) -> Request: ...

    @abstractmethod
    def translator(self, run: RunContext) -> Decode:
        """A function from one response's frames to AG-UI events.

        It is called with each batch of frames, and with a `[DONE]` frame when the response ends.
        """

    def recognizes(self, capture: str) -> bool:
        """Whether a captured stream that begins like this is in this dialect."""
        return False

    def reader(self, run: RunContext, cursor: str = "") -> EventReader:
        return EventReader(self.translator(run), cursor, SseParser(data_fields=self.data_fields))
