"""The demo's two languages."""

import re
from collections.abc import Sequence
from typing import Literal

type Language = Literal["en", "zh"]

_CHINESE = "[\u3400-\u9fff]"


def language_of(text: str) -> Language:
    return "zh" if re.search(_CHINESE, text) else "en"


def language_of_conversation(messages: Sequence[str]) -> Language:
    """That of the last message with words: an order number, or a file alone, has none."""
    worded = (text for text in reversed(messages) if re.search(f"{_CHINESE}|[a-zA-Z]{{2}}", text))
    return language_of(next(worded, ""))


def say[T](language: Language, english: T, chinese: T) -> T:
    return chinese if language == "zh" else english


def shorten(text: str, length: int) -> str:
    line = " ".join(text.strip()[: length * 4].split())
    return line if len(line) <= length else line[: length - 1] + "…"
