"""However a text is cut, and however often time runs out, it ends as one parse of the whole."""

import json
import random
import re
import subprocess
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser

import pytest
from deno import find_deno_bin
from markdown_it import MarkdownIt

from booth.markdown import Document, render_whole
from booth.markup import Box, to_html
from markdown.drawing import BARE, LINK, LOADED, cut_at_random, frames, settle, so_far, whole

STOCK = MarkdownIt("js-default", {"breaks": True})
MARGINS = ["", "", "", "> ", ">", "- ", "* ", "1. ", "12) ", " ", "  ", "   ", "    ", "\t", "-\t"]
LINES = [
    *[
        "",
        "",
        "\n\n \n\n",
        "text",
        "two words  ",
        "**bold",
        "end**",
        "# h",
        "---",
        "===",
        "-",
        "***",
        "2.",
    ],
    *["```", "```py", "````", "~~~", "x = 'a' # b", '"""', "| a | b |", "|-|:-:|", "a | b", "-|-"],
    *["[a]: /u", "[b]:", "/v", '"title', 'title"', "[a] [t][b]", "[c", "d]: /w 't'", "[c d]"],
    *[
        "[ ] do",
        "[x] done",
        "$$",
        "\\[",
        "\\]",
        "x^2 $$",
        "$a$ and $5",
        "`code",
        "![i](http://h/i)",
    ],
    *["<details>", "<summary>s</summary>", "</details>", "<details><summary>[a]</summary>b"],
    *["b</details>", "[!NOTE]", "[!tip] a", "[^1]: n", "[^n]: m", "a[^n][^1] [1]", "```math"],
    *["\\begin{align}", "\\end{align}", "| `a|b` | $|x|$ |", "שלום a", "a<br>", "<sub>*a*</sub>"],
    "[^2]: n\n\n    *more* [a] $a$",
]
LONG_LINES = [
    "word " * 450,
    "汉字，**重点**。" * 260,
    "a *b* `c` [a] | " * 140,
    "x" * 4100,
    "y " * 350,
    "مرحبا بكم " * 210,
    "<summary>" + "z " * 1000 + "</summary>",
    "\\begin{align}" + "z " * 1000 + "\\end{align}",
]
SPLINTERS = [
    *"*_~`[]()<>!$\\&|#-:\"' \n\n\t\r\0a1汉“",
    *["**", "$$", "](", "![", "```", "\n> ", "\n- ", "http://a.b/", "javascript:", "<script>"],
    *['" onload="', "&#60;", "&lt;b&gt;", "\\text{", "}", "\\href{", "data:text/html,", "\ud83d"],
    *["<sub>", "</sub>", "<br>", "\n<details>\n", "</details>", "[^1]", "www.a.b", "a@b.cd", "ש"],
]


@pytest.fixture(scope="module")
def spec():
    script = 'import s from "npm:commonmark-spec@0.31.2"; console.log(JSON.stringify(s.tests))'
    command = [find_deno_bin(), "eval", "--no-config", "--no-lock", script]
    examples = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert len(examples) == 652
    return {each["number"]: each["markdown"].replace("→", "\t") for each in examples}


def jumble(rng, long_share):
    margin, lines = "", []
    for _ in range(rng.randint(2, 18)):
        if rng.random() < 0.5:
            margin = "".join(rng.choices(MARGINS, k=rng.randint(0, 3)))
        lines.append(margin + rng.choice(LONG_LINES if rng.random() < long_share else LINES))
        margin = re.sub(r"[^>\s]", " ", margin)
    return "\n".join(lines)


def test_the_specs_examples_do_not_depend_on_the_cuts(spec):
    rng = random.Random(1)
    together = ["".join(rng.sample(list(spec.values()), 12)) for _ in range(100)]
    for text in [*spec.values(), *together]:
        assert cut_at_random(text, rng) == render_whole(text, LOADED), text


@pytest.mark.parametrize(("long_share", "count"), [(0, 800), (0.2, 120)])
def test_jumbled_blocks_do_not_depend_on_the_cuts(long_share, count):
    for seed in range(count):
        rng = random.Random(seed)
        text = jumble(rng, long_share)
        assert cut_at_random(text, rng) == render_whole(text, LOADED), seed


def test_what_is_shown_on_the_way_does_not_depend_on_the_cuts():
    for text in ["b\n<br>c", *(jumble(random.Random(seed), 0) for seed in range(30))]:
        for end, html in enumerate(frames(text, BARE), 1):
            assert html == so_far(text[:end], BARE), text[:end]


def essence(html):
    """Without what Booth adds, and without the difference between tight and loose lists."""
    html = re.sub(r'<div class="code-head">.*?</div>', "", html).replace(LINK, "")
    added = r' (?:class|tabindex|role|aria-\w+|loading|referrerpolicy)="[^"]*"(?=[^<]*>)'
    html = re.sub(added, "", html)
    html = re.sub(r"</?(?:div|span|p)>|<h\d></h\d>", "", html)
    html = re.sub(r"\n*</code></pre>", "</code></pre>", html)
    parts = re.split(r"(<pre>.*?</pre>)", html, flags=re.S)
    return unescape("".join(p if p.startswith("<pre>") else p.replace("\n", "") for p in parts))


def test_the_specs_examples_read_as_markdown_it_reads_them(spec):
    options = replace(BARE, may_load_image=lambda url: True)
    differing = {
        number
        for number, text in spec.items()
        if essence(whole(text, options)) != essence(STOCK.render(text))
    }
    bare_addresses = {602, 608, 611, 612}
    other_schemes = {500, 596, 598, 599, 601}
    empty_links = {200, 484, 485, 486, 487, 567}
    assert differing == bare_addresses | other_schemes | empty_links


@pytest.mark.parametrize("gap", [" ", "\n", "，"])
def test_runs_do_not_break_the_spans_of_a_long_paragraph(gap):
    rng = random.Random(2)
    spans = ["plain words", "**a b c**", "*a `b` c*", "[a b](/u 't u')", "``a * b``", "~~a b~~"]
    spans += ["&amp;", "a  \nb", "[a b][r]", f"**{'long ' * 150}span**"]
    text = gap.join(rng.choices(spans, k=1500)) + "\n\n[r]: /r"
    assert essence(whole(text)) == essence(STOCK.render(text))


class Inspector(HTMLParser):
    TAGS = re.compile(
        r"p|h[1-6]|[uo]l|li|blockquote|div|span|pre|code|table|t[rdh]|thead|tbody|a|em|strong|s"
        r"|button|m(?!eta|arquee)[a-z]+|br|hr|img|input|sub|sup|kbd|details|summary"
    )

    def __init__(self):
        super().__init__()
        self.open, self.roots = [], 0

    def handle_starttag(self, tag, attributes):
        assert self.TAGS.fullmatch(tag)
        for name, value in attributes:
            assert not name.startswith("on") and name not in ("style", "src", "id")
            if name == "href":
                assert tag == "a"
                assert re.match(r"https?:|mailto:|tel:|[^:/?#]*(?:[/?#]|$)", value)
        self.roots += not self.open
        if tag not in ("br", "hr", "img", "input"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        assert self.open


def inspect(nodes):
    keys = [node.key for node in nodes if isinstance(node, Box)]
    assert len(keys) == len(set(keys))
    for node in nodes:
        inspector = Inspector()
        inspector.feed(to_html(node))
        inspector.close()
        assert (inspector.roots, inspector.open) == (1, [])
        if isinstance(node, Box):
            inspect(node.children)


def test_noise_gives_only_whole_harmless_elements():
    for seed in range(800):
        rng = random.Random(seed)
        text = "".join(rng.choices(SPLINTERS, k=rng.randint(1, 50)))
        nodes = cut_at_random(text, rng)
        assert nodes == render_whole(text, LOADED), seed
        document = Document(LOADED)
        document.feed(text)
        inspect(nodes)
        inspect(settle(document))
