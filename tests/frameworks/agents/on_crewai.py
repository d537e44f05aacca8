import json
import re
from uuid import uuid4

from ag_ui_crewai import CopilotKitState, add_crewai_flow_fastapi_endpoint, agui_feedback_provider
from crewai import BaseLLM
from crewai.flow import Flow, human_feedback, listen, router, start
from fastapi import FastAPI
from script import refund, respond


class Classifier(BaseLLM):
    """CrewAI has a model sort the feedback into one of the options, even if it is one."""

    def call(self, messages, **_):
        return re.search(r"Feedback: (\w+)", messages[0]["content"])[1]


class State(CopilotKitState):
    orders: list[dict] = []  # noqa: RUF012


class Shop(Flow[State]):
    _skip_auto_memory = (
        True  # the adapter copies the flow for each request, which breaks its memory
    )

    @start()
    def begin(self):
        pass

    @router(begin)
    def chat(self):
        return "asked" if self.answer() else "answered"

    @listen("asked")
    @human_feedback(
        message="Go ahead?",
        emit=["approved", "rejected"],
        llm=Classifier(model="scripted"),
        provider=agui_feedback_provider,
    )
    def review(self):
        return json.dumps(self.state.orders)

    @listen("approved")
    def go_ahead(self):
        self.answer(*(refund(**each) for each in self.state.orders))

    @listen("rejected")
    def give_up(self):
        self.answer("The user said no.")

    def answer(self, *results):
        turns = [(each["role"], each.get("content") or "") for each in self.state.messages]
        pieces, calls = respond(turns + [("tool", each) for each in results])
        if pieces:
            said = {"id": str(uuid4()), "role": "assistant", "content": "".join(pieces)}
            self.state.messages.append(said)
        self.state.orders = [arguments for _, arguments in calls]
        return calls


app = FastAPI()
add_crewai_flow_fastapi_endpoint(app, Shop(), "/feedback")
add_crewai_flow_fastapi_endpoint(app, Shop(), "/feedback-outcome", emit_interrupt_outcome=True)
