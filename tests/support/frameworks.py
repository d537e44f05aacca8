"""The servers of docs/backends.md, each with a scripted model.

Every model follows one script: it refunds each order that the person names, then repeats what the
tools said.
"""

import json
import re
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

from support.servers import serve_asgi

MANUAL = Path(__file__).parents[2] / "docs" / "backends.md"


def script(turns):
    """Given (role, text) pairs: the pieces of an answer, and the calls as (id, arguments)."""
    asked = max(at for at, (role, _) in enumerate(turns) if role == "user")
    if results := [text for role, text in turns[asked:] if role == "tool"]:
        return ["The tool ", "said: ", " / ".join(results)], []
    orders = re.findall(r"[A-Z]-\d+", turns[asked][1])
    calls = [(f"call_{uuid4().hex[:8]}", json.dumps({"order": each})) for each in orders]
    return [] if calls else ["Hello ", "from **the", " model**."], calls


def pydantic_ai_model():
    from pydantic_ai.models.function import DeltaToolCall, FunctionModel

    roles = {"user-prompt": "user", "tool-return": "tool"}

    async def stream(messages, _):
        parts = [part for each in messages for part in each.parts if part.part_kind in roles]
        pieces, calls = script([(roles[part.part_kind], str(part.content)) for part in parts])
        for piece in pieces:
            yield piece
        for at, (name, arguments) in enumerate(calls):
            yield {at: DeltaToolCall("refund", arguments, tool_call_id=name)}

    return FunctionModel(stream_function=stream)


def langgraph_model():
    from langchain_core.language_models.chat_models import BaseChatModel, generate_from_stream
    from langchain_core.messages import AIMessageChunk
    from langchain_core.outputs import ChatGenerationChunk

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, *_, **__):
            return self

        def _generate(self, messages, *_, **__):
            return generate_from_stream(self._stream(messages))

        def _stream(self, messages, *_, **__):
            pieces, calls = script([(m.type.replace("human", "user"), m.text) for m in messages])
            chunks = [AIMessageChunk(piece) for piece in pieces]
            for at, (name, arguments) in enumerate(calls):
                for part in ({"name": "refund", "id": name, "args": ""}, {"args": arguments}):
                    chunks.append(AIMessageChunk("", tool_call_chunks=[{**part, "index": at}]))
            return (ChatGenerationChunk(message=chunk) for chunk in chunks)

    return Scripted()


def agno_model():
    from agno.models.base import Model
    from agno.models.response import ModelResponse

    class Scripted(Model):
        invoke = ainvoke = invoke_stream = None  # the AG-UI route only streams, asynchronously
        _parse_provider_response = _parse_provider_response_delta = None

        async def ainvoke_stream(self, messages, **_):
            pieces, calls = script([(each.role, str(each.content)) for each in messages])
            for piece in pieces:
                yield ModelResponse(role="assistant", content=piece)
            for name, arguments in calls:
                function = {"name": "refund", "arguments": arguments}
                call = {"id": name, "type": "function", "function": function}
                yield ModelResponse(role="assistant", tool_calls=[call])

    return Scripted(id="scripted")


MODELS = {"Pydantic AI": pydantic_ai_model, "LangGraph": langgraph_model, "Agno": agno_model}


def code_under(heading):
    section = MANUAL.read_text("utf-8").partition(f"## {heading}\n")[2]
    return re.search(r"```python\n(.*?)```", section, flags=re.DOTALL)[1]


@contextmanager
def serve_framework(name, page_origin, changes=None):
    """`changes` maps text in the manual's code to what should stand there instead."""
    code = code_under(name) + code_under("Without the relay")
    for old, new in (changes or {}).items():
        assert old in code
        code = code.replace(old, new)
    names = {"__name__": "agent", "model": MODELS[name](), "page_origin": page_origin}
    exec(code, names)
    with serve_asgi(names["app"]) as url:
        yield SimpleNamespace(url=f"{url}/agui", refunded=names["refunded"])
