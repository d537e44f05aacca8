"""Takes LangChain's own events out of an AG-UI stream.

ag-ui-langgraph copies them into RAW events and `rawEvent` fields. They hold the prompts, and after
a model error the HTTP request to the provider, with its API key.
"""

import json
from typing import Any

from booth.server.gateway.frames import frame_of
from booth.wire.sse import Frame


def strip_internals(event: dict[str, Any]) -> bool:
    """Changes the event, and says whether it did."""
    is_raw = event.get("type") == "RAW" and _is_from_langchain(event.get("event"))
    if is_raw:  # the page knows LangGraph by these names
        event["event"] = {key: event["event"].get(key) for key in ("event", "name")}
    has_copy = _is_from_langchain(event.get("rawEvent")) and event.get("name") != "on_interrupt"
    if has_copy:
        del event["rawEvent"]
    return is_raw or has_copy


def without_internals(frame: Frame) -> Frame:
    """Any other frame stays as it is, byte for byte."""
    if '"RAW"' not in frame.data and '"rawEvent"' not in frame.data:
        return frame
    try:
        event = json.loads(frame.data)
    except ValueError, RecursionError:
        return frame
    is_changed = isinstance(event, dict) and strip_internals(event)
    return frame._replace(data=frame_of(event).data) if is_changed else frame


def _is_from_langchain(value: object) -> bool:
    name = value.get("event") if isinstance(value, dict) else None
    return isinstance(name, str) and (name.startswith("on_") or name == "error")
