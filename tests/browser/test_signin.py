"""Signing in and out, through real nginx and a real OpenID provider, and inside a host app."""

import json
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.routing import Mount, Route

from booth.server import User, create_app
from booth.testing import ChatPage
from support.axe import axe_script, violations
from support.deployment import CLIENT, serve_nginx, serve_provider
from support.keeping import holds, stored, titles, until, wait_for_words, wait_until_saved
from support.proxy import serve_proxy
from support.puppet import FINISHED, STARTED, closing, delta, opening, said
from support.servers import BoothProcess, free_port, serve_asgi, serve_redis

pytestmark = pytest.mark.slow

STORAGE = "JSON.stringify([localStorage, sessionStorage])"
CACHED = """async () => (await Promise.all((await caches.keys()).map(async (name) =>
    (await (await caches.open(name)).keys()).map((request) => request.url)))).flat()"""


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def log_in(page, email):
    page.get_by_placeholder("Enter any login").fill(email)
    page.get_by_placeholder("and password").fill("any")
    page.get_by_role("button", name="Sign-in").click()
    page.get_by_role("button", name="Continue").click()


def started(page):
    return ChatPage(page).wait_for("idle", "running")


def test_openid_behind_nginx_under_a_sub_path_on_two_workers(browser, puppet, stack, tmp_path):
    port = free_port()
    site = f"https://localhost:{port}/chat/"
    issuer = stack.enter_context(serve_provider(site))
    redis, _ = stack.enter_context(serve_redis(tmp_path))
    options = "--agent", puppet.url, "--oidc", issuer, "--redis", redis, "--data", tmp_path
    environment = {**CLIENT, "BOOTH_OIDC_ALLOW": "@example.com"}
    workers = [stack.enter_context(BoothProcess(*options, env=environment)) for _ in range(2)]
    stack.enter_context(serve_nginx(tmp_path, port, workers))
    context = stack.enter_context(browser.new_context(ignore_https_errors=True))
    page = context.new_page()

    page.goto(f"{site}?lang=en")
    log_in(page, "eve@example.org")
    expect(page.get_by_role("heading")).to_have_text("This account may not use this chat")
    assert context.request.get(f"{site}settings.json").status == 401
    page.get_by_role("link", name="Use another account").click()
    log_in(page, "ann@example.com")
    chat = started(page)
    expect(page.get_by_role("group", name="Signed in as ANN")).to_be_visible()

    # The answer streams through nginx, and the session ends in the middle of it.
    reply = puppet.reply().send(STARTED, opening(), delta("Half"))
    expect(chat.send("Salary").answers).to_have_text("Half")
    assert puppet.headers[0]["Booth-Visitor"] == "user:ann@example.com"
    address = page.url
    chat.composer.fill("A draft")
    context.clear_cookies()
    page.evaluate("dispatchEvent(new Event('focus'))")
    reply.send(delta(" and whole"), closing(), FINISHED).end()
    log_in(page, "ann@example.com")
    wait_for_words(started(page), "Salary", "Half and whole")
    expect(chat.composer).to_have_value("A draft")
    assert (page.url, len(puppet.requests)) == (address, 1)

    (cookie,) = [each for each in context.cookies() if each["name"] == "booth_session"]
    assert (cookie["path"], cookie["secure"], cookie["httpOnly"]) == ("/chat/", True, True)

    def statuses():
        options = {"cookies": {"booth_session": cookie["value"]}, "trust_env": False}
        return [httpx.get(f"{each.url}/settings.json", **options).status_code for each in workers]

    assert statuses() == [200, 200]
    chat.button("Sign out").click()
    leave = chat.button("Yes, sign me out")
    if chat.button("Delete and sign out").or_(leave).inner_text() != "Yes, sign me out":
        chat.button("Delete and sign out").click()
    leave.click()
    expect(page.get_by_role("heading")).to_have_text("You are signed out")
    assert statuses() == [401, 401]
    assert not any(stored(chat).values())
    page.get_by_role("link", name="Sign in").click()
    expect(page.get_by_placeholder("Enter any login")).to_be_visible()


def test_nginx_names_the_user_whatever_the_visitor_claims(visit, puppet, stack, tmp_path):
    port = free_port()
    options = "--agent", puppet.url, "--user-header", "X-Forwarded-User"
    server = stack.enter_context(BoothProcess(*options))
    stack.enter_context(serve_nginx(tmp_path, port, [server], passwords={"ann": "word"}))
    context = {
        "ignore_https_errors": True,
        "http_credentials": {"username": "ann", "password": "word"},
        "extra_http_headers": {"X-Forwarded-User": "boss"},
    }
    chat = visit(f"https://localhost:{port}/chat", context=context)
    expect(chat.page.get_by_role("group", name="Signed in as ann")).to_be_visible()
    puppet.run(*said("Hello"))
    assert chat.ask("Hi")["outcome"] == "success"
    assert puppet.headers[0]["Booth-Visitor"] == "user:ann"


@pytest.fixture
def shop(puppet, stack, request, tmp_path):
    """A host app whose sign-in page knows nothing of `next`. Its link can be cut."""
    sessions = {}

    def identify(request):
        return sessions.get(request.cookies.get("session"))

    def log_in(request):
        if not (name := request.query_params.get("name")):
            return HTMLResponse("<a href='?name=ann'>Ann</a> <a href='?name=bob'>Bob</a>")
        sessions[name] = User(name, f"<{name.title()}>")
        response = RedirectResponse("/chat/")
        response.set_cookie("session", name)
        return response

    def log_out(request):
        del sessions[request.cookies["session"]]
        return HTMLResponse("<h1>Goodbye</h1>")

    urls = {"login_url": "/login", "logout_url": "/logout"}
    kind = getattr(request, "param", "")
    database = tmp_path / "history.db" if "history" in kind else None
    options = {"public": "public" in kind, "database": database}
    chat = create_app(puppet.url, identify=identify, **options, **urls)
    routes = [Route("/login", log_in), Route("/logout", log_out), Mount("/chat", chat)]
    url = stack.enter_context(serve_asgi(Starlette(routes=routes)))
    proxy = stack.enter_context(serve_proxy(url))
    proxy.sessions = sessions
    return proxy


@pytest.mark.parametrize("shop", ["private", "public", "public with history"], indirect=True)
def test_an_expired_session_loses_neither_the_run_nor_the_draft_nor_a_message(visit, puppet, shop):
    def sign_in_again():
        expect(chat.alerts.filter(has_text="Your session has ended.")).to_be_visible()
        chat.button("Sign in").click()
        chat.page.get_by_role("link", name="Ann").click()
        return started(chat.page)

    chat = visit(f"{shop.url}/login?name=ann", context={"service_workers": "allow"})
    reply = puppet.reply().send(STARTED, opening(), delta("Half"))
    expect(chat.send("One").answers).to_have_text("Half")
    chat.composer.fill("A draft")
    shop.sessions.clear()
    shop.drop_all()
    expect(chat.button("Sign in")).to_be_visible()
    reply.send(delta(" and whole"), closing(), FINISHED).end()
    wait_for_words(sign_in_again(), "One", "Half and whole")
    expect(chat.composer).to_have_value("A draft")

    shop.sessions.clear()
    puppet.run(*said("Second", "m2"))
    chat.wait_for("idle").send("Two")
    wait_for_words(sign_in_again(), "One", "Half and whole", "Two", "Second")
    assert len(puppet.requests) == 2


@pytest.mark.parametrize("shop", ["public"], indirect=True)
def test_a_guest_who_signs_in_is_sent_back_to_the_same_address(visit, shop):
    chat = visit(f"{shop.url}/chat/?share=abc")
    chat.button("Sign in").click()
    expect(chat.page).to_have_url(f"{shop.url}/login?next=%2Fchat%2F%3Fshare%3Dabc")


def test_signing_out_leaves_nothing_of_the_user_in_any_tab(visit, puppet, shop):
    context = {"service_workers": "allow"}
    bob = visit(f"{shop.url}/login?name=bob", context=context)
    puppet.run(*said("Soup"))
    bob.ask("Lunch")
    wait_until_saved(bob)
    chat = visit(f"{shop.url}/login?name=ann", beside=bob, script=axe_script())
    bob.page.close()
    expect(chat.page.get_by_role("group", name="Signed in as <Ann>")).to_contain_text("<Ann>")
    reply = puppet.reply().send(STARTED, opening(), delta("Secret"))
    expect(chat.send("Secret question").answers).to_have_text("Secret")
    other = visit(f"{shop.url}/chat/", beside=chat)
    other.composer.fill("Secret draft")
    until(lambda: holds(chat, "Secret draft", "drafts") and chat.page.evaluate(CACHED))
    owner = json.loads(chat.page.evaluate("booth.settings"))["owner"]
    for tab in (chat, other):
        tab.page.evaluate("sessionStorage['booth typed t'] = 'Secret'")
    chat.page.evaluate("(owner) => { localStorage[`booth trusts ${owner}`] = 'Secret' }", owner)

    chat.button("Sign out").click()
    expect(chat.button("Cancel")).to_be_focused()
    assert violations(chat.page) == []
    chat.button("Cancel").click()
    chat.page.context.set_offline(True)
    chat.button("Sign out").click()
    chat.button("Delete and sign out").click()
    expect(chat.alerts).to_contain_text("You are still signed in")
    assert holds(chat, "Secret question")
    chat.page.context.set_offline(False)

    chat.composer.fill("Secret, and not saved yet")
    chat.button("Sign out").click()
    reply.send(delta(" still streaming"))
    chat.button("Delete and sign out").click()
    expect(chat.page.get_by_role("heading")).to_have_text("Goodbye")
    expect(other.page.get_by_role("heading")).to_have_text("You are signed out")
    for tab in (chat, other):
        left = json.dumps([stored(tab), tab.page.evaluate(STORAGE)])
        assert "secret" not in left.lower() and owner not in left and "Lunch" in left
    assert [url for url in chat.page.evaluate(CACHED) if "/assets/" not in url] == []
    expect(titles(visit(f"{shop.url}/login?name=bob", beside=chat))).to_have_text(["Lunch"])
