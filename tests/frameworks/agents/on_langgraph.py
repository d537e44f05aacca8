import json

import script
from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models.chat_models import BaseChatModel, generate_from_stream
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import interrupt

ROLES = {"human": "user", "ai": "assistant"}


class Scripted(BaseChatModel):
    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, *_, **__):
        return self

    def _generate(self, messages, *_, **__):
        return generate_from_stream(self._stream(messages))

    def _stream(self, messages, *_, **__):
        pieces, calls = script.respond([(ROLES.get(m.type, m.type), m.text) for m in messages])
        chunks = [AIMessageChunk(piece) for piece in pieces]
        for at, (name, arguments) in enumerate(calls):
            start = {"name": "refund", "id": name, "args": ""}
            for part in (start, {"args": json.dumps(arguments)}):
                chunks.append(AIMessageChunk("", tool_call_chunks=[{**part, "index": at}]))
        return (ChatGenerationChunk(message=chunk) for chunk in chunks)


def asking(ask):
    def refund(order: str, notify: bool = True) -> str:
        """Refunds an order."""
        return script.refund(order, notify) if ask(f"Refund {order}?") else "The user said no."

    return create_agent(model, [refund], checkpointer=InMemorySaver())


def reviewed(mode):
    review = HumanInTheLoopMiddleware({"refund": True}, interrupt_mode=mode)
    return create_agent(model, [script.refund], middleware=[review], checkpointer=InMemorySaver())


def with_schema(message):
    return interrupt({"message": message, "responseSchema": {"type": "boolean"}})


def for_code(message):
    script.log(code=interrupt(message, response_schema={"type": "string"}))


model, app = Scripted(), FastAPI()
agent = asking(with_schema)
GRAPHS = {
    "schema": agent,
    "plain": asking(interrupt),
    "typed": asking(lambda message: interrupt(message, response_schema=bool)),
    "text": asking(for_code),
    "batched": reviewed("batched"),
    "per-call": reviewed("per_call"),
}
for way, graph in GRAPHS.items():
    for path, outcome in ((f"/{way}", False), (f"/{way}-outcome", True)):
        served = LangGraphAgent(name="shop", graph=graph, emit_interrupt_outcome=outcome)
        add_langgraph_fastapi_endpoint(app, served, path)
quiet = LangGraphAgent(name="shop", graph=agent, emit_raw_events=False)
add_langgraph_fastapi_endpoint(app, quiet, "/no-raw-events")
