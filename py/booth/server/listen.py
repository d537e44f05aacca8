"""Runs the app under uvicorn.

This subclasses parts of uvicorn that are not public, so pyproject.toml bounds its version.
"""

import asyncio
import errno
import gc
import logging
import socket
import sys
from contextlib import suppress
from time import monotonic
from types import FrameType

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from booth.server.app import Service
from booth.server.errors import Refusal, SetupError
from booth.server.proxies import Proxies, is_loopback

BACKLOG = 2048
OPEN_FILES = 10_240
# The simple dialect's longest message takes 96 kB of a URL.
HEAD_BYTES = 256 * 1024


def bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise SetupError(f"Port {port} is in use. Choose another with --port.") from None
        raise SetupError(f"Cannot listen on {host}, port {port}: {error}") from None
    # Connections inherit this. asyncio sets it only on sockets that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _allow_more_open_files() -> None:
    """A relayed run holds two, and the usual soft limit is 256 or 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):  # macOS has a ceiling below the hard limit
            wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
            if 0 <= soft < wanted:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class _Http(HttpToolsProtocol):
    """httptools costs less for each write than h11. This lifts its 64 kB limit on a URL, and
    gives it the limit on headers that it lacks."""

    _head_bytes: int | None = None  # received so far, while a request's head is unfinished

    def data_received(self, data: bytes | memoryview) -> None:
        super().data_received(data)
        if self._head_bytes is not None and not self.transport.is_closing():
            self._head_bytes += len(data)
            if self._head_bytes > HEAD_BYTES:
                self.send_400_response(f"The URL and headers are over {HEAD_BYTES // 1024} kB.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_bytes = 0

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        self.url, _, query = self.url.partition(b"?")
        super().on_headers_complete()  # it schedules the app, which has not yet seen the scope
        self.scope["query_string"] = query


class _Server(uvicorn.Server):
    def __init__(self, service: Service, proxies: Proxies, url: str, is_selftest: bool) -> None:
        # No access log: the simple dialect puts what a person wrote in the query string.
        config = uvicorn.Config(
            proxies.around(service.app),
            interface="asgi3",
            proxy_headers=False,
            access_log=False,
            log_level="warning",
            http=_Http,
            ws="none",
            lifespan="on",
            backlog=BACKLOG,
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)
        self.passed = True
        self._service = service
        self._url = url
        self._is_selftest = is_selftest
        self._signalled = 0.0

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Under `--reload`, one Ctrl-C arrives twice, and a second would skip the clean-up."""
        if not self.should_exit or monotonic() - self._signalled > 2:
            self._signalled = monotonic()
            super().handle_exit(sig, frame)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        try:
            await self._service.gateway.store.check()
        except Refusal:
            raise SetupError("Redis does not answer at the address given in --redis.") from None
        await super().startup(sockets)
        print(f"Booth is at {self._url}", flush=True)

    async def main_loop(self) -> None:
        if self._is_selftest:
            from booth.server.selftest import selftest  # with an HTTP client and the reducer

            self.passed = await selftest(self._url, self._service.access.config.token)
        else:
            await super().main_loop()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._service.gateway.end_runs(), 2)
        await super().shutdown(sockets)


def serve(service: Service, proxies: Proxies, listener: socket.socket, is_selftest: bool) -> bool:
    """Returns when the server has stopped: false if the self-test failed."""
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s: %(message)s")
    host, port = listener.getsockname()[:2]
    if not (service.access.is_free or service.access.is_multiuser or is_loopback(host)):
        print("Other machines cannot start a run until BOOTH_TOKEN is set.", file=sys.stderr)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
    server = _Server(service, proxies, url, is_selftest)
    _allow_more_open_files()
    gc.freeze()  # or each full collection walks all that was imported, and every stream waits
    server.run([listener])
    return server.passed
