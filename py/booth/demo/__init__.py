"""The demo: what `booth serve` runs when it is given no agent."""

from collections.abc import AsyncIterator
from importlib.util import find_spec
from pathlib import Path

from starlette.routing import Route

from booth.demo import showcase
from booth.server.agents import Agent
from booth.server.errors import SetupError
from booth.server.visitors import is_trusted
from booth.settings import Settings
from booth.wire.events import Event
from booth.wire.messages import RunInput

DESK_EXTRA = ("pydantic_ai", "ag_ui", "pypdf", "python_multipart")


class Demo:
    def __init__(self, data: Path, model: str | None, embeddings: str | None = None) -> None:
        self.agents: dict[str, Agent] = {"/agent": showcase.agent}
        self.routes: list[Route] = []
        self.settings: Settings = showcase.SETTINGS
        self._desk = None
        if not all(map(find_spec, DESK_EXTRA)):
            if model:
                raise SetupError("--model needs an extra. In Booth's folder: pip install '.[desk]'")
            return
        from booth.demo.desk import Desk

        self._desk = desk = Desk(data, model, is_trusted)

        def chat(run: RunInput, visitor: str) -> AsyncIterator[Event]:
            is_for_desk = model or (not showcase.handles(run) and desk.handles(run))
            return (desk.chat if is_for_desk else showcase.agent)(run, visitor)

        shown: Settings = {} if model else showcase.SETTINGS
        self.agents, self.routes = {"/agent": chat, "/service/agent": desk.service}, desk.routes
        self.settings = {
            "agents": [
                {"url": "api/agent", "gateway": True, "scripted": not model, "desk": "api/"}
            ],
            "prompts": [*shown.get("prompts", []), *desk.prompts],
            "dataCards": {**shown.get("dataCards", {}), **desk.data_cards},
        }

    def close(self) -> None:
        if self._desk:
            self._desk.close()
