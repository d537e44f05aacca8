"""A run that lasts long enough to reload the page in."""

from booth.demo.scenes.turn import Scene, Script, Turn, advance, new_id, progress

PARTS = 15


def play(turn: Turn) -> Script:
    activity = new_id("activity")
    yield progress(activity, turn.pick("Counting slowly", "正在慢慢计数"), PARTS)
    message = new_id("message")
    yield {"type": "TEXT_MESSAGE_START", "messageId": message, "role": "assistant"}
    opening = turn.pick(
        "This takes about 30 seconds. **Reload the page**, or close it and come back: nothing is"
        " lost or said twice. Or press **Stop**.\n\n",
        "这大约需要 30 秒。试试**刷新页面**，或者关掉再回来：内容不会丢失，也不会重复。"
        "也可以按**停止**。\n\n",
    )
    lines = [
        turn.pick(f"{n}. Part {n} of {PARTS} is done.\n", f"{n}. 第 {n} 部分已完成。\n")
        for n in range(1, PARTS + 1)
    ]
    for done, line in enumerate([opening, *lines]):
        yield from turn.write(message, line, seconds=1.85)
        yield advance(activity, done)
    yield from turn.write(message, turn.pick("\nAll done.", "\n全部完成。"))
    yield {"type": "TEXT_MESSAGE_END", "messageId": message}


SCENE = Scene(play, ("Run a long task", "运行一个长任务"))
