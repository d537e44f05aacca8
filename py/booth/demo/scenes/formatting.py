"""Markdown as models write it, which is more than CommonMark."""

from booth.demo.scenes.turn import Scene, Script, Turn

ANSWER = r"""<think>{0}</think>

> [!TIP]
> {1}

| {2} | {3} |
|---|---|
| {4} | `a | b`, $|x|$ |
| {5} | 1<br>2 |
| {6} | H<sub>2</sub>O, <kbd>Ctrl</kbd> |

{7}[^1]

```math
\frac{{\cancel{{3}} \cdot 5}}{{\cancel{{3}} \cdot 7}} = \frac{{5}}{{7}}
```

مرحبًا، هذه الفقرة تُقرأ من اليمين إلى اليسار.

[^1]: {8}"""
ENGLISH = (
    "Many models put their reasoning in a tag, like this.",
    "Models write more than plain Markdown, and the page draws what they mean.",
    "Written",
    "Shown",
    "Pipes in code and math",
    "A line break in a cell",
    "A few HTML tags",
    "A `math` fence can cancel a factor, and a paragraph can run from right to left.",
    "A footnote stays where it was written.",
)
CHINESE = (
    "许多模型会像这样，把思考过程写在标签里。",
    "模型写的不只是标准 Markdown，页面会按它的本意显示。",
    "写法",
    "效果",
    "代码和公式里的竖线",
    "单元格内换行",
    "少量 HTML 标签",
    "`math` 代码块可以约分，段落也可以从右向左排。",
    "脚注留在原来的位置。",
)


def play(turn: Turn) -> Script:
    return turn.say(ANSWER.format(*ENGLISH), ANSWER.format(*CHINESE))


SCENE = Scene(play, ("Write like a model", "像模型那样写"))
