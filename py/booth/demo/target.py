"""What `booth serve` runs when it is given no agent."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from starlette.responses import PlainTextResponse
from starlette.routing import Route

from booth.demo.scenes import agent as scenes
from booth.demo.scenes import spreadsheet
from booth.server import SetupError, Target
from booth.settings import Settings
from booth.wire.events import Event
from booth.wire.messages import RunInput

DESK_EXTRA = ("pydantic_ai", "ag_ui", "pypdf", "python_multipart")
SCRIPTED: Settings = {
    "prompts": [{"en": scene.prompt[0], "zh": scene.prompt[1]} for scene in scenes.SCENES],
    "dataCards": {tool: card for scene in scenes.SCENES for tool, card in scene.cards.items()},
    "example": {"url": "api/spreadsheet.py", "activityType": spreadsheet.ACTIVITY},
}
EXAMPLE = Route(
    "/spreadsheet.py",
    lambda _: PlainTextResponse(files("booth.demo").joinpath("spreadsheet.py").read_bytes()),
)


def open_demo(data: Path, model: str | None, embeddings: str | None = None) -> Target:
    """The desk. With no model, its chat line also plays the scenes that show off the page."""
    if not all(map(find_spec, DESK_EXTRA)):
        if model or embeddings:
            option, extra = ("embeddings",) * 2 if embeddings else ("model", "desk")
            raise SetupError(
                f"--{option} needs an extra. In Booth's folder: pip install '.[{extra}]'"
            )
        return Target(
            scenes.agent,
            id="demo",
            listing={"scripted": True},
            settings=SCRIPTED,
            routes=[EXAMPLE],
            is_free=True,
            separates_visitors=True,
        )
    from booth.demo.desk import PROMPTS, Desk
    from booth.demo.desk.orders import DATA_CARDS

    desk = Desk(data, model, embeddings)

    async def chat(run: RunInput, visitor: str) -> AsyncGenerator[Event]:
        is_for_desk = model or (not scenes.handles(run) and await desk.has_script_for(run))
        agent = desk.chat.agent if is_for_desk else scenes.agent
        async with aclosing(agent(run, visitor)) as events:
            async for event in events:
                yield event

    shown: Settings = {} if model else SCRIPTED
    return Target(
        chat,
        id="demo",
        listing={"scripted": not model, "desk": "api/"},
        settings={
            **shown,
            "prompts": [*shown.get("prompts", []), *PROMPTS],
            "dataCards": {**shown.get("dataCards", {}), **DATA_CARDS},
        },
        endpoints={"service": desk.service.agent},
        routes=[EXAMPLE, *desk.routes],
        is_free=not model,
        separates_visitors=True,
        close=desk.close,
    )
