"""What the `sources` and `followUps` events of one turn say."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import mdurl

from booth.chat.items import Signal
from booth.markdown.links import normalize

MAX_SOURCES, MAX_PROMPTS = 200, 6
MAX_TITLE, MAX_SNIPPET, MAX_URL = 200, 600, 2000  # characters


class Source(NamedTuple):
    title: str
    url: str
    host: str
    snippet: str


def sources_in(signals: Sequence[Signal], part: slice = slice(None)) -> list[Source]:
    """One that cannot be read still takes its number, so that later citations stay right."""
    listed = [each for value in _lists(signals, "sources") for each in value[:MAX_SOURCES]]
    return [*map(_source, listed[:MAX_SOURCES][part])]


def prompts_in(signals: Sequence[Signal]) -> list[str]:
    latest = (_lists(signals, "followUps") or [[]])[-1]
    return [each for each in latest if isinstance(each, str) and each.strip()][:MAX_PROMPTS]


def _lists(signals: Sequence[Signal], name: str) -> list[list[object]]:
    return [each.value for each in signals if each.name == name and isinstance(each.value, list)]


def _source(given: object) -> Source:
    fields = given if isinstance(given, dict) else {"url": given}
    title, address, snippet = (_text(fields.get(name)) for name in ("title", "url", "snippet"))
    is_web = re.match(r"https?://", address, re.IGNORECASE) and len(address) <= MAX_URL
    url = normalize(address) if is_web else ""
    host = mdurl.parse(url).hostname or ""
    return Source(_cut(title or address, MAX_TITLE), url, host, _cut(snippet, MAX_SNIPPET))


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "…"
