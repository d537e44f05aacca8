"""First and later visits, on loopback and on a slow line with a slow processor."""

import asyncio
import math

from race import scripts
from race.run import now, p95
from race.servers import behind_slow_link

MEGABITS, SLOWDOWN = 20, 4
BYTES = """skip => ["navigation", "resource"].flatMap(type => performance.getEntriesByType(type))
    .filter(e => !e.name.startsWith(skip)).reduce((sum, e) => sum + e.transferSize, 0)"""
STARTED = "document.documentElement.dataset.run !== 'loading'"


def slowly(workload):
    async def slow(run):
        run.url = behind_slow_link(run.url, MEGABITS)
        await workload(run, SLOWDOWN)

    return slow


async def visits(run, slowdown=1):
    # Warm is the third visit: V8 writes its code cache on the second.
    for sentinel, prefix in enumerate(["cold_", None, "warm_"]):
        run.server.script, run.server.written = scripts.hello(sentinel), {}
        async with run.observed(prefix or "second_"):
            usable, token = await send_at_once(run, sentinel, slowdown)
        end, origin = token or now(), await run.page.evaluate("performance.timeOrigin")
        await run.slow_down(1)  # a throttled renderer spins, and so never looks quiet
        await run.settle()
        scopes = [run.page, *run.page.workers, *run.context.service_workers]
        if prefix:
            fetched = sum([await scope.evaluate(BYTES, run.server.url) for scope in scopes])
            run.record(True, prefix, composer_ms=usable - origin)
            run.record(token, prefix, first_token_ms=end - origin, kB=fetched / 1000)


async def send_at_once(run, sentinel, slowdown):
    """When the composer was usable, and when the first token was painted."""
    usable = await run.open(slowdown)
    await run.cdp.send("Input.insertText", {"text": "Go"})
    for attempt in range(int(run.timeout * 10)):
        await run.press("Enter", "\r", 13)
        if attempt:  # the composer was there, but did not take the message until now
            usable = run.seen("enter")[-1][0]
        if (
            await run.until(lambda: run.painted(sentinel), 0.1)
            or not run.server.script
            or not await run.page.evaluate("__probe.draft()")
        ):
            break
    return usable, await run.until(lambda: run.painted(sentinel), run.timeout)


async def typing(run, slowdown=1):
    """Types from the composer's first paint until just after Python has taken over."""
    async with run.observed(""):
        await type_while_starting(run, slowdown)


async def type_while_starting(run, slowdown):
    await run.open(slowdown)
    run.typed = []
    typist = asyncio.create_task(run.type_for(math.inf))
    try:
        await run.shown(STARTED)
        await asyncio.sleep(0.3)
    finally:
        typist.cancel()
    await run.until(lambda: len(run.seen("key")) == len(run.typed), 5)
    keys = run.key_delays()
    run.record(True, keys=len(keys), key_p95_ms=p95(keys), key_worst_ms=max(keys))
    await run.check_draft()
