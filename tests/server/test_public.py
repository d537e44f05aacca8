"""Anonymous visitors, their limits, and the identity tokens of a widget."""

import asyncio
import time
from uuid import uuid4

import pytest
from joserfc import jwt
from joserfc.jwk import OctKey
from starlette.responses import JSONResponse
from starlette.routing import Route

from booth.server import Limits, PublicLimits, Target, current_user, is_trusted
from server.rig import events_of, run_input, said, until

SECRET = "s" * 32

pytestmark = pytest.mark.usefixtures("built_site")


async def who(request):
    yield current_user()


def guest(number, address="192.0.2.1"):
    return {"Booth-Visitor": f"{number:016}", "X-Forwarded-For": address}


def status(visitor, headers):
    return visitor.run(uuid4().hex, headers=headers).status_code


def identity(secret=SECRET, **claims):
    claims = {"sub": "ann", "exp": int(time.time()) + 60, **claims}
    given = {name: value for name, value in claims.items() if value is not None}
    return {"Booth-Identity": jwt.encode({"alg": "HS256"}, given, OctKey.import_key(secret))}


@pytest.fixture
def public(serve):
    def start(agent=who, redis=None, **limits):
        return serve(agent, public=True, redis=redis, limits=Limits(public=PublicLimits(**limits)))

    return start


def test_each_visitor_each_address_and_all_together_have_a_rate(public, store):
    limits = {"visitor_runs_a_minute": 2, "address_runs_a_day": 3, "runs_a_day": 7}
    one = public(redis=store, **limits)
    two = public(redis=store, **limits) if store else one  # workers share their counts in Redis
    assert one.run("first", headers=guest(1)).status_code == 200
    assert [status(each, guest(1)) for each in (two, one, two)] == [200, 429, 429]
    assert two.run("first", headers=guest(1)).status_code == 200  # joining is free
    assert [status(one, guest(number)) for number in (2, 3)] == [200, 429]
    one_network = [status(two, guest(n, f"2001:db8::{n}")) for n in (4, 5, 6, 7)]
    assert one_network == [200, 200, 200, 429]
    assert status(one, guest(8, "192.0.2.8")) == 200
    refused = two.run("last", headers=guest(9, "192.0.2.9"))
    assert refused.json()["message"] == "This chat has reached its limit for today."
    assert int(refused.headers["retry-after"]) > 80_000


def test_a_run_counts_as_going_until_it_ends_even_with_no_reader(public):
    async def endless(request):
        yield "Begun"
        await asyncio.Event().wait()

    def start(run, headers):
        with visitor.stream(
            "POST", "api/agent", json=run_input(run=run), headers=headers
        ) as answer:
            return answer.status_code

    visitor = public(endless, address_runs_at_once=3)
    assert [start(run, guest(1)) for run in "abc"] == [200, 200, 429]
    assert [start(run, guest(2)) for run in "ab"] == [200, 429]
    visitor.post("api/agent/stop", json={"runId": "a"}, headers=guest(1))
    until(lambda: start(uuid4().hex, guest(1)) == 200)


def test_size_is_limited_by_default_however_it_is_sent(serve):
    visitor = serve(who, public=True, token="owner")
    large = run_input("x" * 300_000)
    assert visitor.post("api/agent", json=large).status_code == 413
    assert visitor.post("api/agent", content=iter([b" " * 100_000] * 3)).status_code == 413
    owner = {"Authorization": "Bearer owner"}
    assert visitor.post("api/agent", json=large, headers=owner).status_code == 200


def test_an_agents_own_routes_are_limited_and_nobody_is_trusted(public):
    route = Route(
        "/ask", lambda request: JSONResponse(is_trusted(request)), methods=["GET", "POST"]
    )
    visitor = public(Target(who, routes=[route]), runs_a_day=2, address_requests_a_minute=5)
    assert [visitor.get("api/ask?q=1").json(), visitor.post("api/ask").json()] == [False, False]
    assert visitor.get("api/ask?q=1").status_code == 429
    assert [visitor.get("api/ask").status_code for _ in range(3)] == [200, 200, 429]


def test_an_identity_token_must_be_signed_and_fresh(serve):
    visitor = serve(who, lambda _: None, login_url="/login", embed_secret=SECRET)
    assert visitor.get("").status_code == 303
    assert visitor.get("?embed=https://shop.example").status_code == 200
    wrong = [identity("x" * 32), identity(exp=1), identity(exp=None), identity(sub=None)]
    unsigned = "eyJhbGciOiJub25lIn0." + identity()["Booth-Identity"].split(".")[1] + "."
    wrong += [{}, identity(sub=""), {"Booth-Identity": "a.b"}, {"Booth-Identity": unsigned}]
    assert {status(visitor, headers) for headers in wrong} == {401}
    visitor.headers.update(identity())
    assert said(events_of(visitor)) == "ann"
    assert visitor.post("api/agent", json=run_input("x" * 300_000)).status_code == 413


def test_a_named_site_may_frame_the_page_and_no_more(serve):
    visitor = serve(who, public=True, embed_origins=["https://Shop.example:443/"])
    policy = "content-security-policy"
    assert visitor.get("").headers[policy] == "frame-ancestors 'self' https://shop.example"
    assert serve(who, public=True).get("").headers[policy] == "frame-ancestors 'self'"
    assert status(visitor, {"Origin": "https://shop.example"}) == 403
