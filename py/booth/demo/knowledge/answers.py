"""An answer and its citations: quoted from a passage, or written by a model and then checked."""

import re
from collections.abc import Sequence

from booth.demo.knowledge.indexer import split_heading
from booth.demo.knowledge.search import Passage
from booth.demo.language import Language, say
from booth.wire.simple import Answer

# [1] or [1, 2], with the space before it. Not a link's text.
_MARK = re.compile(r" ?[\[【](\d{1,3}(?: ?[,，] ?\d{1,3})*)[\]】](?!\()")


def quote(passages: Sequence[Passage], language: Language) -> str:
    """An answer with no model: the best passage below its heading, word for word."""
    if passages:
        return split_heading(passages[0].text)[1] + say(language, " [1]", "[1]")
    return say(
        language,
        "I don't know: I found no answer to this in the knowledge base.",
        "我不知道：知识库里没有找到这个问题的答案。",
    )


def cited_numbers(text: str) -> list[int]:
    numbers = (int(n) for mark in _MARK.findall(text) for n in re.findall(r"\d+", mark))
    return list(dict.fromkeys(numbers))


def checked(text: str, given: Sequence[Passage], limit: int) -> Answer | None:
    """The model's answer, with its sources numbered from 1. None if it names no source, or one
    that it was not given: then nothing shows that the answer comes from the documents."""
    cited = cited_numbers(text)
    if not cited or not all(1 <= number <= len(given) for number in cited):
        return None
    kept = cited[:limit]

    def renumber(mark: re.Match[str]) -> str:
        return "".join(f" [{kept.index(n) + 1}]" for n in cited_numbers(mark[0]) if n in kept)

    return answer(_MARK.sub(renumber, text), [given[n - 1] for n in kept], degraded=False)


def answer(text: str, sources: Sequence[Passage], *, degraded: bool) -> Answer:
    return {
        "answer": text,
        "citations": [
            {"no": no, "title": each.title, "score": each.score, "excerpt": each.text}
            for no, each in enumerate(sources, 1)
        ],
        "degraded": degraded,
    }


def source_list(text: str, titles: dict[int, str], language: Language) -> str:
    """What to add below a chat answer: the document behind each citation, or that there is none."""
    unknown = say(language, "is not a passage that the search found.", "不是检索到的段落。")
    return "".join(
        f"\n\n[{n}] " + (f"`{titles[n].replace('`', '')}`" if n in titles else unknown)
        for n in cited_numbers(text)
    )
