"""Markdown as models really write it, whole and character by character."""

import re
from dataclasses import replace

import pytest

from booth.markdown import Document
from booth.markup import h, to_html
from markdown.drawing import LINK, LOADED, frames, settle, so_far, visible, whole

ARABIC = "مرحبا بكم في المتجر"


def drawn(text, options=LOADED):
    """The finished message, which must be the same when it comes one character at a time."""
    document = Document(options)
    for character in text:
        document.feed(character)
        settle(document)
    document.finish()
    html = to_html(settle(document))
    assert html == whole(text, options)
    return html


def cells_of(row, head="| a | b |"):
    html = drawn(f"{head}\n|-|-|\n{row}")
    return re.findall(r"<td>(.*?)</td>", html)


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("Line one\nLine two", "Line one<br>\nLine two"),
        ("a<br>\nb<BR/>c<br />d", "a<br>b<br>c<br>d"),
        ("H<sub>2</sub>O, x<sup>*n*</sup>", "H<sub>2</sub>O, x<sup><em>n</em></sup>"),
        ("<kbd>`</kbd>+<kbd>`</kbd>", "<kbd>`</kbd>+<kbd>`</kbd>"),
        ("<sub onclick=a()>b</sub>", "&lt;sub onclick=a()&gt;b&lt;/sub&gt;"),
        ("<b>a</b> <sup>b", "&lt;b&gt;a&lt;/b&gt; &lt;sup&gt;b"),
        ("`<br>`", "<code>&lt;br&gt;</code>"),
        ("<details ontoggle=a()>", "&lt;details ontoggle=a()&gt;"),
        ("<details> is a tag", "&lt;details&gt; is a tag"),
        ("</details>", "&lt;/details&gt;"),
        ("<summary>a</summary>", "&lt;summary&gt;a&lt;/summary&gt;"),
        ("match [^a-z] here", "match [^a-z] here"),
        ("www.example.com.", f'<a href="https://www.example.com"{LINK}>www.example.com</a>.'),
        ("写信给a_b@163.com。", f'写信给<a href="mailto:a_b@163.com"{LINK}>a_b@163.com</a>。'),
        *[
            (text, text)
            for text in ("git@host.com:a/b", "icon@2x.png", "vue@3.4.1", "awww.so.cute")
        ],
    ],
)
def test_a_paragraph(text, html):
    assert drawn(text) == f"<p>{html}</p>"


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| Mail<br>Calendar | c |", ["Mail<br>Calendar", "c"]),
        ("| `a||b` | c |", ["<code>a||b</code>", "c"]),
        ("| `a\\|b` | c\\|d |", ["<code>a|b</code>", "c|d"]),
        ("| ` | ` |", ["`", "`"]),
        ("| $5 | $10 |", ["$5", "$10"]),
        ("|5$|6$|", ["5$", "6$"]),
    ],
)
def test_a_table_row(row, cells):
    assert cells_of(row) == cells


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("$P(A|B)$", "P(A|B)"),
        ("$P(A\\|B)$", "P(A|B)"),
        ("$|x|$", "|x|"),
        ("\\(|x|\\)", "|x|"),
        ("$\\|x\\|$", "‖x‖"),
    ],
)
def test_a_pipe_in_math_ends_no_cell(cell, shown):
    first, second = cells_of(f"| {cell} | c |", head=f"| {cell} | b |")
    assert first.startswith("<math")
    assert (visible(first), second) == (shown, "c")


def test_a_pipe_in_unfinished_code_ends_no_cell():
    assert "<td><code>a||b</code></td><td></td>" in so_far("| a | b |\n|-|-|\n| `a||b")


@pytest.mark.parametrize(
    "text",
    [
        "<details>\n<summary>More</summary>\n\n**Body**\n\n</details>\n\nAfter",
        "<details><summary><b>More</b></summary>\n**Body**\n</details>\nAfter",
        "<details>\n  <summary>More</summary>\n**Body**</details>\n\nAfter",
        "<details><summary>More</summary>**Body**</details>\nAfter",
    ],
)
def test_details(text):
    assert drawn(text) == (
        "<details><summary>More</summary><p><strong>Body</strong></p></details><p>After</p>"
    )


def test_details_that_are_never_closed_hide_nothing():
    text = "<details><summary>More</summary>\n\nThe rest"
    assert so_far(text).startswith("<details><summary>")
    assert drawn(text) == '<details open=""><summary>More</summary><p>The rest</p></details>'


def test_details_nest_only_so_deep():
    html = drawn("<details>\n" * 6 + "a")
    assert (html.count("<details"), html.count("&lt;details&gt;")) == (4, 2)


def test_footnotes():
    assert drawn("Claim[^2][^why].\n[^2]: 统计局报告\n[^why]: *Because*") == (
        '<p>Claim<sup class="footnote-mark">[2]</sup><sup class="footnote-mark">[why]</sup>.</p>'
        '<p class="footnote"><span class="footnote-label">[2]</span> 统计局报告</p>'
        '<p class="footnote"><span class="footnote-label">[why]</span> <em>Because</em></p>'
    )


def test_a_footnotes_indented_paragraphs_are_prose():
    html = drawn("[^1]: One\n\n    *Two* [a]\n\n    <b>\n\nText\n\n    code\n\n[a]: /u")
    note, _, rest = html.partition("<p>Text</p>")
    assert "<em>Two</em> <a " in note and ">&lt;b&gt;</p>" in note and "<pre" not in note
    assert "<pre" in rest
    assert "<pre" in drawn("[^1]: One\n\n    ```\n    x = 1\n    ```")


@pytest.mark.parametrize("kind", ["note", "tip", "important", "warning", "caution"])
def test_an_alert(kind):
    assert drawn(f"> [!{kind.upper()}]\n> Mind", replace(LOADED, alert_labels={kind: "注"})) == (
        f'<div class="alert {kind}" role="note"><p class="alert-title">注</p><p>Mind</p></div>'
    )


@pytest.mark.parametrize(
    ("text", "display"),
    [
        ("```math\nx^2\n```", "block"),
        ("\\begin{equation}\nx^2\n\\end{equation}", "block"),
        ("So:\n\\begin{align*}\nx^2 &= a\n- b\n\\end{align*}", "block"),
        ("So $$\n\\begin{aligned}\nx^2\n\\end{aligned}\n$$", "block"),
        ("So \\begin{equation} x^2 \\end{equation}", "block"),
        ("So $ x^2 + y^2 $ is", "inline"),
    ],
)
def test_other_ways_to_write_math(text, display):
    html = drawn(text)
    assert re.findall(r'<math display="(\w+)"', html) == [display]
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in html
    assert not set(visible(html)) & set("$\\`")


@pytest.mark.parametrize(
    "text",
    ["$ 5 + $ 6 = $ 11", "5 $ and 6 $", "$ export A_B=1 $ ls", "$5 + 2 = $ 7", "a $ b c $ d"],
)
def test_spaced_dollars_that_are_not_math(text):
    assert drawn(text) == f"<p>{text}</p>"


@pytest.mark.parametrize(
    ("source", "part"),
    [
        ("\\cancel{x}", '<mrow class="enclose updiagonalstrike"><mrow><mi>x</mi>'),
        ("\\boxed{42}", '<mrow class="enclose box"><mrow><mn>42</mn>'),
        ("\\begin{aligned} a &= b \\end{aligned}", '<mtd columnalign="right"><mi>a</mi>'),
        ("\\tag{1} x", '<mi>x</mi><mspace width="2em"></mspace><mtext>(1)</mtext>'),
        ("a=1 \\\\ b=2", "<mn>1</mn></mtd></mtr><mtr><mtd><mi>b</mi>"),
        ("\\begin{pmatrix} a \\end{pmatrix}^T", "<mo>)</mo></mrow><mi>T</mi></msup>"),
        ("\\begin{array}{|cc|c|} 1&2&3 \\end{array}", 'class="line-after"><mn>2</mn>'),
        ("\\overline{AB}", '<mrow class="overline">'),
    ],
)
def test_math_keeps_its_marks(source, part):
    assert part in drawn(f"$${source}$$")


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("\\mathbb{RZ1} \\mathbf{AB} \\boldsymbol{\\theta} \\mathcal{LN}", "ℝℤ𝟙𝐀𝐁𝜽ℒ𝒩"),
        ("50% + x", "50%+x"),
        ("\\text{5\\%}", "5%"),
        ("\\big\\{ x \\big\\}", "{x}"),
        ("a \\not= b \\not< c \\not\\in d \\not\\equiv e", "a≠b≮c∉d≢e"),
        ("\\begin{align} a \\label{a} \\\\[2pt] b \\tag{7} \\end{align}", "ab(7)"),
        ("\\begin{cases} a & b \\\\ c & \\end{cases}", "{abc"),
    ],
)
def test_math_keeps_its_symbols(source, shown):
    html = drawn(f"$${source}$$")
    assert "<math" in html
    assert visible(html) == shown


@pytest.mark.parametrize(
    "source",
    [
        *["\\cancelto{0}{x}", "\\begin{tikzcd} a \\end{tikzcd}", "\\mathfoo{x}", "a & b", "x % y"],
        *["\\frac{a}", "\\frac{a}{b", "\\text{a \\alpha}", "\\genfrac(){0pt}{0}{a}{b} + c"],
    ],
)
def test_math_that_would_get_another_meaning_shows_its_source(source):
    assert drawn(f"$${source}$$") == f"<p>{h('code', source, class_='math')}</p>"


@pytest.mark.parametrize(
    ("text", "rtl"),
    [
        (f"{ARABIC}\n\nHello", ["p"]),
        ("Python هي لغة برمجة", ["p"]),
        ("# הפעל `npm run build --watch` 3", ["h1"]),
        ("The word שלום means peace", []),
        ("阿拉伯语的你好是 مرحبا", []),
        (f"- {ARABIC}\n- Hello", ["ul", "li"]),
        (f"> {ARABIC}", ["blockquote", "p"]),
        (f"| {ARABIC} | b |\n|-|-|\n| 1 | 2 |", ["div"]),
        (f"```\n{ARABIC}\n```", []),
    ],
)
def test_each_block_takes_its_own_direction(text, rtl):
    assert re.findall(r'<(\w+)[^>]* dir="rtl"', drawn(text)) == rtl


def test_no_marker_shows_while_streaming():
    text = (
        "> [!WARNING]\n> H<sub>2</sub>O<br>is wet[^1].\n\n"
        "<details>\n<summary>More</summary>\n\nPress <kbd>K</kbd>\n\n</details>\n\n"
        "| a | b |\n|-|-|\n| c<br/>d | e |\n\n[^1]: A note\n"
    )
    before = ""
    for html in frames(text):
        now = "".join(visible(html).split())
        assert not re.search(r"&lt;|&gt;|[!^|/]", now), html
        assert now.startswith(before), html
        before = now
    assert html == whole(text)
