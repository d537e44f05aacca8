"""Scenarios in which the agent works for a while: steps, a subagent, activities and state."""

from typing import cast

from booth.demo.showcase.turn import Events, Turn, as_json, literal, new_call, new_id, result
from booth.wire.events import Event

MOST_DAYS = 7
OUTINGS = [
    ("Walk through the old town", "逛老城区"),
    ("Visit the morning market", "逛早市"),
    ("See a museum", "参观博物馆"),
    ("Cycle out of town", "骑车去郊外"),
    ("Take a cooking class", "上一堂烹饪课"),
    ("Picnic in a park", "在公园野餐"),
    ("Shop for gifts", "挑选礼物"),
]
LONG_TASK_PARTS = 15


async def reasoning(turn: Turn) -> Events:
    for name, step in (
        (turn.pick("Find the distance", "查出距离"), _find_distance),
        (turn.pick("Ask a researcher", "请研究员核实"), _delegate),
    ):
        yield {"type": "STEP_STARTED", "stepName": name}
        async for event in step(turn):
            yield event
        yield {"type": "STEP_FINISHED", "stepName": name}
    async for event in turn.say(
        "Sunlight takes about **8 minutes 19 seconds** to reach us: 149.6 million km at 299,792 km"
        " a second. The reasoning and the token counts here are scripted too.",
        "阳光到达地球大约需要 **8 分 19 秒**：1.496 亿公里，每秒走 299,792 公里。"
        "这里的思考过程和 token 用量也都是脚本写好的。",
    ):
        yield event
    turn.usage.append(
        {
            "model": "scripted",
            "inputTokens": 412,
            "outputTokens": 168,
            "reasoningTokens": 64,
            "totalTokens": 580,
        }
    )


async def _find_distance(turn: Turn) -> Events:
    async for event in turn.think(
        "Take a sample question: how long does sunlight take to reach the Earth? Time is distance"
        " over speed, so I need both. The distance first.",
        "以这个问题为例：阳光到达地球要多久？时间等于距离除以速度，两个数都要查。先查距离。",
    ):
        yield event
    call = new_call("look_up", fact="mean distance from the Earth to the Sun")
    async for event in turn.call(call):
        yield event
    await turn.pause(0.3)
    yield result(call.id, as_json({"kilometres": 149_600_000}))


async def _delegate(turn: Turn) -> Events:
    async for event in turn.think(
        "That is the distance. A researcher can confirm the speed.",
        "距离有了。光速交给研究员核实。",
    ):
        yield event
    task = turn.pick("Confirm the speed of light", "核实光速")
    call, subagent = new_call("ask_researcher", task=task), new_id("subagent")
    async for event in turn.call(call):
        yield event
    yield {
        "type": "SUBAGENT_STARTED",
        "subagentRunId": subagent,
        "name": turn.pick("Researcher", "研究员"),
        "description": task,
        "parentToolCallId": call.id,
    }
    async for event in _research(turn):
        yield cast(Event, {**event, "subagentRunId": subagent})
    yield {"type": "SUBAGENT_FINISHED", "subagentRunId": subagent}
    yield result(call.id, as_json({"kilometres_per_second": 299_792}))


async def _research(turn: Turn) -> Events:
    call = new_call("look_up", fact="speed of light in a vacuum")
    async for event in turn.call(call):
        yield event
    await turn.pause(0.3)
    yield result(call.id, as_json({"metres_per_second": 299_792_458}))
    async for event in turn.say("Light covers 299,792 km a second.", "光每秒传播 299,792 公里。"):
        yield event


async def shared_plan(turn: Turn) -> Events:
    given: object = turn.run.get("state", {})
    state = given if isinstance(given, dict) else {"yours": given}
    city, days = state.get("city", turn.pick("Kyoto", "京都")), state.get("days", 3)
    if type(days) is not int or not 1 <= days <= MOST_DAYS:
        async for event in turn.say(
            f"Set `days` in the shared state to a whole number, 1 to {MOST_DAYS}, and ask again.",
            f"请把共享状态里的 `days` 改成 1 到 {MOST_DAYS} 的整数，然后再问一次。",
        ):
            yield event
        return
    # Days that the person has written or changed stay as they are.
    held = state.get("plan", [])
    plan = held if isinstance(held, list) else [held]
    yield {
        "type": "STATE_SNAPSHOT",
        "snapshot": {**state, "city": city, "days": days, "plan": plan},
    }
    activity = new_id("activity")
    yield _progress(activity, turn.pick("Planning the trip", "正在规划行程"), days)
    for day in range(days):
        await turn.pause(0.5)
        if day >= len(plan):
            outing = turn.pick(*OUTINGS[day])
            yield {
                "type": "STATE_DELTA",
                "delta": [{"op": "add", "path": "/plan/-", "value": outing}],
            }
        yield _advance(activity, day + 1)
    kept = min(len(plan), days)
    note = turn.pick(f" I kept {kept} of the days as they were.", f"其中 {kept} 天保持原样。")
    note *= bool(kept)
    async for event in turn.say(
        f"The {days}-day plan for {literal(city)} is in the shared state.{note} Open it with the"
        " `{}` button above, change `city`, `days` or the plan, and send the same message again.",
        f"{literal(city)}的 {days} 天行程已写入共享状态。{note}"
        "点上方的 `{}` 按钮，修改 `city`、`days` 或行程本身，然后再发一次同样的消息。",
    ):
        yield event


async def long_task(turn: Turn) -> Events:
    activity = new_id("activity")
    yield _progress(activity, turn.pick("Counting slowly", "正在慢慢计数"), LONG_TASK_PARTS)
    message = new_id("message")
    yield {"type": "TEXT_MESSAGE_START", "messageId": message, "role": "assistant"}
    opening = turn.pick(
        "This takes about 30 seconds. **Reload the page**, or close it and come back: nothing is"
        " lost or said twice. Or press **Stop**.\n\n",
        "这大约需要 30 秒。试试**刷新页面**，或者关掉再回来：内容不会丢失，也不会重复。"
        "也可以按**停止**。\n\n",
    )
    lines = [
        turn.pick(f"{n}. Part {n} of {LONG_TASK_PARTS} is done.\n", f"{n}. 第 {n} 部分已完成。\n")
        for n in range(1, LONG_TASK_PARTS + 1)
    ]
    for done, line in enumerate([opening, *lines]):
        async for piece in turn.pieces(line, seconds=1.85):
            yield {"type": "TEXT_MESSAGE_CONTENT", "messageId": message, "delta": piece}
        yield _advance(activity, done)
    closing = turn.pick("\nAll done.", "\n全部完成。")
    yield {"type": "TEXT_MESSAGE_CONTENT", "messageId": message, "delta": closing}
    yield {"type": "TEXT_MESSAGE_END", "messageId": message}


def _progress(activity: str, title: str, total: int) -> Event:
    return {
        "type": "ACTIVITY_SNAPSHOT",
        "messageId": activity,
        "activityType": "progress",
        "content": {"title": title, "done": 0, "total": total},
    }


def _advance(activity: str, done: int) -> Event:
    return {
        "type": "ACTIVITY_DELTA",
        "messageId": activity,
        "activityType": "progress",
        "patch": [{"op": "replace", "path": "/done", "value": done}],
    }
