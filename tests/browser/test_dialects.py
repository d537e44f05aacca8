"""A built folder on a plain file host that calls a model itself, and a dialect of one's own."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from booth.cli import main
from booth.testing.servers import serve_asgi
from support.completions import CALLED, DONE, STOP, calling, chunk, stream
from support.keeping import wait_for_words
from support.listings import listings
from support.real_model import serve_real_model

TOOLS = """
from booth.app import App

app = App()

@app.context("Instructions")
def instructions():
    return "Be brief."

@app.context("Shop")
def shop():
    return "Tea House"

@app.tool(confirm=True)
def refund(amount: int):
    "Refunds an amount."
    return f"Refunded {amount}"
"""


@contextmanager
def hosted(folder, app=None, *options):
    if app:
        (folder / "mine.py").write_text(app)
        options = [*options, "--app", str(folder / "mine.py")]
    assert main(["build", str(folder / "site"), *options]) == 0
    files = StaticFiles(directory=folder / "site", html=True)
    with serve_asgi(Starlette(routes=[Mount("/chat", files)])) as url:
        yield f"{url}/chat/"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with hosted(tmp_path_factory.mktemp("tools"), TOOLS) as url:
        yield url


@pytest.fixture
def base(puppet):
    return puppet.url.replace("/agent", "/v1")


def answer(puppet, *frames):
    puppet.reply().write(stream(*frames, DONE)).end()


def test_a_folder_and_a_model_are_an_agent_with_tools_and_approvals(visit, site, puppet, base):
    chat = visit(site, agent=base, dialect="openai", model="tiny")
    for amount, button in ((5, "Allow"), (900, "Deny")):
        call = calling("refund", f'{{"amount": {amount}}}', id="call_0", index=0)
        answer(puppet, chunk(reasoning_content="Check first"), call, CALLED)
        chat.ask(f"Refund {amount}")
        answer(puppet, chunk(content=f"After {button}"), STOP)
        with chat.page.expect_request(f"{base}/chat/completions"):
            chat.button(button).click()
        expect(chat.answers.last).to_contain_text(f"After {button}")
        assert chat.settled()["outcome"] == "success"

    request = puppet.requests[-1]
    assert (request["model"], request["tools"][0]["function"]["name"]) == ("tiny", "refund")
    assert [(m["role"], m["content"]) for m in request["messages"]] == [
        ("system", "Instructions:\nBe brief.\n\nShop:\nTea House"),
        ("user", "Refund 5"),
        ("assistant", ""),
        ("tool", "Refunded 5"),
        ("assistant", "After Allow"),
        ("user", "Refund 900"),
        ("assistant", ""),
        ("tool", "The user denied this call."),
    ]
    assert request["messages"][2]["reasoning_content"] == "Check first"
    # Ollama refuses any header of the page's own.
    assert [name for name in puppet.headers[-1] if "booth" in name.lower()] == []

    answer(puppet, chunk(content="Hmm"), chunk(content="</think>Second try"), STOP)
    chat.button("Regenerate").last.click()
    expect(chat.answers.last).to_contain_text("Second try")
    expect(chat.answers.filter(has_text="Hmm")).to_have_count(0)
    assert puppet.requests[-1]["messages"][-1] == {"role": "user", "content": "Refund 900"}
    assert chat.settled()["outcome"] == "success"

    image = {"name": "a.png", "mimeType": "image/png", "buffer": b"png"}
    with chat.page.expect_file_chooser() as chooser:
        chat.button("Attach files").click()
    chooser.value.set_files(image)
    expect(chat.page.locator("#attachments")).to_contain_text("a.png")
    answer(puppet, chunk(content="A picture"), STOP)
    expect(chat.send("What is it?").answers.last).to_contain_text("A picture")
    assert puppet.requests[-1]["messages"][-1]["content"] == [
        {"type": "text", "text": "What is it?"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,cG5n"}},
    ]


def test_the_key_is_asked_for_and_stays_in_the_tab(visit, site, puppet, base):
    def refuse():
        reply = puppet.reply(401, {"Content-Type": "application/json"})
        reply.write(b'{"error": {"message": "Bad key sk-mine", "code": "invalid_api_key"}}').end()

    chat = visit(site, agent=base, dialect="openai", model="tiny")
    refuse()
    chat.ask("Hi")
    refuse()
    field = chat.page.locator("input[type=password]")
    with chat.page.expect_response(f"{base}/chat/completions"):
        field.fill("密钥")  # no header can hold it, so the page must ask again
        field.press("Enter")
    assert "sk-mine" not in str(chat.settled())
    answer(puppet, chunk(content="Hello"), STOP)
    field.fill("sk-mine")
    field.press("Enter")
    wait_for_words(chat, "Hi", "Hello")
    assert [each["Authorization"] for each in puppet.headers] == [None, None, "Bearer sk-mine"]
    assert "sk-mine" not in str(chat.page.context.storage_state(indexed_db=True))

    refuse()
    visit(site, beside=chat, agent=base, dialect="openai", model="tiny").ask("Hi")
    assert puppet.headers[-1]["Authorization"] is None


def test_failures_say_what_to_do(visit, site, puppet, base):
    chat = visit(site, agent=base, dialect="openai", model="tiny")
    puppet.reply(headers={"Access-Control-Allow-Origin": None}).end()
    chat.ask("Hi")
    expect(chat.alerts).to_contain_text(f"OLLAMA_ORIGINS={site.removesuffix('/chat/')} (Ollama)")

    missing = puppet.reply(404, {"Content-Type": "application/json"})
    missing.write(b'{"error": {"message": "model tiny not found"}}').end()
    chat.button("Retry").click()
    expect(chat.alerts).to_contain_text("model tiny not foundCheck the model's name")

    chat.page.clock.install()
    stalled = "The server sent nothing for 5 minutes"
    reply = puppet.reply().write(stream(chunk(content="Half")))
    chat.button("Retry").click()
    expect(chat.answers).to_contain_text("Half")
    chat.page.clock.fast_forward("04:00")
    reply.write(b": keep-alive\n\n")
    expect(chat.page.locator("#status")).to_contain_text("silent for4 min")
    chat.page.clock.fast_forward("01:05")
    expect(chat.alerts).to_contain_text(stalled)
    expect(chat.answers).to_contain_text("Half")

    with chat.page.expect_request(f"{base}/chat/completions"):
        chat.send("No reply comes to this")
    chat.page.clock.fast_forward("05:05")
    thread = chat.settled()
    assert thread["messages"][-1]["content"] == "No reply comes to this"
    assert thread["error"]["message"].startswith(stalled)


def test_one_file_adds_a_dialect(visit, puppet, tmp_path):
    with hosted(tmp_path, listings("dialects.md", "python")[-1]) as url:
        chat = visit(url, agent=puppet.url, dialect="plain")
        puppet.reply().write(b"data: Hel\n\ndata: lo\n\ndata: END\n\n").end()
        assert chat.ask("Hi")["outcome"] == "success"
        wait_for_words(chat, "Hi", "Hello")
        assert puppet.requests == [{"question": "Hi"}]
        expect(chat.button("Regenerate")).to_have_count(0)

        chat.page.goto(f"{url}?agent={puppet.url}&dialect=plane")
        known = "There is no dialect 'plane'. Use one of: agui, simple, openai, plain."
        expect(chat.alerts).to_contain_text(known)


def test_a_real_model_answers_from_a_built_folder_that_holds_no_key(visit, tmp_path, monkeypatch):
    key = "sk-the-owners-own-key"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with (
        serve_real_model("--api-key", key) as model,
        hosted(tmp_path, None, "--agent", model.url, "--model", model.name) as url,
    ):
        files = [each for each in (tmp_path / "site").rglob("*") if each.is_file()]
        assert files and [each for each in files if key.encode() in each.read_bytes()] == []
        chat = visit(url)
        chat.ask("What is the capital of France? Answer in one word.")
        field = chat.page.locator("input[type=password]")
        field.fill(key)
        field.press("Enter")
        expect(chat.answers).to_contain_text("Paris")
        assert chat.settled()["outcome"] == "success"

        chat.send("And of Italy? Answer in one word.")
        expect(chat.answers.last).to_contain_text("Rome")
        assert chat.settled()["outcome"] == "success"

        chat.send("Now write a very long story about that city.")
        expect(chat.answers).to_have_count(3)
        assert chat.settled()["error"]["code"] == "length"  # the server stops at 64 tokens
