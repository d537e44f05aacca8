"""The widget on another site: the shop is at localhost, and Booth at 127.0.0.1."""

import json
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from joserfc import jwt
from joserfc.jwk import OctKey
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from booth.server import create_app
from booth.testing import ChatPage
from support import firefox, programs
from support.axe import axe_script, violations
from support.keeping import holds, stored, until, wait_until_saved
from support.puppet import FINISHED, STARTED, closing, delta, opening, said
from support.servers import serve_asgi
from support.webdriver import ENTER, IDLE, text_of
from support.webkit import launch_webkit

pytestmark = pytest.mark.slow

SECRET = "s" * 32
PAGE = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<title>Shop</title><link rel="stylesheet" href="/shop.css"><script src="/shop.js"></script>
<main><h1>Shop</h1><a href="/next">Next</a> <button>Buy</button></main>
<script src="{booth}/embed.js" async></script>"""
FILES = {
    "shop.css": "html { font-size: 30px } button, dialog, iframe { width: 300px !important }"
    "html > :not(head, body) { display: none !important; opacity: 0.1 }",
    "shop.js": """window.heard = [];
        addEventListener("message", () => (window.frameHasStarted = true));
        for (const name of ["ready", "open", "close", "answer", "expired"])
            addEventListener(`booth:${name}`, (e) => heard.push(e.detail?.text ?? name));""",
}
COOKIE_IS_KEPT = "(document.cookie = 'a=1; SameSite=None; Secure', document.cookie.includes('a=1'))"


@pytest.fixture
def sites(puppet, built_site):
    def page(request):
        if (name := request.path_params["name"]) in FILES:
            return Response(FILES[name], media_type="text/css" if "css" in name else None)
        policy = f"default-src 'self'; script-src 'self' {booth}; frame-src {booth}"
        return HTMLResponse(PAGE.format(booth=booth), headers={"content-security-policy": policy})

    with ExitStack() as stack:
        app = Starlette(routes=[Route("/{name:path}", page)])
        urls = [stack.enter_context(serve_asgi(app)) for _ in range(2)]
        shop, stranger = (url.replace("127.0.0.1", "localhost") for url in urls)
        options = {"public": True, "embed_origins": [shop], "embed_secret": SECRET}
        booth = stack.enter_context(serve_asgi(create_app(puppet.url, identify=None, **options)))
        yield SimpleNamespace(shop=shop, stranger=stranger, booth=booth)


@pytest.fixture
def open_shop(browser, sites):
    crashes = []
    with ExitStack() as stack:

        def open_page(url=sites.shop, **options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("pageerror", lambda error: crashes.append(error.message))
            page.on("console", lambda said: "Traceback" in said.text and crashes.append(said.text))
            page.requested = []
            page.on("request", lambda request: page.requested.append(request.url))
            page.goto(url)
            expect(page.get_by_role("button", name="Open chat")).to_be_visible()
            return page

        yield open_page
    assert crashes == []


def chat_in(page):
    return ChatPage(page.wait_for_selector("iframe", state="attached").content_frame())


def token(name, seconds=600):
    claims = {"sub": name, "exp": int(time.time()) + seconds}
    return jwt.encode({"alg": "HS256"}, claims, OctKey.import_key(SECRET))


def hears(page, event):
    until(lambda: event in page.evaluate("heard"))


def test_the_launcher_is_small_and_the_bridge_works_both_ways(open_shop, sites, puppet):
    page = open_shop()
    script = f"{sites.booth}/embed.js"
    assert [url for url in page.requested if url.startswith(sites.booth)] == [script]
    assert len(page.request.get(script).body()) < 10_000
    launcher = page.get_by_role("button", name="Open chat")
    assert launcher.bounding_box()["width"] == 56
    expect(page.get_by_role("button", name="Buy")).to_have_css("border-radius", "0px")
    page.evaluate(axe_script())
    assert violations(page) == []

    reply = puppet.reply().send(STARTED, opening(), delta("In stock"))
    page.evaluate("Booth.setContext({product: {id: 7}, page: 'Hats'}); Booth.send('Any left?')")
    chat = chat_in(page)
    expect(chat.answers).to_have_text("In stock")
    assert puppet.requests[0]["context"] == [
        {"description": "product", "value": '{"id":7}'},
        {"description": "page", "value": "Hats"},
    ]
    chat.composer.press("Escape")
    expect(launcher).to_be_focused()
    reply.send(closing(), FINISHED).end()
    hears(page, "In stock")
    assert page.evaluate("heard") == ["ready", "open", "close", "In stock"]
    expect(launcher).to_contain_class("unread")

    # Neither end listens to any window but the other end.
    forged = json.dumps({"booth": "send", "text": "Forged"}, separators=(",", ":"))
    chat.page.evaluate("(text) => postMessage(text, '*')", forged)
    page.evaluate("""postMessage('{"booth":"answer","text":"Forged"}', '*')""")
    launcher.click()
    expect(chat.composer).to_be_focused()
    puppet.run(*said("Yes", "m2"))
    thread = chat.ask("Sure?")
    assert "Forged" not in json.dumps([thread, page.evaluate("heard")])


def test_a_site_that_is_not_named_cannot_frame_the_page(open_shop, sites):
    page = open_shop(sites.stranger)
    with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
        page.get_by_role("button", name="Open chat").click()
    assert not any("/assets/" in url for url in page.requested)

    # Where a file host sends no such header, the frame checks for itself.
    def without_policy(route):
        route.fulfill(body=route.fetch().body(), content_type="text/html")

    page.context.grant_permissions(["local-network-access"])
    page.route(f"{sites.booth}/?*", without_policy)
    page.reload()
    expect(chat_in(page).alerts).to_contain_text(f"does not let {sites.stranger} show this page")


def test_on_a_phone_it_fills_the_screen_and_follows_the_host_pages_user(open_shop, puppet):
    def send(user, text):
        page.evaluate("([user, text]) => { Booth.identify(user); Booth.send(text) }", [user, text])

    page = open_shop(viewport={"width": 390, "height": 800}, is_mobile=True, has_touch=True)
    puppet.run(*said("For Ann"))
    send(token("ann"), "Secret")
    hears(page, "For Ann")
    assert page.locator("iframe").bounding_box() == {"x": 0, "y": 0, "width": 390, "height": 800}

    send(token("ann", -600), "Again")
    hears(page, "expired")
    chat = chat_in(page)
    expect(chat.alerts).to_contain_text("The identity token was not accepted")
    puppet.run(*said("Renewed", "m2"))
    page.evaluate("(token) => Booth.identify(token)", token("ann", 900))
    hears(page, "Renewed")
    assert holds(wait_until_saved(chat), "Secret")

    page.evaluate("Booth.signOut()")
    puppet.run(*said("For Bob"))
    send(token("bob"), "Hello")
    hears(page, "For Bob")
    assert "Secret" not in json.dumps([stored(chat), puppet.requests[-1]])
    users = [headers["Booth-Visitor"] for headers in puppet.headers]
    assert users == ["user:ann", "user:ann", "user:bob"]
    page.get_by_role("button", name="Close chat").tap()
    expect(page.locator("iframe")).to_be_hidden()


class Chromium:
    """Playwright's page, with the methods of support.webdriver that the test below needs."""

    def __init__(self, page):
        self.page = self.frame = page

    def open(self, url):
        self.frame = self.page
        self.page.goto(url)

    def until(self, expression):
        return until(lambda: self.frame.evaluate(expression))

    def started(self):
        self.until(IDLE)

    def click(self, selector):
        self.frame.click(selector)

    def type(self, selector, text):
        self.frame.type(selector, text.replace(ENTER, "\n"))


@pytest.fixture(params=["chromium", "firefox", "firefox-no-storage", "webkit"])
def engine(request, playwright, tmp_path, monkeypatch):
    """A browser that blocks third-party cookies, and a function that enters the widget's frame."""
    shadow = "document.querySelector('booth-widget').shadowRoot"
    frame = f"window.frameHasStarted && {shadow}.querySelector('iframe')"
    name, _, has_no_storage = request.param.partition("-")
    if name == "chromium":
        # Playwright turns the partitioning of storage off, and the last such flag counts.
        flags = ["--test-third-party-cookie-phaseout", "--js-flags=--liftoff-only"]
        flags += ["--enable-features=ForceThirdPartyCookieBlockingEnabled", "--disable-features="]
        with playwright.chromium.launch(executable_path=programs.chromium(), args=flags) as browser:
            driver = Chromium(browser.new_page())
            yield driver, lambda: setattr(driver, "frame", chat_in(driver.page).page)
    elif name == "firefox":
        behavior = 1 if has_no_storage else 5  # 1 is "All cross-site cookies" in its settings
        monkeypatch.setitem(firefox.PREFERENCES, "network.cookie.cookieBehavior", behavior)
        monkeypatch.setitem(
            firefox.PREFERENCES, "network.cookie.cookieBehavior.optInPartitioning", True
        )
        with firefox.launch_firefox(tmp_path) as driver:
            yield (
                driver,
                lambda: driver.command(
                    "SwitchToFrame", element=next(iter(driver.until(frame).values()))
                ),
            )
    else:
        with launch_webkit() as driver:
            yield driver, lambda: driver.command("POST", "/frame", id=driver.until(frame))


def test_a_run_goes_on_from_page_to_page_without_third_party_cookies(engine, sites, puppet):
    browser, enter_frame = engine
    browser.open(sites.shop)
    launcher = "document.querySelector('booth-widget')?.shadowRoot.querySelector('button')"
    browser.until(f"{launcher} && ({launcher}.click(), true)")
    enter_frame()
    browser.started()
    assert browser.until(f"String({COOKIE_IS_KEPT})") == "false"
    reply = puppet.reply().send(STARTED, opening(), delta("Half"))
    browser.click("#message")
    browser.type("#message", f"Hello{ENTER}")
    browser.until(f"{text_of('[data-role=assistant]')}?.includes('Half')")

    browser.open(f"{sites.shop}/next")
    reply.send(delta(" and whole"), closing(), FINISHED).end()
    browser.until("heard.includes('open')")
    enter_frame()
    browser.until(f"{IDLE} && {text_of('[data-role=assistant]')}?.includes('Half and whole')")
    assert len(puppet.requests) == 1
