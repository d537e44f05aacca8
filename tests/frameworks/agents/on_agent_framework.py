import json

from agent_framework import (
    Agent,
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    FunctionInvocationLayer,
    ResponseStream,
    tool,
)
from agent_framework_ag_ui import add_agent_framework_fastapi_endpoint
from fastapi import FastAPI
from script import refund, respond


def turns_of(messages):
    for message in messages:
        for content in message.contents:
            if content.type == "text":
                yield str(message.role), content.text
            elif content.type == "function_result":
                yield "tool", str(content.result)


class Scripted(FunctionInvocationLayer, ChatMiddlewareLayer, BaseChatClient):
    def _inner_get_response(self, *, messages, **_):
        async def updates():
            pieces, calls = respond(list(turns_of(messages)))
            contents = [Content.from_text(piece) for piece in pieces]
            for name, arguments in calls:
                given = json.dumps(arguments)
                contents.append(Content.from_function_call(name, "refund", arguments=given))
            for content in contents:
                yield ChatResponseUpdate(role="assistant", contents=[content])

        return ResponseStream(updates(), finalizer=ChatResponse.from_updates)


app = FastAPI()
agent = Agent(client=Scripted(), tools=[tool(refund, approval_mode="always_require")])
add_agent_framework_fastapi_endpoint(app, agent, "/approval", single_user=True)
