def test_a_dialect_is_imported_when_first_used_and_needs_no_download(tab, host):
    def python(code):
        return tab.evaluate("code => booth.run(code)", code)

    tab.goto(host.url)
    tab.wait_for_selector("html[data-run=idle]")
    host.requests.clear()
    assert python("import sys; 'booth.wire.dialects.openai' in sys.modules") is False
    said = python("""
from booth.wire import dialects
run = dialects.RunContext({"runId": "r", "messages": [{"role": "user", "content": "Hi"}]})
dialects.named("simple").request(run), dialects.named("openai").request(run)
reader = dialects.named("openai").reader(run)
reader.feed('data: {"choices": [{"delta": {"content": "Hello"}}]}\\n\\n').events[-1]["delta"]
""")
    assert said == "Hello"
    assert [name for name in host.requests if ".bin" in name and "/head." not in name] == []
