import json

import pytest

from booth.markdown.languages import LANGUAGES
from booth.site.extras import site_extras

FONT = "@fontsource/stix-two-math/files/stix-two-math-latin-400-normal.woff2"


@pytest.fixture
def python(tab, host):
    tab.goto(host.url)
    tab.wait_for_selector("html[data-run=idle]")
    host.requests.clear()
    return lambda code: tab.evaluate("code => booth.run(code)", code)


def bundles_fetched(host):
    return {name.split("/")[1].split(".")[0] for name in host.requests if ".bin" in name} - {"head"}


def test_two_visits_draw_different_random_numbers(tab, python):
    first = python("import random; random.random()")
    tab.reload()
    tab.wait_for_selector("html[data-run=idle]")
    assert python("import random; random.random()") != first


def test_tasks_run_on_the_threads_own_stack(tab, python):
    """On a switched stack, a sample by Chromium's heap profiler crashes the tab."""
    assert tab.evaluate("'Suspending' in WebAssembly")
    assert python("from pyodide.ffi import can_run_sync; can_run_sync()") is False


def test_reporting_errors_needs_no_download(python, host):
    report = python("""
import asyncio, datetime, json, traceback, uuid
from pydantic import TypeAdapter
from booth.settings import Settings
try:
    async with asyncio.timeout(5):
        TypeAdapter(Settings).validate_json('{"debug": [1]}')
except ValueError as error:
    report = "".join(traceback.format_exception(error)) + error.json()
try:
    json.lods
except AttributeError:
    report += traceback.format_exc()
"\\ud83d\\ude00".encode("utf-16", "surrogatepass"), uuid.uuid4(), datetime.datetime.now().ctime()
report
""")
    assert "bool_type" in report
    assert "Did you mean" in report
    assert bundles_fetched(host) == set()


def test_an_import_that_nobody_foresaw_still_works(python, host):
    assert python("import statistics; statistics.mean([1, 2])") == 1.5
    assert bundles_fetched(host) == {"library"}


def test_the_legacy_codecs_come_back_whole(python):
    codecs = ["gb18030", "big5hkscs", "cp932", "euc_jp", "cp949"]
    code = f"""
from zlib import crc32
text = "".join(map(chr, range(0x4E00, 0xD7A4)))
result = [crc32(text.encode(name, "replace").decode(name).encode()) for name in {codecs}]
result
"""
    here = {}
    exec(code, here)
    assert python(code) == here["result"]


def test_every_lexer_works_without_compiling_a_pattern(python, host):
    result = python("""
import sys
from booth.browser.platform import bundles
from booth.markdown.languages import LANGUAGES
assert not bundles.loaded("booth.markdown.math")
await bundles.load("booth.markdown.math")
assert bundles.loaded("booth.markdown.math")
compiled, compile_slowly, tokens = [], bundles._compile_slowly, {}
bundles._compile_slowly = lambda *given: compiled.append(given[0]) or compile_slowly(*given)
for alias, (module, name) in LANGUAGES.items():
    await bundles.load(module)
    lexer = getattr(sys.modules[module], name)()
    tokens[alias] = len(list(lexer.get_tokens('x = f("a") <script>b()</script><style>c{}</style>')))
{"compiled": compiled, "tokens": tokens}
""")
    assert result["compiled"] == []
    assert result["tokens"].keys() == LANGUAGES.keys()
    assert result["tokens"]["python"] > 10
    assert "library" not in bundles_fetched(host)


def test_a_failed_download_can_be_tried_again(python, host):
    load = (
        "from booth.browser.platform import bundles; await bundles.load('booth.markdown.highlight')"
    )
    host.replaced["assets/booth.markdown.highlight"] = None
    with pytest.raises(Exception, match="HTTP 404"):
        python(load)
    host.replaced.clear()
    assert python(f"{load}; bundles.loaded('booth.markdown.highlight')")


def test_a_lazy_package_and_its_libraries_arrive_together_and_only_when_asked_for(
    python, host, probe_site
):
    (snapshot,) = probe_site.glob("assets/memory.*.bin")
    assert b"a lazy constant" not in snapshot.read_bytes()
    assert python("""
import sys, booth.browser.main as probe
from booth.browser.platform import bundles
before = list(probe.REGISTERED)
await bundles.load("booth.lazy_probe")
[before, probe.REGISTERED, sys.modules["booth.lazy_probe.later"].TEXT]
""") == [[], [2], "a lazy constant"]
    assert bundles_fetched(host) == {"booth"}


def test_a_file_from_npm_is_fetched_on_first_use_and_then_kept(tab, host):
    tab.goto(host.url)
    tab.wait_for_selector("html[data-run=idle]")
    assert not [name for name in host.requests if "woff2" in name]
    assert (
        tab.evaluate("document.fonts.load('1em Probe').then(([font]) => font.status)") == "loaded"
    )
    code = f"from booth.browser.platform import bundles; bundles.npm_url({FONT!r})"
    url = tab.evaluate("code => booth.run(code)", code)
    assert url.removeprefix(host.url) in host.requests
    kept = "async url => { while (!(await caches.match(url))) await new Promise(setTimeout) }"
    tab.evaluate(kept, url)


def test_text_that_is_not_ascii_reaches_javascript_whole(python):
    for letter in ("é", "订", "😀", "\ud83d"):
        assert python(f"import js; js.JSON.stringify('a' + {letter!a} * 9000)") == json.dumps(
            "a" + letter * 9000, ensure_ascii=letter == "\ud83d"
        )


def test_an_app_gets_the_library_pyscript_and_its_own_packages(python, host):
    host.replaced["packages.zip"] = site_extras({}, None, ["humanize"])["packages.zip"]
    assert python("""
from booth.browser.platform import bundles
await bundles.load_packages("packages.zip")
import humanize, pydantic, pyscript, sqlite3
class Link(pydantic.BaseModel):
    url: pydantic.HttpUrl
[humanize.intcomma(12345), Link(url="http://a.example").url.host, pyscript.config["name"],
 sqlite3.connect(":memory:").execute("select 1 + 1").fetchone()[0]]
""") == ["12,345", "a.example", "Booth", 2]
