"""Features draw fences and citation marks."""

from dataclasses import replace

from booth.markdown import Document
from booth.markup import h, to_html
from markdown.drawing import LINK, LOADED, frames, settle, visible, whole


def diagram(source, is_closed):
    return h("figure", source) if is_closed else None


def test_a_fence_is_code_until_its_renderer_draws_it():
    options = replace(LOADED, fences={"mermaid": diagram})
    source = "a --> b\n" * 20 + "end"
    *earlier, last = frames(f"```Mermaid\n{source}\n```\n", options)
    assert all("<figure" not in html for html in earlier)
    assert visible(earlier[-1]) == visible(f"Mermaid{h('p', source)}")
    assert last == f'<div class="drawn">{h("figure", source)}</div>'
    assert whole(f"```Mermaid\n{source}\n```", options) == last
    assert whole("```mermaid\ncut short", options) == whole("```mermaid\ncut short")
    assert whole("```py\na\n```", options) == whole("```py\na\n```")


def test_a_citation_is_drawn_only_if_its_source_is_known():
    options = replace(LOADED, citation=lambda n: h("cite", n) if n in (1, 2) else None)
    assert whole("a[1] [1, 2][^2] [3] [1,3] `[1]` [1](/u)", options) == (
        "<p>a<cite>1</cite> <cite>1</cite><cite>2</cite><cite>2</cite> [3] [1,3] <code>[1]</code> "
        f'<a href="/u"{LINK}>1</a></p>'
    )


def test_both_hooks_are_asked_again_at_a_refresh():
    ready = []
    options = replace(
        LOADED,
        fences={"mermaid": lambda source, _: h("figure", source) if ready else None},
        citation=lambda n: h("cite", n) if ready else None,
    )
    document = Document(options)
    document.feed("a [1]\n\n- ```mermaid\n  b\n  ```\n\n*c*")
    document.finish()
    before = settle(document)
    assert "<cite" not in to_html(before) and "<figure" not in to_html(before)
    ready.append(True)
    document.refresh()
    after = settle(document)
    assert "<cite>1</cite>" in to_html(after) and "<figure>b</figure>" in to_html(after)
    assert after[-1] is before[-1]
