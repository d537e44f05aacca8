"""A document that the agent and the person write together."""

from booth.canvas.document import text_in, with_text
from booth.demo.scenes.turn import Pause, Scene, Script, Turn, as_json, new_id, result

PROMPT = ("Write a note with me", "和我一起写一份通知")
RULE = {"state_key": "document", "tool": "write_document", "tool_argument": "text"}
SECTIONS = [
    (
        "# We are moving\n\nFrom Monday, the shop is at **12 Harbour Street**. It has twice the"
        " room, and a ramp at the door.\n\n- The opening hours stay the same.\n"
        "- Orders that you have placed will be waiting there.\n",
        "# 搬迁通知\n\n从周一起，本店迁至**海港街 12 号**。新店面积大了一倍，门口有坡道。\n\n"
        "- 营业时间不变。\n- 已下的订单请到新店领取。\n",
    ),
    (
        "## Getting there\n\nBus 4 stops outside, and there is parking behind the building.\n",
        "## 交通\n\n4 路公交车就停在门口，楼后可以停车。\n",
    ),
    (
        "## Opening day\n\nCome by on Monday for tea and cake.\n",
        "## 开业当天\n\n欢迎周一来店里喝茶、吃蛋糕。\n",
    ),
]


def play(turn: Turn) -> Script:
    state = turn.run.get("state")
    held, sections = text_in(state, "document"), [turn.pick(*each) for each in SECTIONS]
    asked = sum(question == turn.text for question in turn.questions) if held else 1
    if asked > len(sections):
        yield from turn.say("I have nothing more to add.", "我没有要补充的了。")
        return
    text = f"{held.rstrip()}\n\n{sections[asked - 1]}".lstrip()
    yield {"type": "CUSTOM", "name": "PredictState", "value": [RULE]}
    call, arguments = new_id("call"), as_json({"text": text})
    yield {"type": "TOOL_CALL_START", "toolCallId": call, "toolCallName": RULE["tool"]}
    size = max(4, len(arguments) // 60)
    for at in range(0, len(arguments), size):
        yield {"type": "TOOL_CALL_ARGS", "toolCallId": call, "delta": arguments[at : at + size]}
        yield Pause(0.03)
    yield {"type": "TOOL_CALL_END", "toolCallId": call}
    yield {"type": "STATE_SNAPSHOT", "snapshot": with_text(state, "document", text)}
    yield result(call, turn.pick("Saved.", "已保存。"))
    yield from turn.say(
        "The note is on the canvas. Edit it, and ask again: I will add to your version.",
        "通知已经写在画布上。你可以修改它，然后再问一次：我会在你的版本上补充。",
    )
    if asked < len(sections):
        yield {"type": "CUSTOM", "name": "followUps", "value": [turn.pick(*PROMPT)]}


SCENE = Scene(play, PROMPT)
