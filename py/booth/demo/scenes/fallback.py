"""What the scripted agent says to a message that no scene is for."""

from booth.demo.scenes.turn import (
    Script,
    Turn,
    literal,
)
from booth.wire.messages import MediaPart


def introduction(turn: Turn) -> Script:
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


def attachments(turn: Turn) -> Script:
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
