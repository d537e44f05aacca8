"""What a proxy in front of `booth serve` says of a request, and whether to believe it."""

import ipaddress
import re
from collections.abc import Sequence
from typing import Any, cast

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from booth.server.errors import SetupError

SCOPE_KEY = "booth.from_proxy"
LOOPBACK = ("127.0.0.0/8", "::1")
PREFIX = re.compile(r"(/[\w~-][\w.~-]*)*", re.ASCII)


class Proxies:
    """Loopback, and the addresses or networks that the owner names."""

    def __init__(self, addresses: Sequence[str] = (), root_path: str = "") -> None:
        try:
            self._networks = [ipaddress.ip_network(each) for each in (*LOOPBACK, *addresses)]
        except ValueError as error:
            raise SetupError(f"--trusted-proxy: {error}") from None
        self._root_path = root_path.rstrip("/")
        if not PREFIX.fullmatch(self._root_path):
            raise SetupError("--root-path must be a path like /chat.")

    def around(self, app: ASGIApp) -> ASGIApp:
        forwarded: Any = ProxyHeadersMiddleware(cast("Any", app), [*map(str, self._networks)])

        async def proxied(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] == "http":
                # Noted first, since X-Forwarded-For then replaces the address that connected.
                peer = parse_address(scope["client"][0]) if scope["client"] else None
                scope[SCOPE_KEY] = any(peer and peer in each for each in self._networks)
                self._set_root_path(scope)
            await forwarded(scope, receive, send)

        return proxied

    def _set_root_path(self, scope: Scope) -> None:
        told = Headers(scope=scope).get("x-forwarded-prefix", "").rstrip("/")
        root = self._root_path or (told if scope[SCOPE_KEY] and PREFIX.fullmatch(told) else "")
        scope["root_path"] = root
        if not f"{scope['path']}/".startswith(f"{root}/"):  # the proxy has stripped it
            scope["path"] = root + scope["path"]


def is_from_proxy(request: Request) -> bool:
    return bool(request.scope.get(SCOPE_KEY))


def is_loopback(host: str) -> bool:
    address = parse_address(host)
    return address.is_loopback if address else host.rpartition(".")[2] == "localhost"


def parse_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]").removeprefix("::ffff:"))
    except ValueError:
        return None
