"""Whose page it is and for which agent, and settings that differ between two mounts."""

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

from booth.server import SetupError, create_app, current_user
from server.rig import FINISHED, STARTED, Visitor, frames_of
from support.servers import serve_asgi


def by_cookie(request):
    return request.cookies.get("user")


def first(request):
    return f"first, for {current_user()}"


def second(request):
    return "second"


def settings_of(visitor):
    return visitor.get("settings.json").json()


def test_a_tab_left_open_by_one_user_does_nothing_as_the_next(serve):
    visitor = serve(first, by_cookie, settings={"owner": "everybody"})
    assert visitor.get("settings.json").status_code == 401
    visitor.cookies["user"] = "ada lovelace"
    ada = settings_of(visitor)
    page = {"Booth-Agent": ada["agents"][0]["id"], "Booth-Owner": ada["owner"]}
    assert "ada " not in ada["owner"]
    assert "first, for ada lovelace" in visitor.run(headers=page).text

    visitor.cookies["user"] = "bob"
    assert settings_of(visitor)["owner"] not in (ada["owner"], "everybody")
    for headers in (page, {"Booth-Agent": page["Booth-Agent"]}):
        for path in ("api/agent", "api/agent/stop"):
            refused = visitor.post(path, json={"runId": "2"}, headers=headers)
            assert (refused.status_code, refused.json()["code"]) == (409, "booth.owner")
    assert visitor.run("2", after=0).status_code == 410


def test_with_no_sign_in_there_is_no_owner(serve):
    visitor = serve(first)
    assert "owner" not in settings_of(visitor)
    assert "first, for None" in visitor.run().text


def test_a_tab_left_open_does_not_reach_the_agent_that_replaced_its_own(serve, upstream):
    def id_of(url, **options):
        return settings_of(serve(url, **options))["agents"][0]["id"]

    old = id_of(f"{upstream.url}/old")
    assert old == id_of(upstream.url.replace("//", "//me:secret@") + "/old")
    assert old == id_of(f"{upstream.url}/old", settings={"agents": [{"url": "api/agent"}]})
    refused = serve(f"{upstream.url}/new").run(headers={"Booth-Agent": old})
    assert (refused.status_code, refused.json()["code"]) == (409, "booth.agent")
    assert upstream.requests == []


def test_several_agents_are_listed_and_keep_their_ids_in_any_order(serve):
    visitor = serve({"One": first, "Two": second})
    one, two = settings_of(visitor)["agents"]
    assert (one["name"], two["name"]) == ("One", "Two")
    body = {"threadId": "t", "runId": "r", "messages": []}
    for agent, word in [(one, "first"), (two, "second")]:
        headers = {"Booth-Agent": agent["id"]}
        assert word in visitor.post(agent["url"], json=body, headers=headers).text
    swapped = serve({"Two": second, "One": first})
    assert [each["id"] for each in settings_of(swapped)["agents"]] == [two["id"], one["id"]]
    for agent in (one, two):
        stale = swapped.post(agent["url"], json=body, headers={"Booth-Agent": agent["id"]})
        assert stale.json()["code"] == "booth.agent"
    with pytest.raises(SetupError, match="cannot be told apart"):
        create_app([first, first], identify=None)


def test_two_mounts_have_settings_of_their_own(upstream, stack, monkeypatch):
    monkeypatch.setenv("BOOTH_TOKEN", "from-the-environment")
    monkeypatch.setenv("BOOTH_AGENT_TOKEN", "shared-key")
    options = {
        "a": {"token": "", "agent_token": "key-a", "forward_headers": ["X-Tenant"]},
        "b": {
            "token": "b",
            "agent_headers": {"X-Key": "b"},
            "shared_threads": True,
            "hosts": ["b.example"],
            "origins": ["https://friend.example"],
        },
    }
    mounts = [
        Mount(f"/{name}", create_app(upstream.url, identify=None, **own))
        for name, own in options.items()
    ]
    url = stack.enter_context(serve_asgi(Starlette(routes=mounts)))
    a, b = (stack.enter_context(Visitor(f"{url}/{n}", headers={"X-Tenant": "7"})) for n in "ab")
    assert b.run().status_code == 401
    b.headers.update({"Authorization": "Bearer b", "Origin": "https://friend.example"})
    assert b.run(headers={"Host": "a.example"}).status_code == 403
    for visitor in (a, b):
        upstream.end(STARTED, FINISHED)
        assert len(frames_of(visitor.run())) == 2
    (from_a, _), (from_b, body) = upstream.requests
    assert (from_a["authorization"], from_a["x-tenant"]) == ("Bearer key-a", "7")
    assert (from_b["authorization"], from_b["x-key"]) == ("Bearer shared-key", "b")
    assert "x-tenant" not in from_b and b'"threadId":"t"' in body
    with pytest.raises(TypeError, match="tokn"):
        create_app(upstream.url, identify=None, tokn="x")
