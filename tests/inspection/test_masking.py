import json
import subprocess

from booth.inspection.masking import as_curl, masked
from booth.inspection.tapes import Request


def test_no_secret_is_shown_or_copied():
    call = {"function": {"arguments": json.dumps({"user": "ada", "password": "hush-1"})}}
    body = {
        "messages": [
            {"content": "use sk-hush0123456789abcdef or hush-header", "toolCalls": [call]}
        ],
        "state": {"deep": [{"accessToken": "hush-2", "API_KEY": ["hush-3"]}], "max_tokens": 5},
        "context": [{"description": "The user's token", "value": "hush-4"}],
        "forwardedProps": {"client_secret": "hush-5", "author": "Ada"},
        "tools": [{"parameters": {"properties": {"password": {"type": "string"}}}}],
    }
    headers = {"Authorization": "Bearer hush-header", "X-Own": "hush-6", "Accept": "text/plain"}
    url = "https://hush:hush@agent.test:8/run?code=hush-7&hush-8&message=hi#hush"
    request = Request(url, headers, json.dumps(body))
    shown = masked(request)
    assert "hush" not in f"{shown} {as_curl(request)}"
    assert shown.url == "https://MASKED@agent.test:8/run?code=MASKED&MASKED&message=hi"
    assert list(shown.headers.values()) == ["Bearer MASKED", "MASKED", "text/plain"]
    kept = json.loads(shown.body)
    assert (kept["state"]["max_tokens"], kept["forwardedProps"]["author"]) == (5, "Ada")
    assert kept["tools"] == body["tools"]
    assert "ada" in kept["messages"][0]["toolCalls"][0]["function"]["arguments"]


def test_a_shell_takes_the_curl_command_as_text(tmp_path):
    words = '\'; touch made; $(touch made) `touch made` \\n %s \n"订单" !! ' + "long " * 40_000
    url = "http://agent.test/a'b/$(touch${IFS}made)"
    request = Request(url, {"Last-Event-ID": "'$(touch made)"}, json.dumps({"state": words}))
    script = "curl() { printf '%s\\n' \"$@\"; cat; }\n" + as_curl(request)
    ran = subprocess.run(["sh"], input=script.encode(), cwd=tmp_path, capture_output=True)
    *arguments, body = ran.stdout.decode().split("\n")
    assert {url, "Last-Event-ID: '$(touch made)"} <= set(arguments)
    assert json.loads(body) == {"state": words}
    assert list(tmp_path.iterdir()) == []
