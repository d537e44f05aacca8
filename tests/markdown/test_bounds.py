"""A small text never makes a huge page, and no limit loses any of it."""

import random

import pytest

from booth.markdown import render_whole
from markdown.drawing import LOADED, cut_at_random, so_far, visible, whole

ADDRESS = "https://a.example/" + "p" * 5000
PICTURE = "data:image/png;base64," + "A" * 30_000


def table(columns, rows):
    return "|x" * columns + "|\n" + "|-" * columns + "|\n" + "x\n" * rows + "\n"


AMPLIFIERS = {
    "a wide table of short rows": table(900, 3000),
    "many such tables": table(90, 90) * 20,
    "a long definition, used often": f"[x]: {ADDRESS}\n\n" + "[x] " * 2000,
    "one that comes last": "- [x]\n" * 1000 + f"\n[x]: {ADDRESS}",
    "a long title": f"[x]: /u '{'t' * 5000}'\n\n" + "[x]\n\n" * 1000,
    "an embedded image, used often": f"[x]: {PICTURE}\n\n" + "![x] " * 1000,
    "uses that cannot be frozen": f"[x]: {ADDRESS}\n\n[b]: <\n" + "- [x]\n" * 1000,
    "images that fall back on their link": f"[r]: {ADDRESS}\n\n[{'![](b)' * 150}][r]",
    "nested quotes": (">" * 40 + "x\n\n") * 50,
}


@pytest.mark.parametrize("kind", AMPLIFIERS)
def test_the_page_grows_in_step_with_the_text(kind):
    text = AMPLIFIERS[kind]
    written = text.replace("[x]:", "").replace("example", "").count("x")
    for html in (whole(text), so_far(text)):
        assert len(html) < 30 * len(text)
        assert html.count("<td") + html.count("<th") <= len(text)
    html = whole(text).replace("example", "")
    assert visible(html).count("x") + html.count('alt="x"') == written
    assert cut_at_random(text, random.Random(0)) == render_whole(text, LOADED)


def test_columns_past_the_limit_join_the_last_cell():
    html = whole(table(102, 1))
    assert html.count("<th>") == 100
    assert "<th>x | x | x</th></tr>" in html
    assert '<tr><td>x</td><td colspan="99"></td></tr>' in html


def test_a_long_definition_is_linked_at_first_and_a_short_one_always():
    assert whole(f"[x]: {ADDRESS}\n\n" + "[x]\n\n" * 9).count("<a ") == 4
    assert whole("[x]: https://a.example\n\n" + "[x] " * 2000).count("<a ") == 2000
    assert PICTURE in whole(f"![x]\n\n[x]: {PICTURE}")


@pytest.mark.parametrize(
    "source",
    [
        "".join(f"\\def{n}{{{f'{n + 1} ' * 9}}}" for n in range(1, 9)) + "1",
        "\\sideset{_a}{_b}{" * 22 + "x" + "}" * 22,
        "\\matrix{" + "&" * 3000 + "x\\\\" * 190 + "}",
    ],
    ids=["macros named by digits", "sideset", "a wide matrix"],
)
def test_a_formula_that_would_multiply_shows_its_source(source):
    assert visible(whole(f"$$\n{source}\n$$")) == source.replace("&", "&amp;")
