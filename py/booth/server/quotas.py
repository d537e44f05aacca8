"""Holds people from outside to the public limits, so that the owner's bill has a ceiling."""

import ipaddress
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from contextvars import ContextVar
from typing import NamedTuple

from limits import RateLimitItem, RateLimitItemPerDay, RateLimitItemPerMinute
from limits.aio.storage import MemoryStorage, RedisStorage
from limits.aio.strategies import FixedWindowRateLimiter
from limits.errors import StorageError
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from booth.server.errors import Refusal, refusal
from booth.server.gateway.sources import Call, Frames, Source
from booth.server.limits import PublicLimits
from booth.server.proxies import parse_address
from booth.server.visitors import is_limited, visitor_of

YOURS = "You have sent too many messages."
NETWORK = "Too many messages have come from your network."
ALL = "This chat has reached its limit for today."


class Caller(NamedTuple):
    visitor: str
    address: str


class Rate(NamedTuple):
    limit: RateLimitItem
    key: str
    complaint: str


# A run's task inherits it from the request that started the run.
_caller: ContextVar[Caller | None] = ContextVar("booth.caller", default=None)


class Quotas:
    """Rates are counted in Redis if there is one. Runs at once are counted in this process."""

    def __init__(self, limits: PublicLimits, redis: str | None) -> None:
        self._limits = limits
        self._going: Counter[str] = Counter()
        self._limiter = FixedWindowRateLimiter(_redis_storage(redis) if redis else MemoryStorage())

    def requests(self, app: ASGIApp) -> ASGIApp:
        """Middleware for the whole API: the size of each request, and their rate."""

        async def limited(scope: Scope, receive: Receive, send: Send) -> None:
            request = Request(scope)
            caller = Caller(visitor_of(request), _address(request)) if is_limited(request) else None
            _caller.set(caller)
            if caller:
                rate = RateLimitItemPerMinute(self._limits.address_requests_a_minute)
                await self._count([Rate(rate, f"requests {caller.address}", NETWORK)])
                receive = self._bounded(request, receive)
            await app(scope, receive, send)

        return limited

    def routes(self, app: ASGIApp) -> ASGIApp:
        """Middleware for an agent's own routes. Any that is given input may call a model."""

        async def limited(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["method"] in ("GET", "DELETE") and not scope["query_string"]:
                return await app(scope, receive, send)
            async with self._run():
                return await app(scope, receive, send)

        return limited

    def runs(self, source: Source) -> Source:
        """Counts a run when it starts, and until it ends. Joining or stopping one is free."""

        async def limited(call: Call) -> Frames:
            async with self._run(), aclosing(source(call)) as frames:
                async for arrived in frames:
                    yield arrived

        return limited

    @asynccontextmanager
    async def _run(self) -> AsyncIterator[None]:
        if not (caller := _caller.get()):
            yield
            return
        limits, (visitor, address) = self._limits, caller
        if (
            self._going[visitor] >= limits.visitor_runs_at_once
            or self._going[address] >= limits.address_runs_at_once
        ):
            raise _too_many("Too many answers are being written at once.", 5)
        self._going.update(caller)
        try:
            await self._count(
                [
                    Rate(RateLimitItemPerMinute(limits.visitor_runs_a_minute), visitor, YOURS),
                    Rate(RateLimitItemPerMinute(limits.address_runs_a_minute), address, NETWORK),
                    Rate(RateLimitItemPerDay(limits.visitor_runs_a_day), visitor, YOURS),
                    Rate(RateLimitItemPerDay(limits.address_runs_a_day), address, NETWORK),
                    Rate(RateLimitItemPerDay(limits.runs_a_day), "all", ALL),
                ]
            )
            yield
        finally:
            self._going -= Counter(caller)  # which also drops a count of zero

    async def _count(self, rates: Sequence[Rate]) -> None:
        try:
            # All are tested first, so that a refused run uses up none of them.
            for is_within in (self._limiter.test, self._limiter.hit):
                for limit, key, complaint in reversed(rates):
                    if not await is_within(limit, key):
                        window = await self._limiter.get_window_stats(limit, key)
                        raise _too_many(complaint, window.reset_time - time.time())
        except StorageError:
            raise refusal(503, "The server cannot reach Redis.", "Try again in a moment.") from None

    def _bounded(self, request: Request, receive: Receive) -> Receive:
        limit, size = self._limits.body_bytes, len(request.scope["query_string"])

        def check(size: int) -> None:
            if size > limit:
                hint = "Start a new conversation, or attach less."
                raise refusal(413, f"The request is larger than {limit / 1024:.4g} kB.", hint)

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            check(size := size + len(message.get("body", b"")))
            return message

        check(size + int(request.headers.get("content-length", 0)))
        return counted


def _redis_storage(url: str) -> RedisStorage:
    uri = url.replace("unix://", "redis+unix://")
    return RedisStorage(uri, True, "redispy", key_prefix="booth:rate", socket_timeout=5)


def _address(request: Request) -> str:
    address = parse_address(request.client.host) if request.client else None
    if address and address.version == 6:  # one subscriber has a whole /64 to choose from
        return str(ipaddress.ip_network((address, 64), strict=False))
    return str(address)


def _too_many(complaint: str, seconds: float) -> Refusal:
    seconds = max(1, math.ceil(seconds))
    hint = f"Try again in about {math.ceil(seconds / 3600)} h." if seconds > 60 else None
    return refusal(429, complaint, hint, headers={"retry-after": str(seconds)})
