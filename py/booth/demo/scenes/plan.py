"""State that the agent and the person both edit."""

from booth.demo.scenes.turn import Pause, Scene, Script, Turn, advance, literal, new_id, progress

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


def play(turn: Turn) -> Script:
    given: object = turn.run.get("state", {})
    state = given if isinstance(given, dict) else {"yours": given}
    city, days = state.get("city", turn.pick("Kyoto", "京都")), state.get("days", 3)
    if type(days) is not int or not 1 <= days <= MOST_DAYS:
        yield from turn.say(
            f"Set `days` in the shared state to a whole number, 1 to {MOST_DAYS}, and ask again.",
            f"请把共享状态里的 `days` 改成 1 到 {MOST_DAYS} 的整数，然后再问一次。",
        )
        return
    # Days that the person has written or changed stay as they are.
    held = state.get("plan", [])
    plan = held if isinstance(held, list) else [held]
    yield {
        "type": "STATE_SNAPSHOT",
        "snapshot": {**state, "city": city, "days": days, "plan": plan},
    }
    activity = new_id("activity")
    yield progress(activity, turn.pick("Planning the trip", "正在规划行程"), days)
    for day in range(days):
        yield Pause(0.5)
        if day >= len(plan):
            outing = turn.pick(*OUTINGS[day])
            yield {
                "type": "STATE_DELTA",
                "delta": [{"op": "add", "path": "/plan/-", "value": outing}],
            }
        yield advance(activity, day + 1)
    kept = min(len(plan), days)
    note = turn.pick(f" I kept {kept} of the days as they were.", f"其中 {kept} 天保持原样。")
    note *= bool(kept)
    yield from turn.say(
        f"The {days}-day plan for {literal(city)} is in the shared state.{note} Open it with the"
        " `{}` button above, change `city`, `days` or the plan, and send the same message again.",
        f"{literal(city)}的 {days} 天行程已写入共享状态。{note}"
        "点上方的 `{}` 按钮，修改 `city`、`days` 或行程本身，然后再发一次同样的消息。",
    )


SCENE = Scene(play, ("Plan a trip with me", "和我一起规划旅行"))
