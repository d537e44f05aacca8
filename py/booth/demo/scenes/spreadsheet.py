"""Questions about a spreadsheet that stays in the browser. The page runs demo/spreadsheet.py."""

import json
import re

from booth.demo.scenes.turn import Scene, Script, Turn, literal, new_call, new_id
from booth.wire.messages import text_of

ACTIVITY = "spreadsheet"
PROMPT = "Ask a spreadsheet", "向表格提问"
NAME = r'"(?:[^"]|"")+"'


def _table(turn: Turn) -> tuple[str, list[tuple[str, str]]] | None:
    """The name and the columns of the last one that the page has described."""
    told = "\n".join(each["value"] for each in turn.run.get("context", []))
    if not (found := re.findall(rf"^Table ({NAME}) \((.*)\), \d+ rows$", told, re.MULTILINE)):
        return None
    name, columns = found[-1]
    return name, re.findall(rf"({NAME}) (\w+)", columns)


def play(turn: Turn) -> Script:
    last = turn.run["messages"][-1]
    if last["role"] == "tool":
        yield from _comment(turn, text_of(last["content"]))
    elif (table := _table(turn)) and turn.text not in PROMPT:
        is_sql = re.match(r"\s*(select|with)\b", turn.text, re.IGNORECASE)
        sql, show = (turn.text, "table") if is_sql else _totals(*table)
        yield from turn.call(new_call("query", sql=sql, show=show))
    else:
        yield from _invite(turn)


def _invite(turn: Turn) -> Script:
    yield from turn.say(
        "Your spreadsheet stays in this browser. I see its columns and send SQL, which runs there."
        " I get up to 50 rows of each result, and you see every one.",
        "你的表格只留在这个浏览器里。我只看到列名，并发送在浏览器中运行的 SQL。"
        "每次查询我最多拿到 50 行结果，每一行你都能看到。",
    )
    english = "Drop a CSV or Excel file here, then ask.", "Use a sample", "What sells best?"
    chinese = "把 CSV 或 Excel 文件拖到这里，然后提问。", "使用示例", "什么卖得最好？"
    words = zip(("text", "button", "question"), turn.pick(english, chinese), strict=True)
    yield {
        "type": "ACTIVITY_SNAPSHOT",
        "messageId": new_id("invitation"),
        "activityType": ACTIVITY,
        "content": dict(words),
    }


def _totals(table: str, columns: list[tuple[str, str]]) -> tuple[str, str]:
    label = next((name for name, kind in columns if kind == "TEXT"), columns[0][0])
    numbers = [name for name, kind in columns if kind in ("INTEGER", "REAL")]
    total = f"SUM({numbers[-1]})" if numbers else "COUNT(*)"
    return (
        f"SELECT {label}, {total} AS total FROM {table} GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
        "bar",
    )


def _comment(turn: Turn, result: str) -> Script:
    try:
        first = literal(", ".join(map(str, json.loads(result)["rows"][0])))
    except ValueError, LookupError, TypeError:
        yield from turn.say("That query gave no rows.", "这条查询没有返回任何行。")
    else:
        yield from turn.say(
            f"The first row is **{first}**. I am only a script, so I answer any question with a"
            " total for each label. Type a `SELECT` of your own, and I will run that.",
            f"第一行是 **{first}** 。我只是一段脚本，所以无论问什么都按类别求和。"
            "你也可以自己输入一条 `SELECT`，我会照样运行。",
        )


SCENE = Scene(play, PROMPT, follows=lambda turn: bool(_table(turn)))
