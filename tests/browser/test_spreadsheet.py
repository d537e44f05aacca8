"""Ask a spreadsheet: as an `--app` file, and in the demo."""

import io
import json

import openpyxl
import pytest
from playwright.sync_api import expect

from booth.demo import spreadsheet
from support.axe import axe_script, violations
from support.puppet import called, said
from support.servers import BoothProcess
from support.webdriver import ENTER, IDLE, text_of
from support.webkit import launch_webkit

pytestmark = pytest.mark.slow

ROWS = 100_000
# Counts the times that the page got to run something else while it showed "Reading…".
COUNT_TURNS = """() => {
    const {port1, port2} = new MessageChannel();
    window.turns = 0;
    port1.onmessage = () => {
        const text = document.querySelector("#local-files").textContent;
        turns += text.includes("Reading");
        if (!text.includes("Stays")) setTimeout(() => port2.postMessage(0), 5);
    };
    port2.postMessage(0);
}"""


STORED_FILES = """() => new Promise((done) => {
    indexedDB.open("booth").onsuccess = ({target}) => {
        const keys = target.result.transaction("drafts").objectStore("drafts").getAllKeys();
        keys.onsuccess = () => done(keys.result.filter((key) => key[2] === "files"));
    };
})"""


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def add(chat, name, data):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    chat.page.locator("#picker").set_input_files(file)


def test_a_large_file_is_queried_in_the_page_and_never_sent(visit, puppet):
    def ask(sql):
        name = f"c{len(puppet.requests)}"
        puppet.run(*called("query", {"sql": sql}, name))
        puppet.run(*said(f"Done {name}.", f"m{name}"))
        chat.send("Well?")
        expect(chat.answers.last).to_contain_text(f"Done {name}.")
        chat.settled()
        return puppet.requests[-1]["messages"][-1]["content"]

    with BoothProcess("--app", spreadsheet.__file__, "--agent", puppet.url) as server:
        chat = visit(f"{server.url}/")
        files = chat.page.locator("#local-files")
        add(chat, "bad.csv", b'a,b\n1,"private')
        expect(chat.alerts).to_contain_text("Row 2 has a quote out of place")
        add(chat, "notes.xlsx", workbook(["note"], ["private"]))
        expect(files).to_contain_text('"note" TEXT')
        chat.reload()  # before the conversation has begun
        expect(files).to_contain_text('"note" TEXT')
        assert json.loads(ask("SELECT COUNT(*) FROM notes"))["rows"] == [[1]]
        chat.button("Remove notes.xlsx").click()
        expect(files).to_be_empty()

        chat.page.evaluate(COUNT_TURNS)
        lines = (f"private {n},{'ab'[n % 2]},{n % 100}.5\n" for n in range(ROWS))
        add(chat, "sales.csv", "".join(["who,shop,amount\n", *lines]).encode())
        expect(files).to_contain_text(f"{ROWS} rows", timeout=120_000)
        assert chat.page.evaluate("turns") >= 5

        chat.reload()
        expect(files).to_contain_text(f"{ROWS} rows", timeout=120_000)
        totals = json.loads(ask("SELECT shop, SUM(amount) AS total FROM sales GROUP BY 1"))
        assert totals["rows"] == [["a", 2_475_000], ["b", 2_525_000]]
        expect(chat.page.locator(".data-card").last).to_contain_text("Sent to the agent: 2 rows")
        (context,) = puppet.requests[-1]["context"]
        assert context["value"] == files.locator("pre").text_content()
        assert "stopped after" in ask(
            "SELECT COUNT(*) FROM sales a, sales b, sales c WHERE a.who > b.who"
        )
        assert "no such table" in ask("SELECT * FROM notes")
        assert "private" not in json.dumps(puppet.requests)

        stored = [(key[1], key[3]) for key in chat.page.evaluate(STORED_FILES)]
        assert stored == [(puppet.requests[0]["threadId"], "sales.csv")]  # where deleting erases it

        chat.button("New chat").click()
        expect(files).to_be_empty()


def test_the_demo_loads_the_example_on_first_use_and_draws_a_chart_on_a_phone(visit):
    phone = {"viewport": {"width": 360, "height": 740}}
    chat = visit(context=phone, script=axe_script(), lang="zh")
    fetched = "performance.getEntriesByType('resource').map((each) => each.name).join()"
    assert "spreadsheet" not in chat.page.evaluate(fetched)
    chat.button("向表格提问").click()
    chat.button("使用示例").click()
    expect(chat.answers.last).to_contain_text("第一行是")
    chat.settled()
    assert "spreadsheet" in chat.page.evaluate(fetched)
    chat.reload()
    expect(chat.page.locator(".picture img")).to_be_visible()
    chat.page.locator("#local-files summary").click()
    expect(chat.page.locator("#local-files")).to_contain_text("500 rows")
    assert violations(chat.page) == []
    assert chat.page.evaluate("scroller.scrollWidth <= scroller.clientWidth")


def test_webkit_queries_a_local_file_after_a_reload(booth, built_site):
    with launch_webkit() as webkit:
        webkit.open(booth.url)
        webkit.started()
        webkit.press("Ask a spreadsheet")
        webkit.press("Use a sample")
        webkit.until(f"{IDLE} && {text_of('#transcript')}.includes('The first row')")
        webkit.reload()
        webkit.started()
        webkit.until(f"{text_of('#local-files')}?.includes('500 rows')")
        webkit.type("#message", f"SELECT COUNT(*) + 1 FROM tea_sales{ENTER}")
        assert webkit.until(text_of(".data-card td")) == "501"
