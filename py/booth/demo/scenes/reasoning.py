"""Steps, reasoning, a subagent and token counts."""

from typing import cast

from booth.demo.scenes.turn import (
    Pause,
    Scene,
    Script,
    Turn,
    as_json,
    new_call,
    new_id,
    result,
)
from booth.wire.events import Event


def play(turn: Turn) -> Script:
    for name, step in (
        (turn.pick("Find the distance", "查出距离"), _find_distance),
        (turn.pick("Ask a researcher", "请研究员核实"), _delegate),
    ):
        yield {"type": "STEP_STARTED", "stepName": name}
        yield from step(turn)
        yield {"type": "STEP_FINISHED", "stepName": name}
    yield from turn.say(
        "Sunlight takes about **8 minutes 19 seconds** to reach us: 149.6 million km at 299,792 km"
        " a second. The reasoning and the token counts here are scripted too.",
        "阳光到达地球大约需要 **8 分 19 秒**：1.496 亿公里，每秒走 299,792 公里。"
        "这里的思考过程和 token 用量也都是脚本写好的。",
    )
    turn.usage.append(
        {
            "model": "scripted",
            "inputTokens": 412,
            "outputTokens": 168,
            "reasoningTokens": 64,
            "totalTokens": 580,
        }
    )


def _find_distance(turn: Turn) -> Script:
    yield from turn.think(
        "Take a sample question: how long does sunlight take to reach the Earth? Time is distance"
        " over speed, so I need both. The distance first.",
        "以这个问题为例：阳光到达地球要多久？时间等于距离除以速度，两个数都要查。先查距离。",
    )
    call = new_call("look_up", fact="mean distance from the Earth to the Sun")
    yield from turn.call(call)
    yield Pause(0.3)
    yield result(call.id, as_json({"kilometres": 149_600_000}))


def _delegate(turn: Turn) -> Script:
    yield from turn.think(
        "That is the distance. A researcher can confirm the speed.",
        "距离有了。光速交给研究员核实。",
    )
    task = turn.pick("Confirm the speed of light", "核实光速")
    call, subagent = new_call("ask_researcher", task=task), new_id("subagent")
    yield from turn.call(call)
    yield {
        "type": "SUBAGENT_STARTED",
        "subagentRunId": subagent,
        "name": turn.pick("Researcher", "研究员"),
        "description": task,
        "parentToolCallId": call.id,
    }
    for step in _research(turn):
        yield step if isinstance(step, Pause) else cast(Event, {**step, "subagentRunId": subagent})
    yield {"type": "SUBAGENT_FINISHED", "subagentRunId": subagent}
    yield result(call.id, as_json({"kilometres_per_second": 299_792}))


def _research(turn: Turn) -> Script:
    call = new_call("look_up", fact="speed of light in a vacuum")
    yield from turn.call(call)
    yield Pause(0.3)
    yield result(call.id, as_json({"metres_per_second": 299_792_458}))
    yield from turn.say("Light covers 299,792 km a second.", "光每秒传播 299,792 公里。")


SCENE = Scene(play, ("Think it through step by step", "一步一步想清楚"))
