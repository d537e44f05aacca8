"""The reference back end: a chat line, a service line and a knowledge base, over SQLite."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError
from starlette.requests import Request

from booth.demo.desk import approvals, database
from booth.demo.desk.intents import intent_of
from booth.demo.desk.knowledge import Knowledge
from booth.demo.desk.line import Line
from booth.demo.desk.provider import ProviderMind
from booth.demo.desk.routes import knowledge_routes, session_routes
from booth.demo.desk.scripted import ScriptedMind
from booth.demo.desk.tools import DATA_CARDS, seed_orders
from booth.server.errors import SetupError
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

    def __init__(
        self, data: Path, model: str | None, may_edit_knowledge: Callable[[Request], bool]
    ) -> None:
        seconds = _approval_seconds()
        mind = ProviderMind(model) if model else ScriptedMind()
        knowledge = Knowledge(data / "knowledge.db")
        self._db = database.connect(data / "desk.db", database.DESK)
        seed_orders(self._db)
        self.chat = Line("chat", self._db, mind, knowledge, seconds)
        self.service = Line("service", self._db, mind, knowledge, seconds)
        self.routes = [
            *session_routes(self.chat),
            *session_routes(self.service),
            *knowledge_routes(knowledge, mind, may_edit_knowledge),
        ]
        self.scripted = not model
        self.prompts = PROMPTS
        self.data_cards = DATA_CARDS

    def close(self) -> None:
        self._db.close()

    def handles(self, request: RunInput) -> bool:
        """Whether the desk has an answer to this turn. A real model always has."""
        messages = request["messages"]
        asked = [text_of(each["content"]) for each in messages if each["role"] == "user"]
        resumes_ours = not (messages and messages[-1]["role"] == "user") and any(
            each["interruptId"].startswith(approvals.PREFIX) for each in request.get("resume", [])
        )
        return not self.scripted or resumes_ours or bool(asked and intent_of(asked[-1]))
