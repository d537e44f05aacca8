"""Puts the page, the gateway and the guard together as one ASGI app."""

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
from starlette.routing import Mount, Route

from booth.server.agents import Agent
from booth.server.errors import Refusal, SetupError
from booth.server.gateway.embedded import EmbeddedStore
from booth.server.gateway.endpoint import Gateway
from booth.server.gateway.sources import Source, in_process, with_private_threads
from booth.server.gateway.store import Store
from booth.server.guard import Access, Guard, Identify, access_from_environment
from booth.server.limits import Limits, limits_from_environment
from booth.server.page import Customization, Page
from booth.settings import Settings
from booth.wire.gateway import GATEWAY_HEADER

RELAYED: Settings = {"agents": [{"url": "api/agent", "gateway": True}]}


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
    gateway = Gateway(open_store(redis, limits), limits)
    api = gateway.routes("/agent", owners_agent(agent, access, limits))
    return assemble(gateway, api, access, Page(RELAYED, custom))


def owners_agent(agent: str | Agent, access: Access, limits: Limits) -> Source:
    source: Source
    if isinstance(agent, str):
        from booth.server.gateway.relay import Relay  # its HTTP client is slow to import

        source = Relay(agent, access, limits)
    else:
        source = in_process(agent)
    return with_private_threads(source) if access.private_threads else source


def open_store(redis: str | None, limits: Limits) -> Store:
    if redis is None:
        return EmbeddedStore(limits)
    if not find_spec("redis"):
        raise SetupError("Redis needs an extra. In Booth's folder: pip install '.[redis]'")
    from booth.server.gateway.redis_streams import RedisStore

    return RedisStore(redis, limits)


def assemble(gateway: Gateway, api: Sequence[Route], access: Access, page: Page) -> Starlette:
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
            Mount("/api", routes=api),
            *page.routes(),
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
