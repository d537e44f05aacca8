"""Decides, for every request, who is asking and whether they may."""

import hashlib
import inspect
import ipaddress
import os
import re
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from booth.server.errors import Refusal, SetupError, refusal
from booth.server.visitors import SCOPE_KEY, Visitor
from booth.wire.gateway import GATEWAY_HEADER, STOP_PATH, TOKEN_CODE, VISITOR_HEADER

type UserId = str | int | None
type Identify = Callable[[Request], UserId | Awaitable[UserId]]

COOKIE = "booth_visitor"
COOKIE_SECONDS = 400 * 24 * 60 * 60  # the longest that browsers keep one
COOKIE_PATHS = {"/", "/index.html", "/settings.json"}
GUEST_SECRET = re.compile(r"[\w-]{16,128}", re.ASCII)
ORIGIN = re.compile(r"https?://[^/*\s]+")
PROXY_HEADERS = {"forwarded", "via", "x-real-ip"} | {
    f"x-forwarded-{name}" for name in ("for", "host", "proto")
}


@dataclass(frozen=True)
class Access:
    spends: bool  # a run costs the owner something, so a stranger may not start one
    identify: Identify | None
    token: str
    origins: list[str]
    hosts: list[str]
    private_threads: bool  # several people may get in, and none may name another's thread


def access_from_environment(*, spends: bool, identify: Identify | None) -> Access:
    token = os.environ.get("BOOTH_TOKEN", "").strip()
    origins = [origin.removesuffix("/") for origin in names_in("BOOTH_ORIGINS")]
    if not (token.isascii() and token.isprintable()):
        raise SetupError("BOOTH_TOKEN travels in a header, so it must be printable ASCII.")
    if origins and not token:
        raise SetupError("BOOTH_ORIGINS needs BOOTH_TOKEN: a page on another origin has no cookie.")
    for origin in origins:
        if not ORIGIN.fullmatch(origin):
            raise SetupError(f"BOOTH_ORIGINS: {origin} is not an origin like https://example.com")
    private_threads = bool(token or identify) and os.environ.get("BOOTH_SHARED_THREADS") != "1"
    return Access(spends, identify, token, origins, names_in("BOOTH_HOSTS"), private_threads)


def names_in(variable: str) -> list[str]:
    return os.environ.get(variable, "").lower().replace(",", " ").split()


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.rpartition(".")[2] == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]").removeprefix("::ffff:"))
    except ValueError:
        return None


def _host_name(request: Request) -> str:
    return re.sub(r":\d+$", "", request.headers.get("host", "")).lower()


def _is_own_origin(request: Request) -> bool:
    host = request.headers.get("host", "").lower()
    return request.headers.get("origin") in (None, f"http://{host}", f"https://{host}")


def _is_local(request: Request) -> bool:
    """Straight from this machine. A proxy connects from loopback too, but leaves traces."""
    return (
        request.client is not None
        and is_loopback(request.client.host)
        and is_loopback(_host_name(request))
        and _is_own_origin(request)
        and PROXY_HEADERS.isdisjoint(request.headers)
        and request.scope["http_version"] != "1.0"  # what an unconfigured nginx speaks
    )


def _guest_id(secret: str) -> str:
    return "guest:" + hashlib.sha256(secret.encode()).hexdigest()[:32]


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app = app
        self.access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        path = _path_within_app(scope)
        is_api = path.startswith("/api/")
        added = {"x-content-type-options": "nosniff"}
        if is_api and path.removesuffix(STOP_PATH).endswith("/agent"):
            added[GATEWAY_HEADER] = "1"
        if not is_api:
            # In a stranger's frame, a person could be tricked into clicking Allow.
            framers = " ".join(["'self'", *self.access.origins])
            added["content-security-policy"] = f"frame-ancestors {framers}"

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in added.items():
                    headers.append(name, value)
            await send(message)

        app = self.app
        try:
            self._check_host(request)
            if path != "/api/health":
                scope[SCOPE_KEY], cookie = await self._admit(request, is_api)
                is_new = cookie != request.cookies.get(COOKIE)
                if cookie and (path in COOKIE_PATHS or (is_api and is_new)):
                    secure = "; Secure" if scope["scheme"] == "https" else ""
                    added["set-cookie"] = (
                        f"{COOKIE}={cookie}; Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly;"
                        f" SameSite=Lax{secure}"
                    )
        except Refusal as refused:
            app = refused.response()
        await app(scope, receive, send_with_headers)

    def _check_host(self, request: Request) -> None:
        """DNS rebinding needs a name of the attacker's, and brings no credential along."""
        access, name = self.access, _host_name(request)
        has_credentials = access.token or access.identify
        if is_loopback(name) or _address(name) or name in access.hosts:
            return
        if access.hosts or not has_credentials:
            hint = "Its owner can list that name in BOOTH_HOSTS."
            raise refusal(403, f"This server does not answer to the name {name!r}.", hint)

    def _check_site(self, request: Request) -> None:
        if request.headers.get("origin") in self.access.origins:
            return
        site = request.headers.get("sec-fetch-site")
        # The browser's own word counts first: a proxy may have rewritten Host.
        if site == "same-origin" or (site in (None, "none") and _is_own_origin(request)):
            return
        hint = "The server's owner can allow this page in BOOTH_ORIGINS."
        raise refusal(403, "Requests from another site are refused.", hint)

    async def _admit(self, request: Request, is_api: bool) -> tuple[Visitor, str | None]:
        """The visitor, and the secret for their cookie if that is how they are known."""
        access = self.access
        has_token = self._has_token(request)
        is_foreign = is_api and request.headers.get("origin") in access.origins
        if is_api:
            self._check_site(request)
        if access.identify and not has_token and not is_foreign:
            return Visitor(await _user_id(access.identify, request), trusted=True), None
        trusted = has_token if access.token else _is_local(request)
        if is_api and not trusted and (access.token or access.spends):
            raise self._needs_token()
        if has_token and (named := request.headers.get(VISITOR_HEADER)) is not None:
            if not GUEST_SECRET.fullmatch(named):
                raise refusal(400, f"{VISITOR_HEADER} must be 16 to 128 letters, digits, - or _.")
            return Visitor(_guest_id(named), trusted), None
        cookie = request.cookies.get(COOKIE, "")
        if not GUEST_SECRET.fullmatch(cookie):
            cookie = secrets.token_urlsafe(24)
        return Visitor(_guest_id(cookie), trusted), cookie

    def _has_token(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        token = self.access.token
        return (
            bool(token)
            and scheme.lower() == "bearer"
            and secrets.compare_digest(given.strip().encode(), token.encode())
        )

    def _needs_token(self) -> Refusal:
        hint = (
            "Enter the token that the server's owner set in BOOTH_TOKEN."
            if self.access.token
            else "None is set, so it answers its own machine only. Start it with BOOTH_TOKEN set."
        )
        return refusal(
            401,
            "This server needs an access token.",
            hint,
            code=TOKEN_CODE,
            headers={"www-authenticate": "Bearer"},
        )


async def _user_id(identify: Identify, request: Request) -> str:
    try:
        found = await run_in_threadpool(identify, request)
        user = await found if inspect.isawaitable(found) else found
    except HTTPException as error:
        raise refusal(error.status_code, str(error.detail), headers=error.headers) from None
    if user is None or user is False or user == "":
        raise refusal(401, "You are not signed in.", "Sign in, then reload.", code="booth.login")
    # `True`, or an object's address, would put people in one another's runs.
    if isinstance(user, bool) or not isinstance(user, str | int):
        raise TypeError(f"identify must return a str, an int or None, not {type(user).__name__}")
    return "user:" + quote(str(user), safe="@")


def _path_within_app(scope: Scope) -> str:
    path: str = scope["path"]
    root: str = scope.get("root_path", "")
    return path[len(root) :] if path.startswith(root + "/") else path
