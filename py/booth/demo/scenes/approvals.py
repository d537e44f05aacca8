"""Two calls that wait for approval.

Nothing real is at stake, so nothing is kept on the server: an approval's id carries its deadline,
and the answer may reach any process.
"""

import json
import re
import time
from datetime import UTC, datetime

from booth.demo.scenes.turn import (
    PREFIX,
    Scene,
    Script,
    Turn,
    as_json,
    literal,
    new_call,
    result,
)
from booth.wire.messages import Resume, ToolCall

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


def play(turn: Turn) -> Script:
    yield from turn.say(
        "I would like to do two things, and each needs your approval. Both are simulated.",
        "我想做两件事，每件都需要你同意。两件事都只是模拟。",
    )
    email = new_call(
        "send_email", to="team@example.com", subject=turn.pick("Weekly report", "周报")
    )
    deletion = new_call("delete_file", path="drafts/old-report.md")
    yield from turn.call(email, deletion)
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


def resume(turn: Turn, answers: list[Resume]) -> Script:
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
    for answer in answers:
        approval = APPROVAL_ID.fullmatch(answer["interruptId"])
        if approval and (call := open_calls.pop(approval["call"], None)):
            outcome, line = _decide(turn, call, answer, int(approval["deadline"]))
            event = result(call["id"], as_json(outcome))
            if "denied" in outcome:
                event["metadata"] = {"denied": True}
            yield event
            lines.append(f"- **{literal(call['function']['name'])}**{line}")
    report = "\n".join(lines)
    yield from turn.say(report or "Nothing was done.", report or "没有执行任何操作。", 0.6)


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
        line = turn.pick(f" ran (simulated) with {shown}", f" 已模拟执行，参数为 {shown}")
        return {"pretended": True, "arguments": arguments}, line
    line = turn.pick(f" did not run: {literal(reason)}", f" 未执行：{literal(reason)}")
    return {"denied": True, "reason": reason}, line


def _arguments(call: ToolCall) -> object:
    try:
        return json.loads(call["function"]["arguments"])
    except ValueError:
        return None


SCENE = Scene(play, ("Ask before you act", "行动之前先问我"), resumes={"approval": resume})
