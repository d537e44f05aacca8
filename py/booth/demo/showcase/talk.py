"""Scenarios that are only words."""

from booth.demo.showcase.turn import Events, Turn, literal
from booth.wire.messages import MediaPart

CODE = """```python
def fibonacci(count: int) -> list[int]:
    numbers = [0, 1]
    while len(numbers) < count:
        numbers.append(numbers[-2] + numbers[-1])
    return numbers[:count]
```"""
FORMULA = r"$$F_n = \frac{\varphi^n - (1-\varphi)^n}{\sqrt{5}}$$"
LOGO = "https://www.python.org/static/img/python-logo.png"


def generic(turn: Turn) -> Events:
    return turn.say(
        "I am Booth's **scripted** agent — no model is reading this, so I can only play what was"
        " written for me. Each suggested prompt in a new conversation shows one thing that the page"
        " can do.\n\nTo talk to a real agent, start the server with `--agent URL` or"
        " `--model NAME`. 👋",
        "我是 Booth 的**脚本**智能体，背后没有模型，只能演示事先写好的内容。"
        "新对话里的每条推荐提问，都会展示页面的一项能力。\n\n"
        "想和真正的智能体对话，请在启动服务时加上 `--agent URL` 或 `--model NAME`。👋",
        seconds=2,
    )


def markdown_tour(turn: Turn) -> Events:
    return turn.say(
        f"""## A short tour

Text can be **bold**, *italic*, ~~withdrawn~~ or `code`, and can [link](https://commonmark.org).

| Plan | Seats | Price a month |
|:--|--:|--:|
| Solo | 1 | $5 |
| Team | 10 | $40 |

- [x] Draw each block as it arrives
- [x] Keep prices, from $5 to $40, apart from math
- [ ] Copy the code below

{CODE}

With $\\varphi = (1+\\sqrt{{5}})/2$, the same numbers need no loop:

{FORMULA}

> An image from another site waits for your click, since loading it tells that site you are here.

![The Python logo]({LOGO})""",
        f"""## 简短导览

**提示：**文字可以是**“粗体”**、*斜体*、~~删除线~~或 `代码`，也可以是[链接](https://commonmark.org)。

| 套餐 | 席位 | 月费 |
|:--|--:|--:|
| 个人 | 1 | $5 |
| 团队 | 10 | $40 |

- [x] 每一段到达时立即显示
- [x] 从 $5 到 $40 的价格不会被当成公式
- [ ] 复制下面的代码

{CODE}

令 $\\varphi = (1+\\sqrt{{5}})/2$，不用循环也能算出同样的数：

{FORMULA}

> 其他网站的图片要等你点击才加载，因为加载会让对方知道你在这里。

![Python 标志]({LOGO})""",
    )


def attachments(turn: Turn) -> Events:
    listed = "\n".join(f"- {_describe(part)}" for part in turn.attachments)
    return turn.say(
        f"This arrived with your message:\n\n{listed}\n\nI am scripted, so I cannot read it.",
        f"随消息收到了：\n\n{listed}\n\n我只是脚本，读不懂其中的内容。",
        seconds=1,
    )


def _describe(part: MediaPart) -> str:
    source, metadata = part["source"], part.get("metadata")
    name = metadata.get("filename") if isinstance(metadata, dict) else None
    facts = [literal(fact) for fact in (name, source.get("mimeType", part["type"])) if fact]
    if source["type"] == "data":
        size = len(source["value"].rstrip("=")) * 3 // 4
        facts.append(f"{size} B" if size < 1000 else f"{size / 1000:,.0f} kB")
    return " · ".join(facts)
