"""Sign-in by a proxy's header, by OpenID and by a host app, without a browser."""

import re
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import OctKey
from starlette.testclient import TestClient

from booth.cli import main
from booth.server import SetupError, User, create_app, current_user
from booth.server.app import Service
from booth.server.config import read_config
from booth.server.page import Customization
from booth.server.proxies import Proxies
from booth.server.signin.allow_list import AllowList
from booth.server.signin.method import UserHeader
from booth.server.signin.oidc import OpenId
from booth.server.signin.sessions import FileSessions
from booth.server.targets import targets_of
from server.rig import Visitor, events_of, run_input, said
from support.deployment import CLIENT, serve_provider
from support.servers import free_port, serve_asgi

pytestmark = pytest.mark.usefixtures("built_site")


async def who(request):
    yield current_user()


def served(sign_in, *trusted, root_path="", **options):
    service = Service(targets_of(who), read_config(options), Customization(), sign_in)
    return Proxies(trusted, root_path).around(service.app)


@pytest.mark.parametrize(
    ("peer", "status"), [("127.0.0.1", 200), ("::1", 200), ("10.1.2.3", 200), ("10.2.0.1", 401)]
)
def test_the_header_counts_only_from_a_trusted_address(peer, status):
    app = served(UserHeader("X-User", None), "10.1.0.0/16")
    client = TestClient(app, "http://localhost", client=(peer, 1))
    for forwarded in ("127.0.0.1", "192.0.2.1"):
        headers = {"X-User": "ann", "X-Forwarded-For": forwarded}
        assert client.get("settings.json", headers=headers).status_code == status
    assert client.post("api/agent", json=run_input()).status_code == 401


def test_the_header_names_one_user_and_no_rebound_page_can_send_it(stack):
    url = stack.enter_context(serve_asgi(served(UserHeader("X-User", "/bye"))))
    ann = stack.enter_context(Visitor(url, headers={"X-User": "安".encode()}))
    assert said(events_of(ann)) == "安"
    settings = ann.get("settings.json")
    assert settings.json()["account"]["name"] == "安"
    assert settings.headers["cache-control"] == "no-store"
    assert ann.post("auth/sign-out").json() == {"url": "/bye"}
    assert ann.run().status_code == 200
    assert ann.run(headers={"X-User": "bob", "Last-Event-ID": "0"}).status_code == 410
    assert ann.get("settings.json", headers=[("X-User", "a"), ("X-User", "b")]).status_code == 400
    assert "BOOTH_HOSTS" in ann.get("", headers={"Host": "rebound.example"}).json()["hint"]


@pytest.mark.parametrize("prefix", ["/team/chat", ""])
def test_a_root_path_works_whether_or_not_the_proxy_strips_it(prefix):
    app = served(UserHeader("X-User", None), root_path="/team/chat/")
    client = TestClient(app, "http://localhost", headers={"X-User": "a"}, client=("127.0.0.1", 1))
    assert client.get(f"{prefix}/").status_code == 200
    assert said(events_of(client, path=f"{prefix}/api/agent")) == "a"


def test_a_mount_sends_a_stranger_to_its_login_and_back(serve):
    def identify(request):
        return request.cookies.get("user") and User(7, "Ann")

    visitor = serve(who, identify, login_url="/login?app=1")
    sent = visitor.get("?share=a&lang=zh")
    assert sent.status_code == 303
    assert sent.headers["location"] == "/login?app=1&next=%2F%3Fshare%3Da%26lang%3Dzh"
    assert (visitor.run().status_code, visitor.run().json()["code"]) == (401, "booth.login")
    visitor.cookies["user"] = "yes"
    assert visitor.get("settings.json").json()["account"]["name"] == "Ann"
    assert said(events_of(visitor)) == "7"
    page = serve(who, identify).get("", headers={"Accept": "text/html", "Accept-Language": "zh"})
    assert (page.status_code, "你尚未登录" in page.text) == (401, True)
    with pytest.raises(SetupError, match="login_url must begin with"):
        create_app(who, identify=identify, login_url="javascript:0")


@pytest.mark.parametrize(
    ("rules", "claims", "is_admitted"),
    [
        ("@example.com", {"email": "Ann@Example.com"}, True),
        ("@example.com", {"email": "ann@example.com", "email_verified": False}, False),
        ("email=ann@example.com", {"email": "ann@example.com", "email_verified": "false"}, False),
        ("@example.com", {"email": "ann@notexample.com"}, False),
        ("@example.com", {"email": "ann@example.com@example.org"}, False),
        ("kim@example.com", {"email": "\N{KELVIN SIGN}im@example.com"}, False),
        ("bob@example.com, groups=Help desk", {"groups": ["Help desk"]}, True),
        ("groups=staff", {"groups": "ex-staff"}, False),
        ("*", {}, True),
    ],
)
def test_who_may_enter(rules, claims, is_admitted):
    assert AllowList(rules).admits({"email_verified": True, **claims}) is is_admitted


@pytest.mark.parametrize("rules", ["@", "groups=", "email=@", "example.com"])
def test_a_rule_with_a_part_missing_is_refused(rules):
    with pytest.raises(SetupError, match="is none of"):
        AllowList(rules)


def test_a_widgets_user_is_never_the_proxys_user_of_that_id():
    secret = "s" * 32
    token = jwt.encode({"alg": "HS256"}, {"sub": "7", "exp": 2**40}, OctKey.import_key(secret))
    app = served(UserHeader("X-User", None), embed_secret=secret)
    client = TestClient(app, "http://localhost", headers={"Booth-Identity": token})
    assert said(events_of(client)) == "widget:7"


def through_the_provider(visitor, start):
    """Gives the address to which the provider sends the visitor back."""
    response = visitor.get(start)
    while "auth/callback?" not in (url := response.headers.get("location", "")):
        if url:
            response = visitor.get(response.url.join(url))
        else:
            prompt = re.search(r'name="prompt" value="(\w+)"', response.text)[1]
            form = {"prompt": prompt, "login": "ann@example.com", "password": "any"}
            response = visitor.post(response.url, data=form)
    return url


def test_openid_sessions_on_disk(stack, tmp_path, monkeypatch):
    def worker(allow="@example.com", issuer=None):
        for name, value in {**CLIENT, "BOOTH_OIDC_ALLOW": allow}.items():
            monkeypatch.setenv(name, value)
        sign_in = OpenId(issuer or provider, FileSessions(tmp_path), 3600, None)
        return stack.enter_context(serve_asgi(served(sign_in)))

    host = {"Host": "chat.example"}
    provider = stack.enter_context(serve_provider("http://chat.example/"))
    first, second = worker(), worker()
    ann, eve = (stack.enter_context(Visitor(first)) for _ in range(2))

    def callback(visitor, url, server=first):
        return visitor.get(f"{server}/auth/callback?{urlsplit(url).query}", headers=keyed(visitor))

    def keyed(visitor):
        return {**host, "Cookie": "; ".join(f"{c.name}={c.value}" for c in visitor.cookies.jar)}

    def begin(visitor, back="/"):
        url = visitor.get("auth/sign-in", params={"next": back}, headers=host).headers["location"]
        assert parse_qs(urlsplit(url).query)["code_challenge_method"] == ["S256"]
        return through_the_provider(visitor, url)

    url = begin(ann, "//elsewhere.example/")
    assert callback(eve, url).status_code == 400  # it began in another browser
    done = callback(ann, url, second)
    assert urlsplit(done.headers["location"]).netloc == "chat.example"
    assert said(events_of(ann)) == "ann@example.com"
    assert callback(eve, begin(eve).replace("code=", "code=x")).status_code == 400
    assert eve.run().status_code == 401

    assert ann.post("auth/sign-out", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert ann.get(f"{worker('bob@example.com')}/settings.json").status_code == 401
    assert ann.get(f"{second}/settings.json").status_code == 200
    down = ann.get(f"{worker(issuer=f'http://127.0.0.1:{free_port()}')}/auth/sign-in")
    assert (down.status_code, "could not be reached" in down.text) == (502, True)

    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert ann.get("settings.json").status_code == 401
    FileSessions(tmp_path)
    assert [*tmp_path.iterdir()] == []


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--oidc http://id.example", "begins with https://"),
        ("--oidc https://id.example", "needs BOOTH_OIDC_ALLOW"),
        ("--user-header X:User", "a header's name"),
        ("--trusted-proxy nginx", "--trusted-proxy: 'nginx' does not appear"),
        ("--root-path chat", "a path like /chat"),
        ("--embed-origin https://*.example", "not an origin"),
        ("--logout-url /bye", "needs --user-header or --oidc"),
    ],
)
def test_a_wrong_option_is_named_at_start(options, complaint, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("BOOTH_OIDC_CLIENT_ID", "booth")
    assert main(["serve", "--port", "0", "--data", str(tmp_path), *options.split()]) == 1
    assert complaint in capsys.readouterr().err
