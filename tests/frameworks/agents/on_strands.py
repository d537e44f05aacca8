import json

import script
from ag_ui_strands import (
    StrandsAgent,
    StrandsAgentConfig,
    ToolBehavior,
    add_strands_fastapi_endpoint,
)
from fastapi import FastAPI
from strands import Agent, ToolContext, tool
from strands.models import Model


def turns_of(messages):
    for message in messages:
        for block in message["content"]:
            if "text" in block:
                yield message["role"], block["text"]
            elif "toolResult" in block:
                yield "tool", str(block["toolResult"]["content"])


class Scripted(Model):
    update_config = structured_output = None

    def get_config(self):
        return {}

    async def stream(self, messages, *_, **__):
        pieces, calls = script.respond(list(turns_of(messages)))
        yield {"messageStart": {"role": "assistant"}}
        for piece in pieces:
            yield {"contentBlockDelta": {"delta": {"text": piece}}}
        if pieces:
            yield {"contentBlockStop": {}}
        for name, arguments in calls:
            yield {
                "contentBlockStart": {"start": {"toolUse": {"name": "refund", "toolUseId": name}}}
            }
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(arguments)}}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if calls else "end_turn"}}


@tool(name="refund", context=True)
def asking(tool_context: ToolContext, order: str, notify: bool = True) -> str:
    """Refunds an order."""
    answer = tool_context.interrupt("refund", reason=f"Refund {order}?")
    return script.refund(order, notify) if answer.get("response") else "The user said no."


def serve(path, refund, config=None):
    agent = Agent(model=Scripted(), tools=[refund], callback_handler=None)
    add_strands_fastapi_endpoint(app, StrandsAgent(agent, name="shop", config=config), path)


app = FastAPI()
behaviors = {"refund": ToolBehavior(interrupt_on_call=True)}
serve("/approval", tool(script.refund), StrandsAgentConfig(tool_behaviors=behaviors))
serve("/interrupt", asking)
