"""The app that `booth serve` runs: a relay, the desk, or the scripted showcase."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.routing import Route

from booth.server import showcase
from booth.server.app import RELAYED, Backend, assemble, open_store
from booth.server.errors import SetupError
from booth.server.faults import Fault
from booth.server.gateway.endpoint import Gateway
from booth.server.gateway.sources import Relay, Source, in_process
from booth.server.guard import access_from_environment
from booth.server.limits import limits_from_environment
from booth.server.page import Customization
from booth.server.visitors import is_trusted
from booth.settings import Settings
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
        self._options = options
        self._fault = Fault(os.environ.get("INJECT", ""))
        self._desk_lifespan = AsyncExitStack()
        self._backend = Backend()
        self.model = None if os.environ.get("MOCK") == "1" else options.model
        spends = bool(options.agent or self.model)
        self.access = access_from_environment(spends=spends, identify=None)
        self.gateway = Gateway(open_store(options.redis, limits), limits)
        self.app = assemble(self.gateway, self._backend, self.access, options.custom)
        if options.agent:
            self._provide(Relay(options.agent, self.access, limits), RELAYED)
        elif not all(map(find_spec, DESK_EXTRA)):
            if self.model:
                raise SetupError("--model needs an extra: pip install 'booth[desk]'")
            self._provide(in_process(showcase.agent), showcase.SETTINGS)

    async def open_desk(self) -> None:
        """Its imports take seconds, in which a browser can already fetch and start the page."""
        if self._backend.ready.is_set():
            return
        module = await asyncio.to_thread(import_module, "booth.server.desk")
        desk: Desk = module.Desk(self._options.data, self.model, is_trusted)
        await self._desk_lifespan.enter_async_context(desk.lifespan())
        shown = showcase.SETTINGS if desk.scripted else {}
        self._provide(
            in_process(lambda run, visitor: _turn(desk, run, visitor)),
            {
                "agents": [{**RELAYED["agents"][0], "scripted": desk.scripted, "desk": "api/"}],
                "prompts": [*shown.get("prompts", []), *desk.prompts],
                "dataCards": {**shown.get("dataCards", {}), **desk.data_cards},
            },
            *self.gateway.routes("/service/agent", in_process(desk.service)),
            *desk.routes,
        )

    async def close_desk(self) -> None:
        await self._desk_lifespan.aclose()

    def _provide(self, source: Source, settings: Settings, *routes: Route) -> None:
        agent = self.gateway.routes("/agent", self._fault.source(source), self._fault.writes)
        debug: Settings = {"debug": True} if self._options.debug else {}
        self._backend.provide([*agent, *routes], settings | debug)


def _turn(desk: "Desk", run: RunInput, visitor: str) -> AsyncIterator[Event]:
    is_for_desk = not desk.scripted or (not showcase.handles(run) and desk.handles(run))
    return (desk.chat if is_for_desk else showcase.agent)(run, visitor)
