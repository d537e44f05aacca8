"""Chooses the scenario for a turn, and opens and closes the run around it."""

import re
from collections.abc import Callable

from booth.demo.showcase import questions, talk, tools, work
from booth.demo.showcase.turn import Events, Turn
from booth.settings import Settings
from booth.wire.events import RunFinished
from booth.wire.messages import PROTOCOL_VERSION, RunInput

SCENARIOS: dict[tuple[str, str], Callable[[Turn], Events]] = {
    ("Show me some Markdown", "展示一下 Markdown"): talk.markdown_tour,
    ("Call a few tools", "调用几个工具"): tools.parallel_calls,
    ("List the stock in a table", "用表格列出库存"): tools.data_card,
    ("Think it through step by step", "一步一步想清楚"): work.reasoning,
    ("Plan a trip with me", "和我一起规划旅行"): work.shared_plan,
    ("Ask before you act", "行动之前先问我"): questions.approvals,
    ("Book a table for me", "帮我订个餐位"): questions.form,
    ("Run a long task", "运行一个长任务"): work.long_task,
}
SETTINGS: Settings = {
    "agents": [{"url": "api/agent", "gateway": True, "scripted": True}],
    "prompts": [{"en": english, "zh": chinese} for english, chinese in SCENARIOS],
    "dataCards": tools.DATA_CARDS,
}


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text).casefold()


_BY_PROMPT = {_letters(prompt): play for prompts, play in SCENARIOS.items() for prompt in prompts}


def _scenario(turn: Turn) -> Callable[[Turn], Events] | None:
    return talk.attachments if turn.attachments else _BY_PROMPT.get(_letters(turn.text))


def handles(run: RunInput) -> bool:
    return bool(questions.answers_in(run) or _scenario(Turn(run)))


async def agent(run: RunInput, _visitor: str) -> Events:
    turn = Turn(run)
    thread_id, run_id = run["threadId"], run["runId"]
    yield {
        "type": "RUN_STARTED",
        "threadId": thread_id,
        "runId": run_id,
        "protocolVersion": PROTOCOL_VERSION,
    }
    is_resumed = bool(questions.answers_in(run))
    if is_resumed:
        async for event in questions.resume(turn):
            yield event
    # A person may pass over a question by writing something new.
    if not is_resumed or (run["messages"] and run["messages"][-1]["role"] == "user"):
        async for event in (_scenario(turn) or talk.generic)(turn):
            yield event
    finished: RunFinished = {"type": "RUN_FINISHED", "threadId": thread_id, "runId": run_id}
    if turn.interrupts:
        finished["outcome"] = {"type": "interrupt", "interrupts": turn.interrupts}
    if turn.usage:
        finished["usage"] = turn.usage
    yield finished
