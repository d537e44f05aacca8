from ag_ui_adk import ADKAgent, add_adk_fastapi_endpoint
from fastapi import FastAPI
from google.adk.agents import LlmAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.models import BaseLlm, LlmResponse
from google.adk.tools import FunctionTool
from google.genai.types import Content, FunctionCall, Part
from script import refund, respond


def turns_of(contents):
    for content in contents:
        for part in content.parts:
            if part.text:
                yield content.role.replace("model", "assistant"), part.text
            elif part.function_response:
                yield "tool", str(part.function_response.response)


class Scripted(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        pieces, calls = respond(list(turns_of(llm_request.contents)))
        parts = [Part(text="".join(pieces))] if pieces else []
        parts += [Part(function_call=FunctionCall(name="refund", args=args)) for _, args in calls]
        yield LlmResponse(content=Content(role="model", parts=parts))


def serve(path, **options):
    tools = [FunctionTool(refund, require_confirmation=True)]
    agent = LlmAgent(name="shop", model=Scripted(model="scripted"), tools=tools)
    resumable = ResumabilityConfig(is_resumable=True)
    shop = App(name="shop", root_agent=agent, resumability_config=resumable)
    options["max_concurrent_executions"] = 1000  # each unanswered question counts as one
    add_adk_fastapi_endpoint(app, ADKAgent.from_app(shop, user_id="user", **options), path)


app = FastAPI()
serve("/confirmation")
serve("/confirmation-outcome", emit_interrupt_outcome=True)
