"""How often the knowledge base, with no language model, cites the right passage or rightly refuses.

python bench/retrieval/run.py PART [--xquad FOLDER] [--embeddings NAME] [--misses]
"""

import argparse
import asyncio
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import closing
from pathlib import Path

from suites import PARTS, Question, Suite, faqs, xquad

from booth.demo.desk.assistant import Assistant
from booth.demo.knowledge.base import Knowledge
from booth.demo.language import language_of
from booth.wire.simple import Citation


async def ask(knowledge: Knowledge, suite: Suite) -> AsyncIterator[tuple[Question, list[Citation]]]:
    for document in await knowledge.documents():
        await knowledge.delete(document["docId"])
    for title, text in suite.documents.items():
        with tempfile.TemporaryFile() as file:
            file.write(text.encode())
            file.seek(0)
            await knowledge.ingest(title, file)
    assistant = Assistant(None, knowledge)
    for question in suite.questions:
        yield question, (await assistant.answer(question.text, 3))["citations"]


def is_right(question: Question, cited: list[Citation]) -> bool:
    if question.answer is None:
        return not cited
    return any(
        question.answer in each["excerpt"] and question.title in (None, each["title"])
        for each in cited
    )


async def measure(knowledge: Knowledge, options: argparse.Namespace) -> None:
    marks: dict[str, dict[str, list[bool]]] = defaultdict(lambda: {"en": [], "zh": []})
    for suite in faqs(options.part):
        async for question, cited in ask(knowledge, suite):
            right, language = is_right(question, cited[:1]), language_of(question.text)
            marks["Customers: right passage or right refusal"][language].append(right)
            kind = "answerable" if question.answer else "unanswerable"
            marks[f"... of the {kind} ones"][language].append(right)
            marks["... given a wrong passage (lower is better)"][language].append(
                bool(cited) and not right
            )
            if options.misses and not right:
                print(question.text, "->", [each["excerpt"][:40] for each in cited[:1]])
    for language in ("en", "zh") if options.xquad else ():
        suite = xquad(options.part, options.xquad / f"{language}.json")
        async for question, cited in ask(knowledge, suite):
            row = "answer in the top three" if question.answer else "absent article refused"
            marks[f"XQuAD: {row}"][language].append(is_right(question, cited))
    print("| | English | Chinese |\n|---|--:|--:|")
    for row, by_language in marks.items():
        cells = (f"{sum(m) / len(m):.1%} ({sum(m)}/{len(m)})" for m in by_language.values())
        print(f"| {row} | {' | '.join(cells)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--xquad", type=Path, metavar="FOLDER", help="holds en.json and zh.json")
    parser.add_argument("--embeddings", metavar="NAME")
    parser.add_argument("--misses", action="store_true", help="list the customers' that went wrong")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as data,
        closing(Knowledge(Path(data), options.embeddings)) as knowledge,
    ):
        asyncio.run(measure(knowledge, options))
