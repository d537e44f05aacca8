"""The reference back end: a chat line, a service line and a knowledge base, over SQLite."""

import os
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from booth.demo.database import Database
from booth.demo.desk import approvals, schema
from booth.demo.desk.assistant import Assistant
from booth.demo.desk.line import Line
from booth.demo.desk.routes import knowledge_routes, session_routes
from booth.demo.intents import intent_of
from booth.demo.knowledge.base import Knowledge
from booth.server import SetupError
from booth.settings import Wording
from booth.wire.errors import describe
from booth.wire.messages import RunInput, text_of
from booth.wire.simple import APPROVAL_SECONDS

PROMPTS: list[Wording] = [
    {"en": "Where is order A-1024?", "zh": "订单A-1024到哪了"},
    {"en": "List all orders", "zh": "列出所有订单"},
    {"en": "Open a ticket for me", "zh": "帮我建个工单"},
]


def _approval_seconds() -> float:
    shape: TypeAdapter[float] = TypeAdapter(Annotated[float, Field(gt=0, le=365 * 24 * 60 * 60)])
    try:
        return shape.validate_python(os.environ.get("BOOTH_APPROVAL_SECONDS") or APPROVAL_SECONDS)
    except ValidationError as error:
        raise SetupError(f"BOOTH_APPROVAL_SECONDS: {describe(error)}") from None


class Desk:
    """Raises a SetupError that names the cause if the model or the data cannot be used."""

    def __init__(self, data: Path, model: str | None, embeddings: str | None = None) -> None:
        seconds = _approval_seconds()
        with ExitStack() as opened:
            database = opened.enter_context(closing(Database(data / "desk.db", schema.MIGRATIONS)))
            knowledge = opened.enter_context(closing(Knowledge(data, embeddings)))
            self._assistant = Assistant(model, knowledge)
            self.close = opened.pop_all().close
        self.chat = Line("chat", database, self._assistant, seconds)
        self.service = Line("service", database, self._assistant, seconds)
        self.routes = [
            *session_routes(self.chat),
            *session_routes(self.service),
            *knowledge_routes(knowledge, self._assistant),
        ]

    async def has_script_for(self, request: RunInput) -> bool:
        messages = request["messages"]
        if not (messages and messages[-1]["role"] == "user"):
            resume = request.get("resume", [])
            return any(each["interruptId"].startswith(approvals.PREFIX) for each in resume)
        text = text_of(messages[-1]["content"])
        if intent := intent_of(text):
            return intent != "greeting"
        return bool(await self._assistant.search(text))
