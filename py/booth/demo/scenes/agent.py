"""Chooses the scene for a turn, and opens and closes the run around it."""

import re
from collections.abc import AsyncGenerator

from booth.demo.scenes import (
    a2ui,
    approvals,
    canvas,
    diagram,
    fallback,
    form,
    formatting,
    long_task,
    markdown,
    mcp_app,
    plan,
    reasoning,
    sources,
    spreadsheet,
    table,
    tools,
)
from booth.demo.scenes.turn import PREFIX, Scene, Script, Turn, paced
from booth.mcp_apps import proxy
from booth.wire.events import Event, RunFinished
from booth.wire.messages import PROTOCOL_VERSION, RunInput

# In the order of the suggested prompts.
SCENES = [
    module.SCENE
    for module in (markdown, tools, table, reasoning, plan, approvals, form, a2ui, long_task)
]
SCENES += [module.SCENE for module in (formatting, diagram, sources, canvas, mcp_app, spreadsheet)]


def handles(run: RunInput) -> bool:
    turn = Turn(run)
    return bool(proxy.request_of(run) or _resumed(turn) or turn.attachments or _prompted(turn))


def agent(run: RunInput, _visitor: str) -> AsyncGenerator[Event]:
    if asked := proxy.request_of(run):
        return paced(iter(proxy.events_for(run, mcp_app.serve(asked))))
    return paced(_script(Turn(run)))


def _script(turn: Turn) -> Script:
    thread_id, run_id, messages = turn.run["threadId"], turn.run["runId"], turn.run["messages"]
    yield {
        "type": "RUN_STARTED",
        "threadId": thread_id,
        "runId": run_id,
        "protocolVersion": PROTOCOL_VERSION,
    }
    resumed = _resumed(turn)
    for script in resumed:
        yield from script
    # A person may pass over a question by writing something new.
    if not resumed or (messages and messages[-1]["role"] == "user"):
        if turn.attachments:
            yield from fallback.attachments(turn)
        else:
            scene = _prompted(turn)
            yield from scene.play(turn) if scene else fallback.introduction(turn)
    finished: RunFinished = {"type": "RUN_FINISHED", "threadId": thread_id, "runId": run_id}
    if turn.interrupts:
        finished["outcome"] = {"type": "interrupt", "interrupts": turn.interrupts}
    if turn.usage:
        finished["usage"] = turn.usage
    yield finished


def _prompted(turn: Turn) -> Scene | None:
    asked = _letters(turn.text)
    fitting = (s for s in SCENES if asked in map(_letters, s.prompt) or s.follows(turn))
    return next(fitting, None)


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text).casefold()


def _resumed(turn: Turn) -> list[Script]:
    given = turn.run.get("resume", [])
    return [
        resume(turn, answers)
        for scene in SCENES
        for kind, resume in scene.resumes.items()
        if (answers := [each for each in given if each["interruptId"].startswith(PREFIX + kind)])
    ]
