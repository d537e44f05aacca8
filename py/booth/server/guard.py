"""Decides, for every request, who is asking and whether they may."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from booth.server.config import Config
from booth.server.errors import Refusal, refusal
from booth.server.proxies import is_loopback as is_loopback
from booth.server.proxies import parse_address
from booth.server.signin import pages
from booth.server.signin.method import PREFIX, SIGN_OUT, HostApp, SignIn, home_of
from booth.server.visitors import SCOPE_KEY, User, Visitor, guest_id, name_of, owner_of
from booth.settings import Account, Settings
from booth.wire.gateway import (
    AGENT_CODE,
    AGENT_HEADER,
    GATEWAY_HEADER,
    IDENTITY_HEADER,
    LOGIN_CODE,
    OWNER_CODE,
    OWNER_HEADER,
    STOP_PATH,
    TOKEN_CODE,
    VISITOR_HEADER,
)

COOKIE = "booth_visitor"
COOKIE_SECONDS = 400 * 24 * 60 * 60  # the longest that browsers keep one
COOKIE_PATHS = {"/", "/index.html", "/settings.json"}
OPEN_PATHS = {"/api/health", "/embed.js"}
ENTRANCES = {"/", "/index.html", "/kb", "/service"}
GUEST_SECRET = re.compile(r"[\w-]{16,128}", re.ASCII)
AGENT_PATH = re.compile(r"/api/agents/(\w+)/")
PROXY_HEADERS = {"forwarded", "via", "x-real-ip"} | {
    f"x-forwarded-{name}" for name in ("for", "host", "proto")
}


@dataclass(frozen=True)
class Access:
    config: Config
    sign_in: SignIn | None
    is_free: bool  # a run costs the owner nothing, so a stranger may start one

    @property
    def has_users(self) -> bool:
        return bool(self.sign_in or self.config.embed_secret)

    @property
    def is_multiuser(self) -> bool:
        return bool(self.config.token or self.config.public or self.has_users)

    def settings_for(self, request: Request) -> Settings:
        settings: Settings = {}
        if self.config.embed_origins:
            settings["embedOrigins"] = self.config.embed_origins
        if owner := owner_of(request):
            settings["owner"] = owner
        if self.sign_in:
            account: Account = {"name": name_of(request), "signOut": SIGN_OUT} if owner else {}
            if url := self.sign_in.login_url(request, home_of(request)):
                account["signIn"] = url
            settings["account"] = account
        return settings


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


class _NotSignedIn(Exception):
    pass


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
            framers = " ".join(["'self'", *self.config.origins, *self.config.embed_origins])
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
            if path.startswith(PREFIX):
                if request.method != "GET":
                    self._check_site(request)
            elif path not in OPEN_PATHS:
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
        except _NotSignedIn:
            app = self._ask_to_sign_in(request, path)
        except Refusal as refused:
            app = refused.response()
        await app(scope, receive, send_with_headers)

    def _ask_to_sign_in(self, request: Request, path: str) -> Response:
        if path in ENTRANCES and (sign_in := self.access.sign_in):
            query = request.scope["query_string"].decode("latin-1")
            back = home_of(request) + path[1:] + (f"?{query}" if query else "")
            if url := sign_in.login_url(request, back):
                return pages.to_login(request, url)
            if "text/html" in request.headers.get("accept", ""):
                return pages.message(request, pages.NOT_SIGNED_IN, "", 401)
        hint = "Sign in, then try again."
        return refusal(401, "You are not signed in.", hint, code=LOGIN_CODE).response()

    def _check_host(self, request: Request) -> None:
        """Stops DNS rebinding. Such a page has no token or login, so those allow any name."""
        name, sign_in = _host_name(request), self.access.sign_in
        if is_loopback(name) or parse_address(name) or name in self.config.hosts:
            return
        if self.config.hosts or not self.access.is_multiuser or (sign_in and sign_in.is_forgeable):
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
        is_guest_by_token = self.access.sign_in and self._has_token(request)
        expected, owner = request.headers.get(OWNER_HEADER) or None, owner_of(request)
        if expected != owner and not is_guest_by_token:
            if not owner and self.access.has_users:  # an expired session, where guests may enter
                raise _NotSignedIn
            raise refusal(409, "This page was opened for another user.", hint, code=OWNER_CODE)
        addressed = named[1] if (named := AGENT_PATH.match(path)) else self.agent_ids[0]
        if request.headers[AGENT_HEADER] != addressed or (
            named and addressed not in self.agent_ids[1:]
        ):
            raise refusal(409, "This page was opened for another agent.", hint, code=AGENT_CODE)

    async def _admit(self, request: Request, is_api: bool) -> tuple[Visitor, str | None]:
        """The visitor, and the secret for their cookie if that is how they are known."""
        access, config = self.access, self.config
        has_token = self._has_token(request)
        is_foreign = is_api and request.headers.get("origin") in config.origins
        if is_api:
            self._check_site(request)
        if config.embed_secret and (identity := request.headers.get(IDENTITY_HEADER)):
            from booth.server.signin.tokens import user_of  # its cryptography is slow to import

            holder = user_of(identity, config.embed_secret)
            # A shop's customer 7 is not the employee 7 whom a provider or a proxy names.
            if access.sign_in and not isinstance(access.sign_in, HostApp):
                holder = User(f"widget:{holder.id}", holder.name)
            return Visitor.of(holder, trusted=False), None
        if access.sign_in and not has_token and not is_foreign:
            if user := await access.sign_in.user(request):
                return Visitor.of(user, trusted=True), None
            if not config.public and (is_api or not self._may_be_widget(request)):
                raise _NotSignedIn
        # A server that is meant to be reached from outside may stand behind a traceless proxy.
        trusted = has_token if access.is_multiuser else _is_local(request)
        if is_api and not trusted and not config.public:
            if config.embed_secret and not config.token:
                raise _NotSignedIn
            if config.token or not access.is_free:
                raise self._needs_token()
        is_limited = config.public and not trusted
        # A page in another site's frame has no cookies.
        may_name_itself = has_token or config.public or config.embed_origins
        if may_name_itself and (named := request.headers.get(VISITOR_HEADER)) is not None:
            if not GUEST_SECRET.fullmatch(named):
                raise refusal(400, f"{VISITOR_HEADER} must be 16 to 128 letters, digits, - or _.")
            return Visitor(guest_id(named), trusted, is_limited=is_limited), None
        cookie = request.cookies.get(COOKIE, "")
        if not GUEST_SECRET.fullmatch(cookie):
            cookie = secrets.token_urlsafe(24)
        return Visitor(guest_id(cookie), trusted, is_limited=is_limited), cookie

    def _may_be_widget(self, request: Request) -> bool:
        """A widget needs the page's files before it can present its identity token."""
        is_entrance = _path_within_app(request.scope) in ENTRANCES
        return bool(self.config.embed_secret) and (
            "embed" in request.query_params or not is_entrance
        )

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


def _path_within_app(scope: Scope) -> str:
    path: str = scope["path"]
    root: str = scope.get("root_path", "")
    return path[len(root) :] if path.startswith(root + "/") else path
