"""Sign-in by a host app or by a proxy, and what every way of signing in has."""

import inspect
import re
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from booth.server.errors import SetupError, refusal
from booth.server.proxies import is_from_proxy
from booth.server.signin import pages
from booth.server.visitors import User

type Identity = User | str | int | None
type Identify = Callable[[Request], Identity | Awaitable[Identity]]

PREFIX = "/auth/"  # the routes under it are open to all
SIGN_OUT = "auth/sign-out"
SIGNED_OUT = "auth/signed-out"


class SignIn:
    is_forgeable = False  # by a page that has got at the server through DNS rebinding

    def __init__(self, logout_url: str | None = None) -> None:
        self._logout_url = checked_url(logout_url, "The logout URL")

    async def user(self, request: Request) -> User | None:
        raise NotImplementedError

    def login_url(self, request: Request, back: str) -> str | None:
        """Where a visitor signs in, and is then sent to the path `back`."""
        return None

    async def close(self) -> None:
        pass

    def routes(self) -> list[Route]:
        return [
            Route(f"/{SIGN_OUT}", self.sign_out, methods=["POST"]),
            Route(f"/{SIGNED_OUT}", self.signed_out),
        ]

    async def sign_out(self, request: Request) -> Response:
        """Tells the page where to go, once it has erased what it stored."""
        return JSONResponse({"url": self._logout_url or SIGNED_OUT})

    async def signed_out(self, request: Request) -> Response:
        return pages.message(request, pages.SIGNED_OUT if self._logout_url else pages.ERASED, "../")


class HostApp(SignIn):
    def __init__(self, identify: Identify, login_url: str | None, logout_url: str | None) -> None:
        super().__init__(logout_url)
        self._identify = identify
        self._login_url = checked_url(login_url, "login_url")

    async def user(self, request: Request) -> User | None:
        try:
            found = await run_in_threadpool(self._identify, request)
            given = await found if inspect.isawaitable(found) else found
        except HTTPException as error:
            raise refusal(error.status_code, str(error.detail), headers=error.headers) from None
        name = given.id if isinstance(given, User) else given
        if name is None or name is False or name == "":
            return None
        # `True`, or an object's address, would put people in one another's runs.
        if isinstance(name, bool) or not isinstance(name, str | int):
            kind = type(name).__name__
            raise TypeError(f"identify must return a str, an int, a User or None, not {kind}")
        return given if isinstance(given, User) else User(name)

    def login_url(self, request: Request, back: str) -> str | None:
        if not self._login_url:
            return None
        url = urlsplit(self._login_url)
        if url.netloc:  # another site cannot tell this one from a path
            back = origin_of(request) + back
        query = "&".join(filter(None, [url.query, urlencode({"next": back})]))
        return url._replace(query=query).geturl()


class UserHeader(SignIn):
    is_forgeable = True

    def __init__(self, header: str, logout_url: str | None) -> None:
        super().__init__(logout_url)
        if not re.fullmatch(r"[\w-]+", header, re.ASCII):
            raise SetupError("--user-header must be a header's name, such as X-Forwarded-User.")
        self._header = header

    async def user(self, request: Request) -> User | None:
        names = request.headers.getlist(self._header)
        if names and not is_from_proxy(request):
            hint = "The server's owner can name the proxy's address with --trusted-proxy."
            raise refusal(401, f"{self._header} did not come from a trusted proxy.", hint)
        if len(names) > 1:  # one of them is the visitor's own
            raise refusal(400, f"{self._header} came twice. The proxy must replace it.")
        name = "".join(names).encode("latin-1").decode(errors="backslashreplace").strip()
        return User(name) if name else None


def origin_of(request: Request) -> str:
    return f"{request.base_url.scheme}://{request.base_url.netloc}"


def home_of(request: Request) -> str:
    """The page's path, as the browser sees it."""
    return f"{request.scope.get('root_path', '')}/"


def checked_url(url: str | None, what: str) -> str | None:
    if url and not re.match(r"/|https?://", url):
        raise SetupError(f"{what} must begin with /, http:// or https://.")
    return url
