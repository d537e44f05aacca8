"""A made-up run, read, folded and drawn, and then thrown away.

The browser optimises only the WebAssembly that it has seen working hard. Without a rehearsal, the
person's first answer would be that work, and would share the processor with the compiler.
"""

from collections.abc import Iterator, Mapping
from math import inf

from booth.chat.replay import receive, thread_for
from booth.markdown import Options
from booth.markup import Node
from booth.view.scene import Renderers, Scene
from booth.view.transcript import Transcript
from booth.view.words import Words
from booth.wire.jsontext import dump_json
from booth.wire.stream import EventReader

ROUNDS = 20

_TEXT = """## A heading

Some *words*, **more** of them, `code`, [a link](https://example.com) and 中文，✅.

- One item
- And **another**

| Name | Count |
| --- | --- |
| rows | 2 |

```
plain = code
```

1. The last

"""
_OPTIONS = Options("", "", "", "", "", lambda url: False, lambda module: False)


def _stream(*events: Mapping[str, object]) -> str:
    return "".join(f"data: {dump_json(event)}\n\n" for event in events)


def script() -> Iterator[str]:
    """Each part is a few milliseconds of work."""
    yield _stream({"type": "RUN_STARTED", "threadId": "", "runId": ""})
    for turn in range(ROUNDS // 2):
        messages = [
            {"id": f"{turn} {n}", "role": "assistant" if n % 2 else "user", "content": _TEXT[:90]}
            for n in range(60)
        ]
        yield _stream(
            {"type": "MESSAGES_SNAPSHOT", "messages": messages},
            {"type": "STATE_SNAPSHOT", "snapshot": {"rows": messages}, "rawEvent": messages},
        )
    yield _stream(
        {"type": "TOOL_CALL_CHUNK", "toolCallId": "c", "toolCallName": "look", "delta": "{}"},
        {"type": "TOOL_CALL_RESULT", "toolCallId": "c", "messageId": "r", "content": "done"},
        {"type": "TEXT_MESSAGE_START", "messageId": "m"},
    )
    patch = {"type": "STATE_DELTA", "delta": [{"op": "replace", "path": "/rows/0", "value": 2}]}
    deltas = ({"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": each} for each in _TEXT)
    yield from [_stream(*[patch] * 10) + _stream(*deltas) * 2] * ROUNDS


class Rehearsal:
    def __init__(self, t: Words, renderers: Renderers) -> None:
        self._transcript = Transcript(Scene(t, {}, _OPTIONS, renderers, deadline=inf))
        self._thread, self._reader = thread_for(None), EventReader()

    def take(self, text: str) -> tuple[Node, ...]:
        self._thread = receive(self._thread, self._reader.feed(text))
        return self._transcript.draw(self._thread, following=True)
