"""Link definitions and footnotes, and the limit on how often a long definition is copied."""

import re
from collections import Counter

from markdown_it.common.utils import normalizeReference

from booth.markdown.deferred import DeferredWork

SHORT = 200  # characters of address and title that may be copied any number of times
MAX_COPIED = 20_000  # characters of one longer definition, after its first use

_LABEL = re.compile(r"\[((?:\\.|[^\[\]\\])++)\]", re.S)


class References:
    def __init__(self, work: DeferredWork) -> None:
        self.uses = Counter[str]()  # of each label, before the place that is being drawn
        self._work = work
        self._definitions: dict[str, dict[str, str]] = {}
        self._footnotes: set[str] = set()
        self._mentions = Counter[str]()

    def define(self, label: str, url: str, title: str) -> None:
        if label not in self._definitions:
            self._definitions[label] = {"href": url, "title": title}
            self._work.resolve(("definition", label))

    def get(self, label: str, default: None, /) -> dict[str, str] | None:
        """markdown-it looks link definitions up here."""
        if label not in self._definitions:
            self._work.needs.add(("definition", label))
        return self._definitions.get(label)

    def define_footnote(self, label: str) -> None:
        self._footnotes.add(label.lower())
        self._work.resolve(("footnote", label.lower()))

    def has_footnote(self, label: str) -> bool:
        if label.lower() not in self._footnotes:
            self._work.needs.add(("footnote", label.lower()))
        return label.lower() in self._footnotes

    def count(self, text: str) -> dict[str, int]:
        """Counts the labels in settled text. Returns how often each was mentioned before it.

        Mentions are counted, and not links, since the order in which links are drawn depends on
        when their definitions arrive.
        """
        if "[" not in text:
            return {}
        labels = list(map(_key, _LABEL.findall(text)))
        before = {label: self._mentions[label] for label in labels}
        self._mentions.update(labels)
        return before

    def use(self, label: str) -> bool:
        """Whether the definition may be copied once more."""
        size = sum(map(len, self._definitions[label].values()))
        if size <= SHORT:
            return True
        self.uses[key := _key(label)] += 1
        return (self.uses[key] - 1) * size <= MAX_COPIED


def _key(label: str) -> str:
    """Without pipes, backslashes and spaces, which a table may change before the label is read."""
    return re.sub(r"[\\|\s]", "", normalizeReference(label))
