"""A question that the page shows as a form."""

from booth.demo.scenes.turn import (
    PREFIX,
    Scene,
    Script,
    Turn,
    literal,
    new_id,
)
from booth.wire.messages import Resume


def play(turn: Turn) -> Script:
    yield from turn.say("I need a few details first.", "我需要先了解几项信息。")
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


def resume(turn: Turn, answers: list[Resume]) -> Script:
    text = _booking(turn, answers[0])
    return turn.say(text, text, seconds=0.6)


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


SCENE = Scene(play, ("Book a table for me", "帮我订个餐位"), resumes={"form": resume})
