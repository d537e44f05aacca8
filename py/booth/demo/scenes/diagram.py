"""A Mermaid diagram and a Vega-Lite chart."""

from booth.demo.scenes.turn import Scene, Script, Turn, as_json

FLOW = """```mermaid
flowchart LR
  accTitle: {0}
  ask([{1}]) --> check{{{2}}}
  check -->|{3}| refund[{4}]
  check -->|{5}| person[{6}]
```"""
REFUNDS = (12, 18, 9, 22, 15)


def _chart(title: str, day: str, count: str, days: str) -> str:
    rows = [{"day": name, "count": n} for name, n in zip(days.split(), REFUNDS, strict=True)]
    encoding = {
        "x": {"field": "day", "title": day, "sort": None, "axis": {"labelAngle": 0}},
        "y": {"field": "count", "title": count, "type": "quantitative"},
    }
    spec = {"title": title, "data": {"values": rows}, "mark": "bar", "encoding": encoding}
    return f"```vega-lite\n{as_json(spec)}\n```"


def play(turn: Turn) -> Script:
    english = "How a refund is decided|Request|In time?|yes|Refund|no|Ask a person"
    chinese = "退款如何决定|申请|未超期？|是|退款|否|转人工"
    return turn.say(
        f"A `mermaid` fence becomes a diagram:\n\n{FLOW.format(*english.split('|'))}\n\n"
        "A `vega-lite` fence becomes a chart. These numbers are made up.\n\n"
        + _chart("Refunds this week", "Day", "Refunds", "Mon Tue Wed Thu Fri"),
        f"`mermaid` 代码块会画成示意图：\n\n{FLOW.format(*chinese.split('|'))}\n\n"
        "`vega-lite` 代码块会画成图表。这些数字是虚构的。\n\n"
        + _chart("本周退款", "日期", "笔数", "周一 周二 周三 周四 周五"),
    )


SCENE = Scene(play, ("Draw a diagram and a chart", "画一张示意图和一张图表"))
