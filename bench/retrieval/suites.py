"""The documents and labelled questions of the retrieval evaluation."""

import json
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from booth.demo.knowledge.base import SAMPLES

HERE = Path(__file__).parent
PARTS = ("tuning", "held-out")


class Question(NamedTuple):
    text: str
    answer: str | None  # words that the right passage has; None if it should be refused
    title: str | None = None  # the document that they must come from


class Suite(NamedTuple):
    documents: dict[str, str]
    questions: list[Question]


def faqs(part: str) -> Iterator[Suite]:
    """Each file of questions goes with the FAQ of its name. `shop` is the desk's own sample."""
    for path in sorted((HERE / part).glob("*.toml")):
        name = path.name.partition(".")[0]
        files = SAMPLES.iterdir() if name == "shop" else [HERE / f"faqs/{name}.md"]
        yield Suite(
            {file.name: file.read_text("utf-8") for file in sorted(files)},
            [
                Question(text, None if label == "refuse" else label)
                for label, texts in tomllib.loads(path.read_text("utf-8")).items()
                for text in texts
            ],
        )


def xquad(part: str, file: Path) -> Suite:
    """Every third article is left out: for each part, a different third.

    The held-out part asks only about the articles whose role has changed. So each of its questions
    must be answered where tuning had it refused, or the other way round.
    """
    suite, absent = Suite({}, []), 2 if part == "tuning" else 0
    for number, article in enumerate(json.loads(file.read_bytes())):
        title, is_absent = f"{article['title']}.txt", number % 3 == absent
        if not is_absent:
            suite.documents[title] = "\n\n".join(each["text"] for each in article["paragraphs"])
        if part == "tuning" or number % 3 != 1:
            suite.questions.extend(
                Question(each["question"], None if is_absent else each["answer"], title)
                for paragraph in article["paragraphs"]
                for each in paragraph["questions"]
            )
    return suite
