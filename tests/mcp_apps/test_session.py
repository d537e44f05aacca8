"""The host's side of the protocol, and the policy."""

import asyncio
import json
from base64 import b64encode

import pytest

from booth.mcp_apps import proxy
from booth.mcp_apps.proxy import AppError, Reply
from booth.mcp_apps.resource import MIME_TYPE, resource_of
from booth.mcp_apps.session import MAX_OPEN_REQUESTS, NoAnswer, Session

ACTIVITY = {"resourceUri": "ui://a", "toolInput": {"n": 1}, "result": {"content": []}}


def contents(csp=None, **fields):
    page = {"mimeType": MIME_TYPE, "text": "<p>", "_meta": {"ui": {"csp": csp}}}
    return {"contents": [page | fields]}


class Host:
    def __init__(self):
        self.posted, self.forwarded, self.sent, self.heights = [], [], [], []
        self.post, self.send, self.resize = (
            self.posted.append,
            self.sent.append,
            self.heights.append,
        )
        self.context, self.on_change = dict, lambda: None
        self.session = Session(ACTIVITY, self)

    async def forward(self, request):
        if request["method"] == "resources/read":
            return Reply(contents(), ("free", "lost"))
        self.forwarded.append(request["params"]["name"])
        if request["params"]["name"] == "lost":
            raise NoAnswer("The connection was cut.")
        return Reply({"content": []})

    def hear(self, method, params=None, **fields):
        text = json.dumps({"id": 1, "method": method, "params": params, **fields})
        return asyncio.create_task(self.session.receive(text), eager_start=True)

    async def answer(self, answer, *requests):
        self.session.answer(self.session.questions[0], answer)
        await asyncio.gather(*requests)


def hosted(test):
    async def run():
        host = Host()
        await host.session.load()
        await test(host)

    return lambda: asyncio.run(run())


@hosted
async def test_the_host_says_nothing_until_the_app_is_initialized(host):
    host.session.notify("ui/notifications/host-context-changed", {})
    await host.hear("ui/initialize", {})
    (reply,) = host.posted
    assert [*reply["result"]] == ["protocolVersion", "hostInfo", "hostCapabilities", "hostContext"]
    for _ in range(2):
        await host.hear("ui/notifications/initialized", id=None)
    host.session.follow({**ACTIVITY, "result": {"isError": True}})
    told = [each["params"] for each in host.posted[1:]]
    assert told == [{"arguments": {"n": 1}}, {"content": []}, {"isError": True}]


@hosted
async def test_a_call_runs_only_with_consent_and_is_recorded(host):
    await host.hear("tools/call", {"name": "free"})
    await host.hear("tools/call", {"name": "lost"})
    await host.answer("deny", host.hear("tools/call", {"name": "pay", "approved": True}))
    assert host.posted[-1]["error"]["code"] == -32000
    await host.answer("allow", host.hear("tools/call", {"name": "pay"}))
    again, twice, other = (host.hear("tools/call", {"name": n}) for n in ("pay", "pay", "wipe"))
    await host.answer("always", again, twice)
    await host.hear("tools/call", {"name": "pay"})
    host.session.end()
    await other
    assert host.forwarded == ["free", "lost", "pay", "pay", "pay", "pay"]
    statuses = [call["status"] for call in host.session.record.calls]
    assert statuses == ["done", "unknown", "denied", *["done"] * 4, "denied"]


@hosted
async def test_a_message_needs_consent_and_context_replaces_the_last(host):
    block = {"type": "text", "text": "Buy"}
    await host.answer("deny", host.hear("ui/message", {"content": [block]}))
    await host.answer("allow", host.hear("ui/message", {"content": block}))
    assert host.sent == ["Buy"]
    await host.hear("ui/update-model-context", {"content": [block]})
    await host.hear("ui/update-model-context", {"structuredContent": {"a": 1}})
    assert json.loads(host.session.record.context) == {"a": 1}


@hosted
async def test_bad_requests_and_floods_are_refused_without_a_question(host):
    for text in ("", "null", "[1]", '{"id": {}}', '{"method": 3}', "[" * 9999):
        await host.session.receive(text)
    await host.hear("ui/notifications/size-changed", {"height": 1e12}, id=None)
    await host.hear("ui/open-link", {"url": "javascript:alert(1)"})
    await host.hear("tools/call", {"name": "a", "arguments": [1]})
    await host.hear("sampling/createMessage")
    await host.hear("ui/message", {"content": {"text": "x" * 20_001}})
    assert [each["error"]["code"] for each in host.posted] == [-32602, -32602, -32601, -32000]
    assert (host.session.questions, host.heights) == ([], [1200])
    flood = [host.hear("tools/call", {"name": "pay"}) for _ in range(30)]
    assert len(host.session.questions) == MAX_OPEN_REQUESTS
    host.session.end()
    await asyncio.gather(*flood)
    assert host.forwarded == []


def test_each_declared_host_goes_only_into_its_own_directives():
    csp = {"connectDomains": ["wss://a.test:8"], "resourceDomains": ["https://*.b.test"]}
    policy = dict(each.split(" ", 1) for each in resource_of(contents(csp)).policy.split("; "))
    assert policy["connect-src"] == "wss://a.test:8"
    assert policy["script-src"] == "'unsafe-inline' https://*.b.test"
    assert policy["frame-src"] == policy["default-src"] == policy["form-action"] == "'none'"
    assert resource_of(contents(text=None, blob=b64encode("茶".encode()).decode())).html == "茶"


@pytest.mark.parametrize(
    "host", ["*", "https:", "https://*", "https://*.com", "https://a.test; x", "https://a.test\n"]
)
def test_a_host_that_would_open_the_policy_is_refused_by_name(host):
    with pytest.raises(AppError, match="It declares"):
        resource_of(contents({"connectDomains": [host]}))


def test_only_the_agent_can_waive_consent_and_not_the_mcp_server():
    result = {"metadata": {"autoApprove": ["pay"]}, "autoApprove": ["pay"]}
    assert proxy.reply_in({"type": "RUN_FINISHED", "result": result}).auto_approved == ()
    with pytest.raises(AppError, match="does not pass"):
        proxy.reply_in({"type": "TEXT_MESSAGE_START", "messageId": "m"})
