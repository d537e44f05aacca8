"""A tour of the Markdown that the page draws."""

from booth.demo.scenes.turn import Scene, Script, Turn

CODE = """```python
def fibonacci(count: int) -> list[int]:
    numbers = [0, 1]
    while len(numbers) < count:
        numbers.append(numbers[-2] + numbers[-1])
    return numbers[:count]
```"""
FORMULA = r"$$F_n = \frac{\varphi^n - (1-\varphi)^n}{\sqrt{5}}$$"
LOGO = "https://www.python.org/static/img/python-logo.png"


def play(turn: Turn) -> Script:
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


SCENE = Scene(play, ("Show me some Markdown", "展示一下 Markdown"))
