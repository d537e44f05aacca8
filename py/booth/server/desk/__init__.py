"""The reference back end: a chat line, a service line and a knowledge base, over SQLite."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from pathlib import Path

from starlette.requests import Request

from booth.server.desk import approvals, database
from booth.server.desk.intents import intent_of
from booth.server.desk.knowledge import Knowledge
from booth.server.desk.line import Line
from booth.server.desk.provider import ProviderMind
from booth.server.desk.routes import knowledge_routes, session_routes
from booth.server.desk.scripted import ScriptedMind
from booth.server.desk.tools import DATA_CARDS, seed_orders
from booth.settings import Wording
from booth.wire.messages import RunInput, text_of
from booth.wire.simple import APPROVAL_SECONDS

PROMPTS: list[Wording] = [
    {"en": "Where is order A-1024?", "zh": "订单A-1024到哪了"},
    {"en": "List all orders", "zh": "列出所有订单"},
    {"en": "Open a ticket for me", "zh": "帮我建个工单"},
]


class Desk:
    """Raises a SetupError that names the cause if the model or the data cannot be used."""

    def __init__(
        self, data: Path, model: str | None, may_edit_knowledge: Callable[[Request], bool]
    ) -> None:
        mind = ProviderMind(model) if model else ScriptedMind()
        knowledge = Knowledge(data / "knowledge.db")
        self._db = database.connect(data / "desk.db", database.DESK)
        seed_orders(self._db)
        seconds = float(os.environ.get("BOOTH_APPROVAL_SECONDS", APPROVAL_SECONDS))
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

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        with closing(self._db):
            yield

    def handles(self, request: RunInput) -> bool:
        """Whether the desk has an answer to this turn. A real model always has."""
        messages = request["messages"]
        asked = [text_of(each["content"]) for each in messages if each["role"] == "user"]
        resumes_ours = not (messages and messages[-1]["role"] == "user") and any(
            each["interruptId"].startswith(approvals.PREFIX) for each in request.get("resume", [])
        )
        return not self.scripted or resumes_ours or bool(asked and intent_of(asked[-1]))
