"""An answer with citations, and prompts to go on with."""

from booth.demo.scenes import canvas, diagram
from booth.demo.scenes.turn import Scene, Script, Turn

SOURCES = [
    (
        "Pyodide",
        "https://pyodide.org/",
        ("CPython, compiled to WebAssembly.", "编译为 WebAssembly 的 CPython。"),
    ),
    (
        "PyScript",
        "https://pyscript.net/",
        ("Starts Python from a web page.", "在网页里启动 Python。"),
    ),
    (
        "AG-UI",
        "https://docs.ag-ui.com/",
        ("The events that an agent sends to its front end.", "智能体发给前端的各种事件。"),
    ),
]


def play(turn: Turn) -> Script:
    sources = [
        {"title": title, "url": url, "snippet": turn.pick(*about)} for title, url, about in SOURCES
    ]
    yield {"type": "CUSTOM", "name": "sources", "value": sources}
    yield from turn.say(
        "This page is Python that runs in your browser [1, 2]. It talks to the agent through an"
        " open protocol [3]. Press a number to see its source.",
        "这个页面是在你的浏览器里运行的 Python [1, 2]，它通过开放协议与智能体通信 [3]。"
        "点一下编号，就能看到来源。",
    )
    prompts = [turn.pick(*scene.SCENE.prompt) for scene in (diagram, canvas)]
    yield {"type": "CUSTOM", "name": "followUps", "value": prompts}


SCENE = Scene(play, ("Answer with sources", "回答并注明来源"))
