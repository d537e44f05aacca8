"""The app that `booth serve` runs: a relay, the desk, or the scripted showcase."""

import os
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.applications import Starlette
from starlette.routing import Route

from booth.server import showcase
from booth.server.app import Backend, assemble, open_store
from booth.server.errors import SetupError
from booth.server.faults import inject
from booth.server.gateway.endpoint import Gateway
from booth.server.gateway.sources import Relay, Source, in_process
from booth.server.guard import access_from_environment
from booth.server.limits import limits_from_environment
from booth.server.page import Customization
from booth.server.visitors import is_trusted
from booth.wire.events import Event
from booth.wire.messages import RunInput

if TYPE_CHECKING:
    from booth.server.desk import Desk

DESK_EXTRA = ("pydantic_ai", "ag_ui", "pypdf", "python_multipart")


@dataclass(frozen=True)
class Options:
    agent: str | None
    model: str | None
    redis: str | None
    data: Path
    custom: Customization
    debug: bool


class Standalone:
    def __init__(self, options: Options) -> None:
        limits = limits_from_environment()
        model = None if os.environ.get("MOCK") == "1" else options.model
        self.access = access_from_environment(spends=bool(options.agent or model), identify=None)
        self.gateway = Gateway(open_store(options.redis, limits), limits)
        if options.agent:
            backend = Backend(self._agent_routes(Relay(options.agent, self.access, limits)))
        elif all(map(find_spec, DESK_EXTRA)):
            backend = self._desk_backend(options.data, model)
        elif model:
            raise SetupError("--model needs an extra: pip install 'booth[desk]'")
        else:
            backend = Backend(self._agent_routes(in_process(showcase.agent)), showcase.SETTINGS)
        if options.debug:
            backend = replace(backend, settings=backend.settings | {"debug": True})
        self.app: Starlette = assemble(self.gateway, backend, self.access, options.custom)

    def _agent_routes(self, source: Source) -> list[Route]:
        return self.gateway.routes("/agent", *inject(os.environ.get("INJECT", ""), source))

    def _desk_backend(self, data: Path, model: str | None) -> Backend:
        from booth.server.desk import Desk

        desk = Desk(data, model, is_trusted)
        shown = showcase.SETTINGS if desk.scripted else {}
        return Backend(
            [
                *self._agent_routes(in_process(lambda run, visitor: _turn(desk, run, visitor))),
                *self.gateway.routes("/service/agent", in_process(desk.service)),
                *desk.routes,
            ],
            {
                "agents": [
                    {"url": "api/agent", "gateway": True, "scripted": desk.scripted, "desk": "api/"}
                ],
                "prompts": [*shown.get("prompts", []), *desk.prompts],
                "dataCards": {**shown.get("dataCards", {}), **desk.data_cards},
            },
            desk.lifespan,
        )


def _turn(desk: "Desk", run: RunInput, visitor: str) -> AsyncIterator[Event]:
    is_for_desk = not desk.scripted or (not showcase.handles(run) and desk.handles(run))
    return (desk.chat if is_for_desk else showcase.agent)(run, visitor)
