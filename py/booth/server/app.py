"""Puts the page, the gateway and the guard together as one ASGI app."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.util import find_spec
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route, Router
from starlette.types import Receive, Scope, Send

from booth.server.agents import Agent
from booth.server.errors import Refusal, SetupError
from booth.server.gateway.embedded import EmbeddedStore
from booth.server.gateway.endpoint import Gateway
from booth.server.gateway.sources import Relay, in_process
from booth.server.gateway.store import Store
from booth.server.guard import Access, Guard, Identify, access_from_environment
from booth.server.limits import Limits, limits_from_environment
from booth.server.page import Customization, Page
from booth.settings import Settings
from booth.wire.gateway import GATEWAY_HEADER

RELAYED: Settings = {"agents": [{"url": "api/agent", "gateway": True}]}


class Backend:
    """What answers under `api/`, and the settings that describe it. Requests wait for both."""

    def __init__(self) -> None:
        self.ready = asyncio.Event()
        self._router = Router()
        self._settings: Settings = {}

    def provide(self, routes: Sequence[Route], settings: Settings) -> None:
        self._router, self._settings = Router(routes), settings
        self.ready.set()

    async def settings(self) -> Settings:
        await self.ready.wait()
        return self._settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.ready.wait()
        await self._router(scope, receive, send)


def create_app(
    agent: str | Agent,
    *,
    identify: Identify | None,
    settings: Settings | str | os.PathLike[str] | None = None,
    app: str | os.PathLike[str] | None = None,
    packages: Sequence[str] = (),
    redis: str | None = None,
    limits: Limits | None = None,
) -> Starlette:
    """The page and the gateway, to mount under any prefix.

    `agent` is the URL of an AG-UI endpoint, or an async generator function of the request and the
    visitor's id. `identify` returns the signed-in user's id, or None to refuse the request; it has
    no default because the host app's `dependencies=` do not cover a mount. With `identify=None`,
    runs need `BOOTH_TOKEN`, or must come straight from this machine if that is not set.
    """
    limits = limits or limits_from_environment()
    access = access_from_environment(spends=True, identify=identify)
    custom = Customization(
        Path(settings) if isinstance(settings, str | os.PathLike) else settings,
        Path(app) if app else None,
        packages,
    )
    source = Relay(agent, access, limits) if isinstance(agent, str) else in_process(agent)
    gateway = Gateway(open_store(redis, limits), limits)
    backend = Backend()
    backend.provide(gateway.routes("/agent", source), RELAYED)
    return assemble(gateway, backend, access, custom)


def open_store(redis: str | None, limits: Limits) -> Store:
    if redis is None:
        return EmbeddedStore(limits)
    if not find_spec("redis"):
        raise SetupError("Redis needs an extra: pip install 'booth[redis]'")
    from booth.server.gateway.redis_streams import RedisStore

    return RedisStore(redis, limits)


def assemble(
    gateway: Gateway, backend: Backend, access: Access, custom: Customization
) -> Starlette:
    custom.check()

    async def health(_: Request) -> Response:
        await gateway.store.check()
        return JSONResponse({"status": "ok"})

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        """A mounted app gets none, and then the event loop's end cancels its runs."""
        yield
        await gateway.close()

    cors = Middleware(
        CORSMiddleware,
        allow_origins=access.origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=[GATEWAY_HEADER, "Retry-After"],
    )
    return Starlette(
        routes=[
            Route("/api/health", health),
            Mount("/api", backend),
            *Page(backend.settings, custom).routes(),
        ],
        middleware=[*([cors] if access.origins else []), Middleware(Guard, access)],
        exception_handlers={Refusal: _refuse, ClientDisconnect: _nobody_is_listening},
        lifespan=lifespan,
    )


async def _refuse(_: Request, refused: Exception) -> Response:
    assert isinstance(refused, Refusal)
    return refused.response()


async def _nobody_is_listening(_: Request, __: Exception) -> Response:
    return Response(status_code=400)
