"""Decides, for every request, who is asking and whether they may."""

import inspect
import ipaddress
import re
import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from booth.server.config import Config
from booth.server.errors import Refusal, refusal
from booth.server.visitors import SCOPE_KEY, Visitor, guest_id, owner_of, user_id
from booth.wire.gateway import (
    AGENT_CODE,
    AGENT_HEADER,
    GATEWAY_HEADER,
    OWNER_CODE,
    OWNER_HEADER,
    STOP_PATH,
    TOKEN_CODE,
    VISITOR_HEADER,
)

type UserId = str | int | None
type Identify = Callable[[Request], UserId | Awaitable[UserId]]

COOKIE = "booth_visitor"
COOKIE_SECONDS = 400 * 24 * 60 * 60  # the longest that browsers keep one
COOKIE_PATHS = {"/", "/index.html", "/settings.json"}
GUEST_SECRET = re.compile(r"[\w-]{16,128}", re.ASCII)
AGENT_PATH = re.compile(r"/api/agents/(\w+)/")
PROXY_HEADERS = {"forwarded", "via", "x-real-ip"} | {
    f"x-forwarded-{name}" for name in ("for", "host", "proto")
}


@dataclass(frozen=True)
class Access:
    config: Config
    identify: Identify | None
    is_free: bool  # a run costs the owner nothing, so a stranger may start one

    @property
    def is_multiuser(self) -> bool:
        return bool(self.config.token or self.identify)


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


class Guard:
    def __init__(self, app: ASGIApp, access: Access, agent_ids: Sequence[str]) -> None:
        self.app = app
        self.agent_ids = agent_ids
        self.config = access.config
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
            framers = " ".join(["'self'", *self.config.origins])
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
                if is_api and AGENT_HEADER in request.headers:
                    self._check_page_is_current(request, path)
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
        """Stops DNS rebinding. Such a page has no token or login, so those allow any name."""
        name = _host_name(request)
        if is_loopback(name) or _address(name) or name in self.config.hosts:
            return
        if self.config.hosts or not self.access.is_multiuser:
            hint = "Its owner can list that name in BOOTH_HOSTS."
            raise refusal(403, f"This server does not answer to the name {name!r}.", hint)

    def _check_site(self, request: Request) -> None:
        if request.headers.get("origin") in self.config.origins:
            return
        site = request.headers.get("sec-fetch-site")
        # Sec-Fetch-Site counts before Origin, since a proxy may have rewritten Host.
        if site == "same-origin" or (site in (None, "none") and _is_own_origin(request)):
            return
        hint = "The server's owner can allow this page in BOOTH_ORIGINS."
        raise refusal(403, "Requests from another site are refused.", hint)

    def _check_page_is_current(self, request: Request, path: str) -> None:
        """A tab may stay open while another user signs in, or the server gets another agent."""
        hint = "Reload the page."
        # With the token, a signed-in user is admitted as a guest.
        is_guest_by_token = self.access.identify and self._has_token(request)
        if (request.headers.get(OWNER_HEADER) or None) != owner_of(
            request
        ) and not is_guest_by_token:
            raise refusal(409, "This page was opened for another user.", hint, code=OWNER_CODE)
        addressed = named[1] if (named := AGENT_PATH.match(path)) else self.agent_ids[0]
        if request.headers[AGENT_HEADER] != addressed or (
            named and addressed not in self.agent_ids[1:]
        ):
            raise refusal(409, "This page was opened for another agent.", hint, code=AGENT_CODE)

    async def _admit(self, request: Request, is_api: bool) -> tuple[Visitor, str | None]:
        """The visitor, and the secret for their cookie if that is how they are known."""
        access = self.access
        has_token = self._has_token(request)
        is_foreign = is_api and request.headers.get("origin") in self.config.origins
        if is_api:
            self._check_site(request)
        if access.identify and not has_token and not is_foreign:
            return Visitor(await _signed_in_user(access.identify, request), trusted=True), None
        trusted = has_token if self.config.token else _is_local(request)
        if is_api and not trusted and (self.config.token or not access.is_free):
            raise self._needs_token()
        if has_token and (named := request.headers.get(VISITOR_HEADER)) is not None:
            if not GUEST_SECRET.fullmatch(named):
                raise refusal(400, f"{VISITOR_HEADER} must be 16 to 128 letters, digits, - or _.")
            return Visitor(guest_id(named), trusted), None
        cookie = request.cookies.get(COOKIE, "")
        if not GUEST_SECRET.fullmatch(cookie):
            cookie = secrets.token_urlsafe(24)
        return Visitor(guest_id(cookie), trusted), cookie

    def _has_token(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        token = self.config.token
        return (
            bool(token)
            and scheme.lower() == "bearer"
            and secrets.compare_digest(given.strip().encode(), token.encode())
        )

    def _needs_token(self) -> Refusal:
        hint = (
            "Enter the token that the server's owner set in BOOTH_TOKEN."
            if self.config.token
            else "None is set, so it answers its own machine only. Start it with BOOTH_TOKEN set."
        )
        return refusal(
            401,
            "This server needs an access token.",
            hint,
            code=TOKEN_CODE,
            headers={"www-authenticate": "Bearer"},
        )


async def _signed_in_user(identify: Identify, request: Request) -> str:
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
    return user_id(str(user))


def _path_within_app(scope: Scope) -> str:
    path: str = scope["path"]
    root: str = scope.get("root_path", "")
    return path[len(root) :] if path.startswith(root + "/") else path
