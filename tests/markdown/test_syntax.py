"""What finished and unfinished Markdown look like."""

import re
from dataclasses import replace
from html import unescape
from importlib import import_module

import pytest

from booth.markdown import image
from booth.markdown.languages import LANGUAGES
from markdown.drawing import BARE, LINK, LOADED, frames, so_far, visible, whole


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**提示：**请稍候", "<strong>提示：</strong>请稍候"),
        ("这是**“重点”**内容", "这是<strong>“重点”</strong>内容"),
        ("**Note:**请看~~（旧）~~的", "<strong>Note:</strong>请看<s>（旧）</s>的"),
        ("snake_case_name", "snake_case_name"),
        ("2 * 3 * 4", "2 * 3 * 4"),
        ("<img src=x onerror=a()>", "&lt;img src=x onerror=a()&gt;"),
        ("[a](javascript:b())", "[a](javascript:b())"),
        ("[a](JaVa&#9;Script:b)", "[a](JaVa\tScript:b)"),
        ("<file:///etc>", "&lt;file:///etc&gt;"),
        ("[a](data:image/png;base64,AA==)", "a"),
        ("[a](tel:1)", f'<a href="tel:1"{LINK}>a</a>'),
        ("\ufeffa\r\nb\rc", "a<br>\nb<br>\nc"),
        ("see \\[1\\]", "see [1]"),
    ],
)
def test_inline_text(text, html):
    assert whole(text) == f"<p>{html}</p>"


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("请访问https://a.example/b，谢谢", "https://a.example/b"),
        ("访问https://a.example/了解更多", "https://a.example/"),
        ("（https://a.example/wiki/中文）", "https://a.example/wiki/中文"),
        ("(see https://a.example/b_(c)_d).", "https://a.example/b_(c)_d"),
        ("**https://a.example/x**.", "https://a.example/x"),
        ("[https://a.example](https://b.example)", "https://a.example"),
    ],
)
def test_a_bare_address_ends_where_the_prose_goes_on(text, url):
    assert re.findall(r"<a [^>]*>(.*?)</a>", whole(text)) == [url]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("It is **", "<p>It is</p>"),
        ("**almost don", "<p><strong>almost don</strong></p>"),
        ("***a* b*", "<p><strong><em>a</em> b</strong></p>"),
        ("这是**“重", "<p>这是<strong>“重</strong></p>"),
        ("~~old", "<p><s>old</s></p>"),
        ("[docs](https://exa", "<p>docs</p>"),
        ("a ![b](https://exa", "<p>a </p>"),
        ("run `a * b", "<p>run <code>a * b</code></p>"),
        ("so \\(a+", '<p>so <code class="math">a+</code></p>'),
        ("| a | b |", ""),
        ("Prices:\n| a | b |\n|--|-", "<p>Prices:</p>"),
        ("Heading\n-", "<p>Heading</p>"),
        ("2*3 is $6 and a[0", "<p>2*3 is $6 and a[0</p>"),
        ("42", "<p>42</p>"),
        ("**over\n\n", "<p>**over</p>"),
    ],
)
def test_the_open_end_is_repaired(text, html):
    assert so_far(text) == html


def test_no_marker_shows_and_no_word_goes_away_while_streaming():
    text = (
        "## Title\n\nIt is **done**, *really*: see [docs](https://a.example) or `x`.\nHeading\n"
        "- [x] one\n- ~~two~~\n\n1. a\n2. b\n\n| a | b |\n|---|--:|\n| **c** | d |\n| e | f |\n\n"
        "```py\npass\n```\n\n> quoted\n"
    )
    before = ""
    for html in frames(text):
        now = "".join(visible(html).split())
        assert not re.search(r"[-*#`~|\[\]()\d]", now), html
        assert now.startswith(before), html
        assert html.count("<h2") <= 1
        before = now
    assert html == whole(text)


def test_finishing_ends_the_repair():
    assert whole("**almost don") == "<p>**almost don</p>"
    assert whole("| a | b |") == "<p>| a | b |</p>"


@pytest.mark.parametrize(
    "text",
    ["From $5 to $10", "$5-$10", "$5 or about 10$", "US$5, CA$", "$HOME/$USER", "价格$5，优惠$。"],
)
def test_prices_stay_text(text):
    assert whole(text) == f"<p>{text}</p>"


def test_math_beside_prices():
    html = whole("From $5 to $10: $x^2$, \\(a+b\\), $$c$$ and \\[d=1\\]\n$$\na\n- b\n=\nc\n$$\nend")
    assert html.startswith("<p>From $5 to $10: <math")
    assert re.findall(r'<math display="(\w+)"', html) == ["inline"] * 2 + ["block"] * 3
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in html
    assert html.endswith("</math></div><p>end</p>")


@pytest.mark.parametrize(
    "source",
    ["\\frac{", "\\nosuch x", "\\def\\a{\\a\\a}\\a", "{" * 500 + "x" + "}" * 500, "\\sqrt" * 390],
)
def test_math_that_cannot_be_drawn_shows_its_source(source):
    assert whole(f"\\({source}\\)") == f'<p><code class="math">{source}</code></p>'


@pytest.mark.parametrize(
    "source",
    [
        "\\text{<img src=x onerror=a()>}",
        "\\text{&#60;img src=x&#62;}",
        "\\href{javascript:a()}{x}",
        "\\style{position:fixed}{x}",
        "\\hspace{9999em}x",
    ],
)
def test_math_carries_no_markup(source):
    tags = "".join(re.findall(r"<[^>]*>", whole(f"\\({source}\\)")))
    assert "<math" in tags
    assert not re.search("img|href|style=|9999", tags)


def test_aligned_equations_are_rows():
    html = whole("$$\n\\begin{aligned} a &= b \\\\ &= c \\end{aligned}\n$$")
    assert html.count("<mtr>") == 2
    assert visible(html) == "a=b=c"


def test_a_code_block():
    assert whole("```Python extra\nif a < 1: # b\n```") == (
        '<div class="code"><div class="code-head"><span>Python</span>'
        '<button type="button" data-action="copy-code" aria-label="Copy code"></button></div>'
        '<pre tabindex="0" role="group" aria-label="Code"><code><span class="lines">'
        '<span class="k">if</span> a &lt; <span class="m">1</span>: <span class="c"># b</span>'
        "</span></code></pre></div>"
    )


def test_a_fence_inside_a_fence():
    assert visible(whole("````\n```\na\n```\n````\n~~~\n```\n~~~")) == "```\na\n``````"


def test_a_string_keeps_its_colour_across_runs():
    html = whole('```py\n"""\n' + "if\n" * 50 + '"""\n```')
    assert html.count('<span class="lines"><span class="s">') == 4
    assert 'class="k"' not in html


@pytest.mark.parametrize("alias", {lexer: alias for alias, lexer in LANGUAGES.items()}.values())
def test_highlighting_keeps_the_code_as_it_is(alias):
    assert hasattr(import_module(LANGUAGES[alias][0]), LANGUAGES[alias][1])
    code = '\n\t<a b="c">&amp; if (x) { "s" } // 汉\n+1 # c\n' * 8
    html = whole(f"```{alias}\n{code}\n```")
    assert unescape(visible(html.partition("<code>")[2])) == code


def test_a_table_keeps_surplus_cells_and_fills_missing_ones():
    assert whole("|| b |\n|:-|-:|\n| 1 \\| 2 |\n| 3 | 4 | 5 |") == (
        '<div class="table" tabindex="0" role="group" aria-label="Table"><table>'
        '<thead><tr><td class="left"></td><th class="right">b</th></tr></thead><tbody>'
        '<tr><td class="left">1 | 2</td><td></td></tr>'
        '<tr><td class="left">3</td><td class="right">4 | 5</td></tr></tbody></table></div>'
    )


def test_lists():
    assert whole("3. a\n\n4. b\n\n   c") == (
        '<ol start="3"><li>a</li><li><span class="run">b</span><p>c</p></li></ol>'
    )
    assert whole("- [x] a") == (
        '<ul><li class="task"><input type="checkbox" disabled="" checked="" aria-label="Task">'
        "a</li></ul>"
    )


def test_a_remote_image_waits_for_a_click():
    assert whole("![](https://other.example/p?d=secret)") == (
        '<p><button type="button" class="remote-image" data-action="load-image"'
        ' data-url="https://other.example/p?d=secret">Load image from other.example</button></p>'
    )
    assert "</a><button" in whole("[![a](https://other.example/p)](https://a.example)")


@pytest.mark.parametrize(
    "url", ["//other.example/p", "https://good.example@other.example/", "HTTP://other.example"]
)
def test_the_button_names_the_host_that_would_be_asked(url):
    assert visible(image(url, "", BARE)) == "Load image from other.example"


def test_only_harmless_images_need_no_asking():
    trusting = replace(LOADED, may_load_image=lambda url: True)
    assert image("data:image/svg+xml;base64,AA==", "<a>", trusting) == "<span>&lt;a&gt;</span>"
    assert image("javascript:a()", "a", trusting) == "<span>a</span>"
    url = "data:image/png;base64," + "A+/b" * 50_000
    assert f'<img src="{url}" alt="a"' in whole(f"Look: ![a]({url}) there")
