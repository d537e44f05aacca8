"""Who may start a run, and what reaches the agent."""

import json
from uuid import UUID

import pytest
from fastapi import FastAPI, HTTPException

from booth.server import create_app
from booth.server.errors import SetupError
from server.rig import FINISHED, STARTED, Visitor, frames_of, run_input
from support.servers import serve_asgi

TOKEN = {"Authorization": "Bearer open-sesame"}
FRIEND = "https://friend.example"


def verdict(visitor, headers):
    answer = visitor.post("api/agent/stop", json={"runId": "r"}, headers=headers)
    assert answer.headers["booth-gateway"] == "1"
    return answer.status_code


def test_the_cookie_comes_with_the_settings_and_curl_needs_none(gateway, upstream):
    visitor = gateway()
    cookie = visitor.get("settings.json").headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie
    assert visitor.cookies["booth_visitor"] in cookie
    visitor.cookies.clear()
    upstream.end(STARTED, FINISHED)
    assert len(frames_of(visitor.run())) == 2
    assert visitor.run(after=2).status_code == 204


def test_only_this_machines_own_page_may_spend_without_a_token(gateway):
    visitor = gateway()
    own = str(visitor.base_url).rstrip("/")
    for headers, status in [
        ({"Origin": own, "Sec-Fetch-Site": "same-origin"}, 204),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 204),
        ({"Host": "[::1]:1"}, 204),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "localhost.rebound.example", "X-Forwarded-For": "127.0.0.1"}, 403),
        ({"Host": "192.0.2.7:8000"}, 401),
        ({"X-Forwarded-For": "127.0.0.1"}, 401),
        ({"Forwarded": "for=192.0.2.7"}, 401),
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 401),
    ]:
        assert verdict(visitor, headers) == status, headers
    assert visitor.get("settings.json", headers={"Host": "rebound.example"}).status_code == 403


def test_a_token_once_set_is_needed_from_everywhere(gateway, monkeypatch):
    monkeypatch.setenv("BOOTH_TOKEN", "open-sesame")
    visitor = gateway()
    assert visitor.run().json()["code"] == "booth.token"
    assert verdict(visitor, {"Authorization": "Bearer open"}) == 401
    assert verdict(visitor, {**TOKEN, "Host": "chat.example", "Via": "proxy"}) == 204
    assert verdict(visitor, {**TOKEN, "Origin": "https://other.example"}) == 403
    assert visitor.get("settings.json").status_code == 200
    assert visitor.get("api/health").json() == {"status": "ok"}


def test_a_named_origin_gets_in_with_the_token_and_its_own_visitor_id(
    gateway, upstream, monkeypatch
):
    monkeypatch.setenv("BOOTH_TOKEN", "open-sesame")
    monkeypatch.setenv("BOOTH_ORIGINS", f"{FRIEND}/, https://second.example")
    foreign = {"Origin": FRIEND, "Sec-Fetch-Site": "cross-site", "Booth-Visitor": "a" * 32}
    with Visitor(gateway().base_url, headers=foreign) as page:
        asking = {
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization,booth-visitor,last-event-id",
        }
        assert page.options("api/agent", headers=asking).status_code == 200
        refused = page.run()
        assert refused.status_code == 401
        assert refused.headers["access-control-allow-origin"] == FRIEND
        assert "Booth-Gateway" in refused.headers["access-control-expose-headers"]
        page.headers.update(TOKEN)
        upstream.end(STARTED, FINISHED)
        assert len(frames_of(page.run())) == 2
        assert page.run(after=2).status_code == 204
        page.headers["Booth-Visitor"] = "b" * 32
        assert page.run(after=2).status_code == 410


def test_the_visitor_header_counts_for_nothing_without_the_token(gateway, upstream):
    visitor = gateway()
    upstream.end(STARTED, FINISHED)
    visitor.run()
    claim = {"Booth-Visitor": visitor.cookies["booth_visitor"]}
    with Visitor(visitor.base_url, headers=claim) as other:
        assert other.run(after=0).status_code == 410


def test_the_agent_gets_the_owners_credentials_and_none_of_the_visitors(
    gateway, upstream, monkeypatch
):
    monkeypatch.setenv("BOOTH_TOKEN", "open-sesame")
    monkeypatch.setenv("BOOTH_AGENT_HEADERS", "X-Key: upstream-key\r\n\r\n")
    monkeypatch.setenv("BOOTH_FORWARD_HEADERS", "Authorization, Cookie, X-Tenant, X-Key")
    visitor = gateway()
    for run in "ab":  # the second would carry a cookie that the agent set in the first
        upstream.end(STARTED, FINISHED)
        visitor.run(run, headers={**TOKEN, "X-Tenant": "7", "X-Key": "mine", "X-Other": "1"})
    headers, _ = upstream.requests[1]
    assert (headers["x-key"], headers["x-tenant"]) == ("upstream-key", "7")
    assert not {"authorization", "cookie", "x-other"} & set(headers)
    assert visitor.cookies["booth_visitor"] not in str(headers)


def thread_upstream(visitor, upstream, body):
    """What the agent is sent for this request."""
    upstream.end(STARTED, FINISHED)
    frames = frames_of(visitor.post("api/agent", json=body, headers=TOKEN))
    assert [frame.data for frame in frames] == [STARTED, FINISHED]
    return json.loads(upstream.requests[-1][1])


def test_among_several_visitors_nobody_can_name_anothers_thread(gateway, upstream, monkeypatch):
    monkeypatch.setenv("BOOTH_TOKEN", "open-sesame")
    ada, bob = gateway(), gateway()
    request = run_input("订单", state={"big": 10**30, "threadId": "inner"})
    sent = thread_upstream(ada, upstream, request)
    hers = sent["threadId"]
    assert sent == {**request, "threadId": str(UUID(hers))}
    assert thread_upstream(ada, upstream, run_input(run="2", threadId="new"))["threadId"] != hers
    with Visitor(bob.base_url, cookies=ada.cookies) as on_another_worker:
        assert thread_upstream(on_another_worker, upstream, run_input())["threadId"] == hers

    for name in ("threadId", "thread_id", "ThreadID"):
        for guess in ("t", hers):
            forged = {"runId": name + guess, name: guess}
            assert thread_upstream(bob, upstream, forged)[name] not in ("t", hers)


def test_a_users_thread_keeps_its_id_from_one_release_to_the_next(upstream):
    app = create_app(upstream.url, identify=lambda request: "ada")
    with serve_asgi(app) as url, Visitor(url) as visitor:
        assert (
            thread_upstream(visitor, upstream, run_input())["threadId"]
            == "06ab75ef-0543-4999-9564-6ed12bf6faa8"
        )


@pytest.mark.parametrize("env", [{}, {"BOOTH_TOKEN": "open-sesame", "BOOTH_SHARED_THREADS": "1"}])
def test_one_person_or_an_owner_who_asks_keeps_the_ids(gateway, upstream, monkeypatch, env):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert thread_upstream(gateway(), upstream, run_input()) == run_input()


def test_a_password_in_the_agents_address_is_sent_unless_it_competes(
    gateway, upstream, monkeypatch
):
    address = upstream.url.replace("//", "//me:secret@")
    monkeypatch.setenv("BOOTH_FORWARD_HEADERS", "Authorization")
    thread_upstream(gateway(agent=address), upstream, run_input())
    assert upstream.requests[0][0]["authorization"] == "Basic bWU6c2VjcmV0"
    monkeypatch.setenv("BOOTH_AGENT_TOKEN", "other")
    with pytest.raises(SetupError, match="Keep one"):
        create_app(address, identify=None)


def test_a_remote_agent_is_reached_through_the_environments_proxy(gateway, upstream, monkeypatch):
    monkeypatch.setenv("http_proxy", upstream.url)
    monkeypatch.setenv("no_proxy", "localhost")
    thread_upstream(gateway(agent="http://agent.invalid/run"), upstream, run_input())
    assert upstream.requests[0][0]["host"] == "agent.invalid"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BOOTH_ORIGINS", FRIEND),
        ("BOOTH_TOKEN", "口令"),
        ("BOOTH_AGENT_HEADERS", "no colon"),
        ("BOOTH_LIMITS", '{"rnus": 3}'),
    ],
)
def test_a_wrong_variable_is_named_at_start(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(SetupError, match=name):
        create_app("http://127.0.0.1:1/", identify=None)


async def signed_in(request):
    if request.cookies.get("user") == "banned":
        raise HTTPException(403, "Banned")
    return request.cookies.get("user")


@pytest.mark.parametrize("identify", [signed_in, lambda request: signed_in(request)])
def test_mounted_in_fastapi_it_is_behind_the_hosts_login(upstream, identify):
    host = FastAPI()
    host.mount("/tools/chat", create_app(agent=upstream.url, identify=identify))
    proxied = {"Host": "app.example", "X-Forwarded-For": "192.0.2.7"}
    with serve_asgi(host) as url, Visitor(f"{url}/tools/chat/", headers=proxied) as visitor:
        for path in ("", "settings.json"):
            assert visitor.get(path).status_code == 401
        assert visitor.run().json()["code"] == "booth.login"

        visitor.cookies["user"] = "ada"
        assert visitor.get("settings.json").json()["agents"][0]["url"] == "api/agent"
        assert visitor.get("kb?lang=zh").headers["location"] == "./?lang=zh#/kb"
        assert verdict(visitor, {"Origin": "https://other.example"}) == 403
        upstream.end(STARTED, FINISHED)
        assert len(frames_of(visitor.run())) == 2
        assert upstream.requests[0][0]["booth-visitor"] == "user:ada"

        visitor.cookies["user"] = "bob"
        assert visitor.run(after=0).status_code == 410
        visitor.cookies["user"] = "banned"
        assert visitor.run().json() == {"statusCode": 403, "message": "Banned"}


def test_an_identify_that_names_nobody_in_particular_lets_nobody_in(upstream):
    app = create_app(upstream.url, identify=lambda request: True)
    with serve_asgi(app) as url, Visitor(url) as visitor:
        assert visitor.run().status_code == 500
    assert upstream.requests == []
