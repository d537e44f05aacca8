"""What `booth serve` runs when it is given no agent: the desk and the scripted showcase."""

from collections.abc import AsyncIterator
from importlib.util import find_spec
from pathlib import Path

from booth.demo import showcase
from booth.server import SetupError, Target, is_trusted
from booth.settings import Settings
from booth.wire.events import Event
from booth.wire.messages import RunInput

DESK_EXTRA = ("pydantic_ai", "ag_ui", "pypdf", "python_multipart")


def open_demo(data: Path, model: str | None, embeddings: str | None = None) -> Target:
    if not all(map(find_spec, DESK_EXTRA)):
        if model:
            raise SetupError("--model needs an extra. In Booth's folder: pip install '.[desk]'")
        return Target(
            showcase.agent,
            id="demo",
            listing={"scripted": True},
            settings=showcase.SETTINGS,
            is_free=True,
            separates_visitors=True,
        )
    from booth.demo.desk import Desk

    desk = Desk(data, model, is_trusted)

    def answer(run: RunInput, visitor: str) -> AsyncIterator[Event]:
        is_for_desk = not desk.scripted or (not showcase.handles(run) and desk.handles(run))
        return (desk.chat if is_for_desk else showcase.agent)(run, visitor)

    shown: Settings = showcase.SETTINGS if desk.scripted else {}
    return Target(
        answer,
        id="demo",
        listing={"scripted": desk.scripted, "desk": "api/"},
        settings={
            "prompts": [*shown.get("prompts", []), *desk.prompts],
            "dataCards": {**shown.get("dataCards", {}), **desk.data_cards},
        },
        endpoints={"service": desk.service},
        routes=desk.routes,
        is_free=desk.scripted,
        separates_visitors=True,
        close=desk.close,
    )
