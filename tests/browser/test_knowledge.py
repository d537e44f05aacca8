import re

import pytest
from playwright.sync_api import expect

from booth.view.words import Words
from support.keeping import pick, until
from support.servers import BoothProcess

QUESTIONS = {
    "en": ("How long is the warranty?", "12 months", "Who painted the moon?", "don't know"),
    "zh": ("退款多久到账？", "5 个工作日", "月亮是谁画的？", "不知道"),
}
DROP = """(main) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File(["Parrots may ride for free."], "PETS.TXT"));
  main.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def desk():
    with BoothProcess() as server:
        yield server.url


def ask(chat, t, question):
    chat.page.get_by_label(t("Question"), exact=True).fill(question)
    chat.button(t("Ask")).click()
    card = chat.page.locator("#page .card")
    expect(card).to_contain_text(question)
    return card


def delete_all(chat, t):
    rows = chat.page.locator(".documents li")
    for left in reversed(range(rows.count())):
        rows.first.get_by_role("button").click()
        chat.button(t("Delete")).click()
        expect(rows).to_have_count(left)


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("dialect", ["agui", "simple"])
def test_the_sample_faq_answers_with_a_citation_and_admits_what_it_lacks(
    visit, desk, dialect, lang
):
    chat, t = visit(f"{desk}/kb", dialect=dialect, lang=lang), Words(lang)
    covered, answer, uncovered, admission = QUESTIONS[lang]
    chat.button(t("Add the sample FAQ")).click()
    expect(chat.page.locator(".documents li")).to_have_count(2)
    stored = re.compile(t("{n} chunks stored", n=r"\d+"))
    expect(chat.page.get_by_text(stored).first).to_be_visible()

    card = ask(chat, t, covered)
    expect(card.locator(".prose")).to_contain_text(answer)
    expect(card.get_by_role("listitem").first).to_contain_text("[1]")
    expect(card).not_to_contain_text("##")
    expect(card).to_contain_text(t("Degraded"))
    expect(ask(chat, t, uncovered)).to_contain_text(admission)
    expect(card.get_by_role("listitem")).to_have_count(0)
    delete_all(chat, t)
    expect(chat.page.get_by_text(stored)).to_have_count(0)


def test_uploads_show_progress_and_a_bad_file_hides_no_good_one(visit, desk):
    chat, held = visit(f"{desk}/kb"), []
    chat.page.route("**/kb/ingest", lambda route: held.append(route))
    pick(chat, "Upload", ("a.docx", b"PK"), ("empty.md", b""), ("good.md", b"# Good\n\nFine."))
    for count in (1, 2):
        until(lambda count=count: chat.page.evaluate("1") and len(held) == count)
        expect(chat.page.get_by_role("progressbar")).to_be_visible()
        held[-1].continue_()
    expect(chat.page.get_by_text("1 chunk stored")).to_be_visible()
    expect(chat.alerts).to_contain_text(["a.docx: Only .txt", "empty.md: The file is empty."])
    chat.page.unroute("**/kb/ingest")

    chat.page.locator("#main").evaluate(DROP)
    expect(chat.page.locator(".documents li")).to_have_count(2)
    expect(ask(chat, Words("en"), "May parrots ride?")).to_contain_text("for free")
    delete_all(chat, Words("en"))
