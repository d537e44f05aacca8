"""Search, drafts and exports."""

import random

import pytest
from markdown_it import MarkdownIt

from booth.chat import actions
from booth.storage import exports
from booth.storage.drafts import Draft, merged
from booth.storage.search import search_terms, search_text
from chat.driver import STARTED, Page, approval, call, interrupted, offering, result, text

MARKUP = "<img src=x> [link](http://x) **bold** `code` &amp; ~~gone~~"
render = MarkdownIt().enable(["table", "strikethrough"]).render


@pytest.mark.parametrize(
    ("query", "is_found"),
    [
        ("是重要的", True),
        ("见文档了解", True),
        ("example.com/doc", True),
        ("SNAKE_case", True),
        ("发票.pdf", True),
        ("earlier", True),
        ("ZGF0YQ", False),
        ("重要 absent", False),
    ],
)
def test_search_finds_what_the_person_saw(query, is_found):
    source = {"type": "data", "value": "ZGF0YQ==", "mimeType": "application/pdf"}
    file = {"type": "document", "source": source, "metadata": {"filename": "发票.pdf"}}
    page = Page().say([file]).reply(*text("a", "An earlier version")).do(actions.Retried())
    page.reply(*text("b", "这是**重要**的，见[文档](https://example.com/doc)了解 `snake_case`"))
    words = search_text(page.thread)
    assert all(term in words for term in search_terms(query)) == is_found


def test_two_drafts_are_joined_without_repeats():
    assert merged(Draft("a", (1,)), Draft("b", (1, 2))) == Draft("a\nb", (1, 2))
    assert merged(Draft("Hello there"), Draft("Hello")) == Draft("Hello there")


@pytest.mark.parametrize("stage", ["sent", "streaming", "lost", "tool"])
def test_an_export_made_during_a_run_says_so(stage):
    page = Page(offering("paint")).say()
    if stage == "tool":
        page.reply(*call("c", "paint"))
    elif stage != "sent":
        page.hear(STARTED, *text("m", "Half"))
    if stage == "lost":
        page.do(actions.LinkChanged(page.thread.run.id, "lost"))
    shown = Page(thread=exports.from_json(exports.to_json(page.thread, "T"))[0]).shown
    assert shown["outcome"] == "truncated"
    assert "exported while the agent was still working" in shown["error"]["message"]
    assert exports.to_markdown(page.thread, "T").endswith("the agent was still working.\n")


def test_markdown_says_that_a_stopped_call_may_have_run():
    page = Page().say().hear(STARTED, *call("c")).do(actions.Stopped())
    assert "**Tool call** (may have run)" in exports.to_markdown(page.thread, "T")


def test_markdown_says_that_a_question_is_open():
    page = Page().say().reply(*call("c"), end=interrupted(approval("c")))
    assert exports.to_markdown(page.thread, "T").endswith("is waiting for an answer.\n")


@pytest.mark.parametrize("said", [MARKUP, "# one", "- one", "1. one", "> one", "---", "a\n==="])
def test_markdown_keeps_the_users_text_and_the_title_as_text(said):
    html = render(exports.to_markdown(Page().say(said).reply().thread, said))
    escaped = said.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    body = f"<pre><code>{escaped}\n</code></pre>" if "\n" in said else f"<p>{escaped}</p>"
    assert html == f"<h1>{' '.join(escaped.split())}</h1>\n<h2>User</h2>\n{body}\n"


def test_no_answer_turns_a_tools_text_into_markup():
    lines = ["```", "````", "~~~", "  ```", "    ```", "- ```", "- a", "> ```", "<pre>", "<!--", ""]
    for seed in range(300):
        rng = random.Random(seed)
        prose = rng.choice("\n\r").join(rng.choices(lines, k=rng.randrange(1, 6)))
        page = Page().say().reply(*text("m", prose), *call("c"), result("c", "<img src=x>"))
        html = render(exports.to_markdown(page.thread, "T"))
        assert html.endswith("<pre><code>&lt;img src=x&gt;\n</code></pre>\n"), prose


def test_an_answers_own_markdown_is_kept():
    prose = "**Run** this:\n\n```html\n<b>\n```\n\n1. Then\n   ```\n   that\n   ```"
    page = Page().say().reply(*text("m", prose))
    assert exports.to_markdown(page.thread, "T").endswith(f"## Assistant\n\n{prose}\n")
