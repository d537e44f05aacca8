from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.webkit import launch_webkit

KEPT = "async () => (await caches.match(new URL('settings.json', location))) !== undefined"
# As in Safari before 18.2. Pyodide finds out by compiling two small modules that need WasmGC.
WITHOUT_WASM_GC = """
window.refused = 0;
const refuse = (bytes) => {
  if (!bytes.includes(0xfb)) return; // what its instructions begin with
  window.refused++;
  throw new WebAssembly.CompileError("no WasmGC");
};
WebAssembly.compile = new Proxy(WebAssembly.compile, {
  apply: async (compile, _, [bytes]) => (refuse(bytes), compile(bytes)),
});
WebAssembly.Module = new Proxy(WebAssembly.Module, {
  construct: (Module, [bytes]) => (refuse(bytes), new Module(bytes)),
});
"""


def started(tab):
    tab.wait_for_selector("html[data-run=idle]")


def send(tab, text):
    tab.locator("#message").fill(text)
    tab.keyboard.press("Enter")


def kept_for_offline(tab):
    tab.evaluate(f"async () => {{ while (!(await ({KEPT})())) await new Promise(setTimeout) }}")


def test_early_messages_stay_text_survive_a_reload_and_are_handed_over_once(tab, host):
    host.snapshot_may_go.clear()
    tab.goto(host.url, wait_until="domcontentloaded")
    box = tab.get_by_role("textbox", name="Message")
    box.fill("<b>one</b>")
    box.press("Shift+Enter")
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        box.dispatch_event("keydown", {"key": "Enter", **composing})
    expect(box).to_have_value("<b>one</b>\n")
    box.press("Enter")
    send(tab, "  ")
    box.fill("two")
    tab.get_by_role("button", name="Send").click()
    box.fill("a draft")

    tab.reload(wait_until="domcontentloaded")
    expect(tab.locator("[data-role=user] .bubble")).to_have_text(["<b>one</b>", "two"])
    expect(tab.locator("#status")).to_contain_text("Starting")
    host.snapshot_may_go.set()
    started(tab)
    assert tab.evaluate("[booth.early, booth.handOver()]") == [["<b>one</b>\n", "two"], []]
    expect(tab.locator("#transcript")).to_be_empty()
    expect(box).to_have_value("a draft")

    tab.reload()
    started(tab)
    assert tab.evaluate("booth.early") == []


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("assets/python.", None),
        ("assets/head.", None),
        ("assets/pyscript.", None),
        ("assets/memory.", b"<html>a login page</html>"),
        ("assets/rpds.", b"not gzip"),
        ("assets/downloads.", None),
        ("assets/interpreter.", None),
        ("assets/entry.", None),
    ],
)
def test_a_missing_or_damaged_file_is_named(tab, host, file, content):
    host.replaced[file] = content
    tab.goto(host.url)
    assert f"missing or damaged: {file}" in tab.get_by_role("alert").inner_text()


def test_a_python_error_is_told_and_the_message_goes_back(tab, host):
    host.snapshot_may_go.clear()
    tab.goto(f"{host.url}?crash", wait_until="domcontentloaded")
    send(tab, "hello")
    host.snapshot_may_go.set()
    assert "ValueError: the probe was told to crash" in tab.get_by_role("alert").inner_text()
    tab.keyboard.press("Enter")
    expect(tab.locator("#message")).to_have_value("hello")
    expect(tab.locator("#transcript")).to_be_empty()


def test_a_start_that_hangs_is_told_and_may_still_finish(tab, host):
    host.snapshot_may_go.clear()
    tab.clock.install()
    tab.goto(host.url, wait_until="domcontentloaded")
    send(tab, "hello")
    tab.clock.fast_forward(60_000)
    expect(tab.get_by_role("alert")).to_contain_text("unusually long")
    host.snapshot_may_go.set()
    started(tab)
    expect(tab.get_by_role("alert")).to_have_count(0)
    expect(tab.locator("#message")).to_have_value("hello")
    assert tab.evaluate("booth.early") == []


def test_no_webassembly_is_told_in_the_language_asked_for(tab, host):
    tab.add_init_script("delete window.WebAssembly")
    tab.goto(f"{host.url}?lang=zh")
    expect(tab.get_by_role("alert")).to_contain_text("需要 WebAssembly")
    expect(tab.locator("html")).to_have_attribute("lang", "zh")
    expect(tab.get_by_role("textbox", name="消息")).to_be_visible()


def test_opening_the_page_as_a_file_says_that_it_needs_a_server(tab, probe_site):
    for folder in (probe_site, Path(__file__).parents[2]):
        tab.goto((folder / "index.html").as_uri())
        expect(tab.get_by_role("alert")).to_contain_text("needs a web server")


def test_python_starts_where_storage_is_blocked(tab, host):
    tab.add_init_script("""
        for (const name of ["indexedDB", "sessionStorage", "localStorage"])
            Object.defineProperty(window, name, { get() { throw new DOMException("blocked") } })
    """)
    tab.goto(host.url)
    started(tab)


def test_the_snapshot_fits_a_webkit_that_lacks_wasm_gc(host, probe_site):
    (loader,) = probe_site.glob("assets/loader.*.js")
    host.replaced["assets/loader."] = WITHOUT_WASM_GC.encode() + loader.read_bytes()
    code = "import pydantic_core, rpds; pydantic_core.from_json('7') + len(rpds.List([1]))"
    with launch_webkit() as webkit:
        webkit.open(host.url)
        webkit.started()
        assert webkit.run_async(f"booth.run({code!r}).then(arguments[0], arguments[0])") == 8
        assert webkit.until("[window.refused]") == [2]


def test_a_plain_host_sends_each_file_once_and_a_later_visit_needs_no_host(tab, host, probe_site):
    problems = []
    tab.on("console", lambda line: line.type in ("error", "warning") and problems.append(line.text))
    host.replaced["settings.json"] = b'{"title": "Mine"}'
    tab.goto(host.url)
    started(tab)
    kept_for_offline(tab)
    assets = [name for name in host.requests if name.startswith("assets/")]
    large = [name for name in assets if (probe_site / name).stat().st_size > 200_000]
    assert len(large) == len(set(large)) > 2
    assert all(name.endswith(".gz") for name in large)
    assert any(name.endswith(".toml") for name in assets)
    assert problems == []

    host.stop()
    tab.context.new_cdp_session(tab).send("Network.clearBrowserCache")
    tab.goto(f"{host.url}?lang=en#/kb")
    started(tab)
    assert tab.evaluate("booth.text") == '{"title": "Mine"}'


def test_a_signed_in_users_settings_are_not_kept_for_the_next_person(tab, host):
    host.replaced["settings.json"] = b"{}"
    tab.goto(host.url)
    started(tab)
    kept_for_offline(tab)
    host.replaced["settings.json"] = b'{"owner": "alice"}'
    tab.reload()
    started(tab)
    tab.evaluate(f"async () => {{ while (await ({KEPT})()) await new Promise(setTimeout) }}")
    # As the worker of an older release would have.
    tab.evaluate("async () => (await caches.open((await caches.keys())[0])).add('settings.json')")
    host.stop()
    assert tab.evaluate("fetch('settings.json').then((r) => r.text(), () => 'none')") == "none"


def test_the_service_worker_pins_no_page_and_leaves_other_requests_alone(tab, host):
    tab.goto(host.url)
    started(tab)
    kept_for_offline(tab)
    tab.reload()
    started(tab)
    assert tab.evaluate("navigator.serviceWorker.controller !== null")
    for answer in ("first", "second"):
        host.replaced["api/"] = host.replaced["settings.json"] = answer.encode()
        for name in ("api/run", "settings.json"):
            assert tab.evaluate("async name => (await fetch(name)).text()", name) == answer
    host.replaced[""] = b"<html>the next build"
    tab.reload()
    expect(tab.locator("body")).to_contain_text("the next build")


def test_markup_that_gets_into_the_page_runs_nothing(tab, host):
    tab.goto(host.url)
    started(tab)
    blocked = tab.evaluate("""() => new Promise(done => {
        addEventListener("securitypolicyviolation", event => done(event.violatedDirective));
        document.body.insertAdjacentHTML("beforeend", `
            <script type="py">import js; js.ran = 1</script>
            <button id="trap" py-click="js.close">x</button><img src="data:," onerror="ran = 1">`);
    })""")
    assert blocked == "script-src-attr"
    assert tab.evaluate("booth.run('import js; hasattr(js, \"ran\")')") is False
