"""Puts the page, the gateway and the guard together as one ASGI app."""

import inspect
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Unpack

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route

from booth.server.agents.adapters import adapt
from booth.server.config import Config, Options, read_config
from booth.server.errors import Refusal, SetupError
from booth.server.faults import Fault
from booth.server.gateway.disk import DiskStore
from booth.server.gateway.embedded import EmbeddedStore
from booth.server.gateway.endpoint import Gateway
from booth.server.gateway.sources import Source, in_process, with_private_threads
from booth.server.gateway.store import Store
from booth.server.guard import Access, Guard
from booth.server.limits import Limits
from booth.server.page import Customization, Page
from booth.server.signin.method import HostApp, Identify, SignIn
from booth.server.targets import Target, page_defaults, path_of, targets_of
from booth.server.visitors import may_keep_history
from booth.settings import Settings
from booth.wire.gateway import GATEWAY_HEADER


def create_app(
    agent: object,
    *,
    identify: Identify | None,
    login_url: str | None = None,
    logout_url: str | None = None,
    settings: Settings | str | os.PathLike[str] | None = None,
    app: str | os.PathLike[str] | None = None,
    packages: Sequence[str] = (),
    redis: str | None = None,
    database: str | os.PathLike[str] | None = None,
    **options: Unpack[Options],
) -> Starlette:
    """The page and the gateway, to mount under any prefix.

    `agent` is the URL of an AG-UI endpoint, a function or generator of the request, a Pydantic AI
    or Agno agent, or a compiled LangGraph graph. A list of them, or a dict by name, gives a picker.

    `identify` returns the signed-in user's id, or None to refuse the request; it has no default
    because the host app's `dependencies=` do not cover a mount. With `identify=None`, runs need
    the token, or must come straight from this machine if there is none. `login_url` and
    `logout_url` are the host app's own pages for signing in and out.

    With `database`, a PostgreSQL URL or the path of a SQLite file, the server keeps signed-in
    users' conversations.

    `options` stand in for the `BOOTH_*` variables: `token=` for `BOOTH_TOKEN`, and so on.
    """
    custom = Customization(
        Path(settings) if isinstance(settings, str | os.PathLike) else settings,
        Path(app) if app else None,
        packages,
    )
    if (login_url or logout_url) and not identify:
        raise SetupError("login_url and logout_url need identify.")
    sign_in = HostApp(identify, login_url, logout_url) if identify else None
    return Service(
        targets_of(agent), read_config(options), custom, sign_in, redis, database=database
    ).app


class Service:
    """The app, and the parts of it that a process needs to start and stop."""

    def __init__(
        self,
        targets: Sequence[Target],
        config: Config,
        custom: Customization,
        sign_in: SignIn | None = None,
        redis: str | None = None,
        fault: Fault | None = None,
        debug: bool = False,
        data: Path | None = None,
        database: str | os.PathLike[str] | None = None,
    ) -> None:
        self._targets = targets
        self.access = Access(config, sign_in, is_free=all(each.is_free for each in targets))
        if database and not sign_in:
            raise SetupError("A database keeps each user's conversations, so it needs sign-in.")
        self.gateway, self._history = _open_gateway(redis, data, database, config.limits)
        self._quotas = None
        if config.public or config.embed_secret:
            from booth.server.quotas import Quotas  # with its library

            self._quotas = Quotas(config.limits.public, redis)
        defaults = page_defaults(targets) | ({"debug": True} if debug else {})
        page = Page(defaults, custom, self._settings_for)
        cors = Middleware(
            CORSMiddleware,
            allow_origins=config.origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=[GATEWAY_HEADER, "Retry-After"],
        )
        guard = Middleware(Guard, self.access, [each.public_id for each in targets])
        self.app = Starlette(
            routes=[
                Route("/api/health", self._health),
                self._api(fault or Fault("")),
                *(sign_in.routes() if sign_in else ()),
                *page.routes(),
            ],
            middleware=[cors, guard] if config.origins else [guard],
            exception_handlers={Refusal: _refuse, ClientDisconnect: _client_left},
            lifespan=self._lifespan,
        )

    def _settings_for(self, request: Request) -> Settings:
        settings = self.access.settings_for(request)
        if self._history and may_keep_history(request):
            settings["history"] = "api/history/"
        return settings

    def _api(self, fault: Fault) -> Mount:
        routes = [route for each in self._targets for route in self._routes(each, fault)]
        routes += self._history
        own = [route for each in self._targets for route in each.routes]
        if not (quotas := self._quotas):
            return Mount("/api", routes=[*routes, *own])
        routes.append(Mount("", routes=own, middleware=[Middleware(quotas.routes)]))
        return Mount("/api", routes=routes, middleware=[Middleware(quotas.requests)])

    def _routes(self, target: Target, fault: Fault) -> list[BaseRoute]:
        source = fault.source(self._source(target, target.agent))
        routes = self.gateway.routes(path_of(target, self._targets), source, fault.writes)
        for name, agent in target.endpoints.items():
            routes += self.gateway.routes(f"/{name}/agent", self._source(target, agent))
        return [*routes]

    def _source(self, target: Target, agent: object) -> Source:
        config, is_multiuser = self.access.config, self.access.is_multiuser
        source: Source
        if isinstance(agent, str):
            from booth.server.gateway.relay import Relay  # its HTTP client is slow to import

            source = Relay(agent, config)
        else:
            source = in_process(adapt(agent), is_multiuser)
        if is_multiuser and not (config.shared_threads or target.separates_visitors):
            source = with_private_threads(source)
        return self._quotas.runs(source) if self._quotas else source

    async def _health(self, _: Request) -> Response:
        await self.gateway.store.check()
        return JSONResponse({"status": "ok"})

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        """A mounted app gets none, and then the event loop's end cancels its runs."""
        async with AsyncExitStack() as stack:
            for target in self._targets:
                if target.start:
                    await target.start()
                if target.close:
                    stack.push_async_callback(_call, target.close)
            if self.access.sign_in:
                stack.push_async_callback(self.access.sign_in.close)
            stack.push_async_callback(self.gateway.close)
            self.gateway.start()
            yield


async def _call(function: Callable[[], object]) -> None:
    if inspect.isawaitable(result := function()):
        await result


def require_redis() -> None:
    if not find_spec("redis"):
        raise SetupError("Redis needs an extra. In Booth's folder: pip install '.[redis]'")


def _open_gateway(
    redis: str | None, data: Path | None, database: str | os.PathLike[str] | None, limits: Limits
) -> tuple[Gateway, list[Route]]:
    """With the history's routes, if there is a database."""
    if not database:
        return Gateway(_open_store(redis, data, limits), limits), []
    from booth.server.history.database import Database  # its library is slow to import
    from booth.server.history.routes import keep_history

    opened = Database(database)
    data = data or (opened.file.parent if opened.file else Path(".booth"))
    gateway = Gateway(_open_store(redis, data, limits), limits)
    return gateway, keep_history(gateway, opened, limits)


def _open_store(redis: str | None, data: Path | None, limits: Limits) -> Store:
    if redis is None:
        return DiskStore(data / "runs", limits) if data else EmbeddedStore(limits)
    require_redis()
    from booth.server.gateway.redis_streams import RedisStore

    return RedisStore(redis, limits)


async def _refuse(_: Request, refused: Exception) -> Response:
    assert isinstance(refused, Refusal)
    return refused.response()


async def _client_left(_: Request, __: Exception) -> Response:
    return Response(status_code=400)
