"""The app that `booth serve` runs: a relay, the desk, or the scripted showcase."""

import os
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from booth.demo import showcase
from booth.server.app import RELAYED, assemble, open_store, owners_agent
from booth.server.errors import SetupError
from booth.server.faults import Fault
from booth.server.gateway.endpoint import Gateway
from booth.server.gateway.sources import in_process
from booth.server.guard import access_from_environment
from booth.server.limits import limits_from_environment
from booth.server.page import Customization, Page
from booth.server.visitors import is_trusted
from booth.settings import Settings
from booth.wire.events import Event
from booth.wire.messages import RunInput

if TYPE_CHECKING:
    from booth.demo.desk import Desk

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
        fault = Fault(os.environ.get("INJECT", ""))
        model = None if os.environ.get("MOCK") == "1" else options.model
        options.custom.check()  # before the desk's slow imports
        self.access = access_from_environment(spends=bool(options.agent or model), identify=None)
        self.gateway = Gateway(open_store(options.redis, limits), limits)
        self._desk = None if options.agent else _open_desk(options.data, model)
        api = []
        if options.agent:
            source, settings = owners_agent(options.agent, self.access, limits), RELAYED
        elif desk := self._desk:
            source, settings = in_process(partial(_turn, desk)), _settings_for(desk)
            api = [*self.gateway.routes("/service/agent", in_process(desk.service)), *desk.routes]
        else:
            source, settings = in_process(showcase.agent), showcase.SETTINGS
        api += self.gateway.routes("/agent", fault.source(source), fault.writes)
        debug: Settings = {"debug": True} if options.debug else {}
        self.app = assemble(self.gateway, api, self.access, Page(settings | debug, options.custom))

    def close(self) -> None:
        if self._desk:
            self._desk.close()


def _open_desk(data: Path, model: str | None) -> Desk | None:
    if all(map(find_spec, DESK_EXTRA)):
        from booth.demo.desk import Desk

        return Desk(data, model, is_trusted)
    if model:
        raise SetupError("--model needs an extra. In Booth's folder: pip install '.[desk]'")
    return None


def _settings_for(desk: Desk) -> Settings:
    shown = showcase.SETTINGS if desk.scripted else {}
    return {
        "agents": [{**RELAYED["agents"][0], "scripted": desk.scripted, "desk": "api/"}],
        "prompts": [*shown.get("prompts", []), *desk.prompts],
        "dataCards": {**shown.get("dataCards", {}), **desk.data_cards},
    }


def _turn(desk: Desk, run: RunInput, visitor: str) -> AsyncIterator[Event]:
    is_for_desk = not desk.scripted or (not showcase.handles(run) and desk.handles(run))
    return (desk.chat if is_for_desk else showcase.agent)(run, visitor)
