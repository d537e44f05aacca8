import json

from fastapi import FastAPI, Request
from pydantic_ai import Agent, DeferredToolRequests, Tool
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.ui.ag_ui import AGUIAdapter
from script import refund, respond

ROLES = {"user-prompt": "user", "tool-return": "tool", "text": "assistant"}


async def stream(messages, _):
    parts = [part for each in messages for part in each.parts if part.part_kind in ROLES]
    pieces, calls = respond([(ROLES[part.part_kind], str(part.content)) for part in parts])
    for piece in pieces:
        yield piece
    for at, (name, arguments) in enumerate(calls):
        yield {at: DeltaToolCall("refund", json.dumps(arguments), tool_call_id=name)}


model = FunctionModel(stream_function=stream)
tools = [Tool(refund, requires_approval=True)]
agent = Agent(model, tools=tools, output_type=[str, DeferredToolRequests])
app = FastAPI()


@app.post("/approval")
async def run(request: Request):
    return await AGUIAdapter.dispatch_request(request, agent=agent)
