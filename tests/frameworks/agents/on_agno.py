import json

from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.models.base import Model
from agno.models.response import ModelResponse
from agno.os.interfaces.agui import AGUI
from agno.tools import tool
from fastapi import FastAPI
from script import refund, respond


class Scripted(Model):
    invoke = ainvoke = invoke_stream = None  # the AG-UI route only streams, asynchronously
    _parse_provider_response = _parse_provider_response_delta = None

    async def ainvoke_stream(self, messages, **_):
        pieces, calls = respond([(each.role, str(each.content or "")) for each in messages])
        for piece in pieces:
            yield ModelResponse(role="assistant", content=piece)
        for name, arguments in calls:
            function = {"name": "refund", "arguments": json.dumps(arguments)}
            call = {"id": name, "type": "function", "function": function}
            yield ModelResponse(role="assistant", tool_calls=[call])


def asking(**how):
    kept = {"add_history_to_context": True, "num_history_runs": 100}
    tools = [tool(**how)(refund)]
    return Agent(model=model, tools=tools, db=InMemoryDb(), telemetry=False, **kept)


model, app = Scripted(id="scripted"), FastAPI()
agent = asking(requires_confirmation=True)
AGENTS = {
    "confirmation": agent,
    "input": asking(requires_user_input=True, user_input_fields=["notify"]),
    "external": asking(external_execution=True),
}
for way, each in AGENTS.items():
    app.include_router(AGUI(agent=each).get_router(), prefix=f"/{way}")
