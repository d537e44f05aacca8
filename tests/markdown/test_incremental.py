"""How much is done again, and when. Work is counted, never timed."""

import re
import sys
from dataclasses import replace
from itertools import count

import pytest

from booth.markdown import Document, render_whole, window
from booth.markup import Box, to_html
from markdown.drawing import BARE, LOADED, settle, visible, whole

# A start, and what is repeated after it.
HUGE = {
    "fence": ("```python\n", "total = add(total, 1)  # more\n"),
    "one line of code": ("```json\n", '{"a": [1, 2]}, '),
    "indented code": ("", "    total = add(total, 1)\n"),
    "list": ("", "- an item with **bold** in it\n"),
    "loose list": ("", "1. an item with some words\n\n"),
    "nested list": ("- a\n", "  - an item with some words\n"),
    "fence in an item": ("1. a\n   ```\n", "   total = add(total, 1)\n"),
    "table": ("| a | b |\n|-|-|\n", "| some words | `more` |\n"),
    "quote": ("", "> a paragraph with some words\n>\n"),
    "quoted paragraph": ("", "> a line with *some* words\n"),
    "paragraph": ("", "Some words, **bold** ones, for $5 or [1]. "),
    "lines": ("", "[00:01]: a line with some words\n"),
    "Chinese": ("", "数据已经保存，**请求**处理完成。"),
    "blocks": ("", "## Title\n\nSome words in a paragraph.\n\n"),
}


class Meter:
    """Counts Python calls, and the characters that the block parser is given."""

    def __init__(self, monkeypatch):
        self.calls = self.parsed = 0
        parse = window.parse_blocks

        def counted(source):
            self.parsed += len(source)
            return parse(source)

        monkeypatch.setattr(window, "parse_blocks", counted)

    def measure(self, action, *arguments):
        self.calls = self.parsed = 0
        sys.setprofile(self._count)
        try:
            action(*arguments)
        finally:
            sys.setprofile(None)
        return self.calls, self.parsed

    def _count(self, frame, event, argument):
        self.calls += event == "call"


def numbered(unit, size, first=0):
    """No two units are alike, so that no cache can hide the work."""
    numbers = range(first, first + size // len(unit))
    return "".join(re.sub("words|total|item|数据|2", f"\\g<0>{n:05}", unit) for n in numbers)


def stream(document, text):
    for at in range(0, len(text), 50):
        document.feed(text[at : at + 50])
        settle(document)


def leaves(nodes):
    for node in nodes:
        yield from leaves(node.children) if isinstance(node, Box) else [node]


@pytest.mark.parametrize("kind", HUGE)
def test_a_delta_costs_no_more_after_100_kb(kind, monkeypatch):
    start, unit = HUGE[kind]
    meter, document = Meter(monkeypatch), Document(BARE)
    stretches = [numbered(unit, 3000, first=number * 1000) for number in range(37)]
    document.feed(start + stretches[0])
    settle(document)
    early = meter.measure(stream, document, stretches[1])
    document.feed("".join(stretches[2:-1]))
    settle(document)
    late = meter.measure(stream, document, stretches[-1])
    assert late[0] < early[0] * 1.3
    assert late[1] < early[1] * 1.3

    before = list(leaves(settle(document)))
    document.finish()
    assert meter.measure(settle, document)[0] < early[0] / 5
    after = list(leaves(settle(document)))
    assert len(after) > 40
    assert all(old is new for old, new in zip(before[:-4], after, strict=False))
    assert settle(document) == render_whole(start + "".join(stretches), BARE)


@pytest.mark.parametrize("kind", ["fence", "list", "table", "Chinese"])
def test_a_burst_is_drawn_in_small_slices(kind, monkeypatch):
    start, unit = HUGE[kind]
    whole(start + unit)  # imports
    meter, document = Meter(monkeypatch), Document(LOADED)
    document.feed(start + numbered(unit, 60_000))
    document.finish()
    slices = []
    while not slices or document.unfinished:
        slices.append(meter.measure(document.render, lambda: True)[0])
    assert max(slices) < sum(slices) / 8


def test_endless_blank_lines_are_not_parsed_again(monkeypatch):
    document = Document(BARE)
    document.feed("- a" + "\n" * 20_000)
    settle(document)
    assert Meter(monkeypatch).measure(stream, document, "\n")[1] < 20


def test_nothing_new_gives_the_same_tuple():
    document = Document(LOADED)
    document.feed("a\n\n- b")
    nodes = settle(document)
    document.refresh()
    assert settle(document) is nodes


def test_text_after_the_end_is_refused():
    document = Document(LOADED)
    document.finish()
    with pytest.raises(ValueError, match="finished"):
        document.feed("a")


def test_a_late_definition_redraws_only_what_needs_it():
    document = Document(LOADED)
    document.feed("*a*\n\n- [b]\n- [c]\n\nd\n\ne\n\n")
    before = list(leaves(settle(document)))
    document.feed("[b]: https://a.example")
    document.finish()
    after = list(leaves(settle(document)))
    assert [old is new for old, new in zip(before, after, strict=True)][:4] == [1, 0, 1, 1]
    assert 'href="https://a.example"' in after[1]


def test_modules_and_consent_that_come_late_redraw_only_what_waited():
    granted, asked = set(), set()

    def check(name):
        asked.add(name)
        return name in granted

    text = "*a*\n\n$x$\n\n```go\nfunc\n```\n\n![b](https://a.example/b)"
    document = Document(replace(LOADED, available=check, may_load_image=check))
    document.feed(text)
    document.finish()
    before = settle(document)
    assert before[1] == '<p><code class="math">x</code></p>'
    assert asked == {
        "booth.markdown.math",
        "booth.markdown.highlight",
        "pygments.lexers.go",
        "https://a.example/b",
    }
    granted |= asked
    document.refresh()
    after = settle(document)
    assert after[0] is before[0]
    assert all(part in to_html(after) for part in ("<math", '<span class="k">func', "<img"))


def test_text_comes_before_highlighting_and_math():
    document = Document(LOADED)
    document.feed("```py\nif a: pass\n```\n\n$x$\n\nend")
    document.finish()
    html = to_html(document.render(lambda: True))
    assert visible(html) == "pyif a: passxend"
    assert 'class="k"' not in html and "<math" not in html
    assert document.unfinished


def test_an_open_fence_is_highlighted_as_its_lines_end():
    document = Document(LOADED)
    stream(document, "```py\n" + "pass\n" * 40 + "pa")
    assert to_html(settle(document)).count('<span class="k">pass</span>') == 40


def test_a_lexer_that_drags_is_given_up_and_the_code_stays(monkeypatch):
    monkeypatch.setattr("booth.markdown.highlight.monotonic", count(step=0.4).__next__)
    html = whole("```py\n" + "pass\n" * 160)
    assert (html.count('class="k"'), html.count("pass")) == (3 * 16, 160)


def test_highlighting_stops_after_100_kb():
    html = whole("```diff\n" + f"+{'a' * 98}\n" * 1500)
    assert 990 <= html.count('class="gi"') <= 1000


@pytest.mark.parametrize(
    "unit",
    [
        *["*", "*x ", "*x _", "**x*", "[", "[x", "![x", "[x](", "[x](<", "[x][", "]", "`x``", "<x"],
        *[">", "> ", "- ", "1. ", "> - ", "$x ", "\\(x", "\\[x", "$$x\n", "|x", "&x", "~~x ", "\\"],
        *["<details>\n</details>\n", "<sub>", "[^1]", "x@", "$ ", "\\begin{cases}", "[1]"],
        *["[x]: a\n", "http://x", " ", "\n", "x\n=", '[x](a "'],
    ],
)
def test_pathological_text_is_drawn_with_bounded_work_and_depth(unit, monkeypatch):
    text = unit * (6000 // len(unit)) + " end"
    document = Document(BARE)
    document.feed(text)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(300)
    try:
        calls, _ = Meter(monkeypatch).measure(settle, document)
        document.finish()
        shown = visible(to_html(settle(document)))
    finally:
        sys.setrecursionlimit(limit)
    assert calls < 200 * len(text)
    assert shown.endswith("end")
    assert shown.count("x") == text.count("x") or unit.startswith("[x]:")
