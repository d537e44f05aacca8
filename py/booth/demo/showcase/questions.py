"""Scenarios that stop to ask, and what follows from the answer.

Nothing real is at stake, so nothing is kept on the server: an approval's id carries its deadline,
and the answer may reach any process.
"""

import json
import re
import time
from datetime import UTC, datetime

from booth.demo.showcase.turn import Events, Turn, as_json, literal, new_call, new_id, result
from booth.wire.messages import Resume, RunInput, ToolCall

PREFIX = "showcase:"
APPROVAL_ID = re.compile(PREFIX + r"approval:(?P<call>[\w-]+):(?P<deadline>[0-9]{1,12})")
APPROVAL_SECONDS = 300
APPROVAL_SCHEMA = {
    "type": "object",
    "properties": {
        "approved": {"type": "boolean"},
        "editedArgs": {"type": "object"},
        "reason": {"type": "string"},
    },
    "required": ["approved"],
}


def answers_in(run: RunInput) -> list[Resume]:
    return [answer for answer in run.get("resume", []) if answer["interruptId"].startswith(PREFIX)]


async def approvals(turn: Turn) -> Events:
    async for event in turn.say(
        "I would like to do two things, and need your word on each. Both are only pretended.",
        "我想做两件事，每件都需要你同意。两件事都只是模拟。",
    ):
        yield event
    email = new_call(
        "send_email", to="team@example.com", subject=turn.pick("Weekly report", "周报")
    )
    deletion = new_call("delete_file", path="drafts/old-report.md")
    async for event in turn.call(email, deletion):
        yield event
    deadline = int(time.time()) + APPROVAL_SECONDS
    for call, question in (
        (email, turn.pick("Send this email?", "要发送这封邮件吗？")),
        (deletion, turn.pick("Delete this file?", "要删除这个文件吗？")),
    ):
        turn.interrupts.append(
            {
                "id": f"{PREFIX}approval:{call.id}:{deadline}",
                "reason": "tool_call",
                "message": question,
                "toolCallId": call.id,
                "responseSchema": APPROVAL_SCHEMA,
                "expiresAt": datetime.fromtimestamp(deadline, UTC).isoformat(),
            }
        )


async def form(turn: Turn) -> Events:
    async for event in turn.say("I need a few details first.", "我需要先了解几项信息。"):
        yield event
    fields = {
        "name": {"type": "string", "title": turn.pick("Name", "姓名"), "minLength": 1},
        "guests": {
            "type": "integer",
            "title": turn.pick("Guests", "人数"),
            "minimum": 1,
            "maximum": 12,
            "default": 2,
        },
        "time": {
            "type": "string",
            "title": turn.pick("Time", "时间"),
            "enum": ["18:00", "19:00", "20:00"],
        },
        "outside": {"type": "boolean", "title": turn.pick("Sit outside", "坐在户外")},
    }
    turn.interrupts.append(
        {
            "id": PREFIX + new_id("form"),
            "reason": "input_required",
            "message": turn.pick("Who is coming, and when?", "请问哪位用餐，几点到？"),
            "responseSchema": {
                "type": "object",
                "properties": fields,
                "required": ["name", "guests", "time"],
            },
        }
    )


async def resume(turn: Turn) -> Events:
    messages = turn.run["messages"]
    answered = {message["toolCallId"] for message in messages if message["role"] == "tool"}
    open_calls = {
        call["id"]: call
        for message in messages
        if message["role"] == "assistant"
        for call in message.get("toolCalls", [])
        if call["id"] not in answered
    }
    lines = []
    for answer in answers_in(turn.run):
        approval = APPROVAL_ID.fullmatch(answer["interruptId"])
        if not approval:
            lines.append(_booking(turn, answer))
        elif call := open_calls.pop(approval["call"], None):
            outcome, line = _decide(turn, call, answer, int(approval["deadline"]))
            event = result(call["id"], as_json(outcome))
            if "denied" in outcome:
                event["metadata"] = {"denied": True}
            yield event
            lines.append(f"- **{literal(call['function']['name'])}**{line}")
    report = "\n".join(lines)
    async for said in turn.say(report or "Nothing was done.", report or "没有执行任何操作。", 0.6):
        yield said


def _decide(
    turn: Turn, call: ToolCall, answer: Resume, deadline: int
) -> tuple[dict[str, object], str]:
    """The call's result, and the words for it. Only a plain, timely yes is consent."""
    payload = answer.get("payload")
    given = payload if isinstance(payload, dict) else {}
    arguments = given.get("editedArgs", _arguments(call))
    if time.time() > deadline:
        reason = turn.pick("The time to answer ran out.", "已超过答复时限。")
    elif answer["status"] == "cancelled":
        reason = turn.pick("The question was cancelled.", "询问已取消。")
    elif given.get("approved") is not True:
        reason = given.get("reason") or turn.pick("You did not allow it.", "你没有同意。")
    elif not isinstance(arguments, dict):
        reason = turn.pick("Its arguments are not a JSON object.", "参数不是 JSON 对象。")
    else:
        shown = literal(as_json(arguments))
        line = turn.pick(f" ran, in pretence, with {shown}", f" 已模拟执行，参数为 {shown}")
        return {"pretended": True, "arguments": arguments}, line
    line = turn.pick(f" did not run: {literal(reason)}", f" 未执行：{literal(reason)}")
    return {"denied": True, "reason": reason}, line


def _arguments(call: ToolCall) -> object:
    try:
        return json.loads(call["function"]["arguments"])
    except ValueError:
        return None


def _booking(turn: Turn, answer: Resume) -> str:
    match answer["status"], answer.get("payload"):
        case "resolved", {"name": str(name), "guests": int(guests), "time": str(hour), **rest}:
            name, hour, outside = literal(name), literal(hour), rest.get("outside") is True
            return turn.pick(
                f"A pretend table for **{guests}** at **{hour}**,"
                f" {'outside' if outside else 'inside'}, in the name of {name}.",
                f"已为{name}模拟预订：**{hour}**，**{guests}** 位，"
                f"{'户外' if outside else '室内'}。",
            )
        case "resolved", _:
            return turn.pick(
                "Nothing was booked: I need a name, a number of guests and a time.",
                "没有预订：还需要姓名、人数和时间。",
            )
    return turn.pick("Nothing was booked.", "没有预订。")
