"""Seeded text and data, of the kinds that agents write."""

import json

VOCABULARY = """the a of to and in is that for with as each when then request stream server client
buffer message result value thread cache index query latency memory schema retry token
handler returns parses updates keeps sends before after between quickly safely large"""
WORDS = VOCABULARY.split()
CJK = ["数据已经保存", "请求处理完成", "応答を表示します", "設定を確認してください"]
EMOJI = ["✅", "🚀", "🎉", "⚠️", "👩‍💻"]


def words(rng, low, high):
    return " ".join(rng.choices(WORDS, k=rng.randint(low, high)))


def sentence(rng):
    w = words(rng, 1, 2)
    inline = [
        w,
        w,
        f"**{w}**",
        f"*{w}*",
        f"`{w}`",
        f"[{w}](https://example.com/docs)",
        rng.choice(CJK),
        rng.choice(EMOJI),
    ]
    return f"{words(rng, 3, 7).capitalize()} {rng.choice(inline)} {words(rng, 2, 6)}."


def block(rng, kind, count=None):
    rows = range(1, count + 1 if count else rng.randint(4, 7))
    if kind == "heading":
        return "## " + words(rng, 2, 5).capitalize()
    if kind == "bullets":
        return "\n".join(f"- {sentence(rng)}" for _ in rows)
    if kind == "steps":
        return "\n".join(f"{i}. {sentence(rng)}" for i in rows)
    if kind == "table":
        return "| Name | Count | Note |\n| --- | --- | --- |\n" + "\n".join(
            f"| {words(rng, 1, 2)} | {rng.randrange(999)} | "
            f"{words(rng, 2, 4)} {rng.choice(CJK + EMOJI)} |"
            for _ in rows
        )
    if kind == "code":
        lines = (
            '    {} = {}.get("{}", {})\n    # {}'.format(
                *rng.sample(WORDS[14:], 3), i, words(rng, 3, 6)
            )
            for i in rows
        )
        return "```python\ndef handle(request):\n" + "\n".join(lines) + "\n    return result\n```"
    return " ".join(sentence(rng) for _ in rows)


SECTION = ["heading", "text", "bullets", "text", "code", "text", "table", "steps"]


def markdown(rng, size):
    blocks = []
    while size > 0:
        blocks.append(block(rng, SECTION[len(blocks) % len(SECTION)]))
        size -= len(blocks[-1]) + 2
    return "\n\n".join(blocks)


def turns(rng, count):
    """What follows the first of `count` messages."""
    return [
        {
            "id": f"old-{i}",
            "role": "assistant" if i % 2 else "user",
            "content": f"{sentence(rng)} {sentence(rng)}\n\n{block(rng, rng.choice(SECTION[1:]))}"
            if i % 2
            else words(rng, 5, 20),
        }
        for i in range(1, count)
    ]


def chinese(rng, size):
    """One paragraph, with no space or line break to cut at."""
    clauses = (
        "".join(chr(0x4E00 + 7 * rng.randrange(2500)) for _ in range(19)) + rng.choice("，，。")
        for _ in range(size // 20)
    )
    return "".join(clauses)


def records(rng, size):
    rows = []
    while size > 0:
        rows.append(
            {
                "id": len(rows),
                "title": words(rng, 6, 12),
                "done": False,
                "score": rng.randrange(999),
            }
        )
        size -= len(json.dumps(rows[-1], separators=(",", ":"))) + 1
    return {"rows": rows}
