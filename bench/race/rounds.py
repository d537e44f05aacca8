"""Starts the servers, and gives each target and workload a browser of its own, in turn."""

import asyncio
import os
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

from playwright.async_api import Error, async_playwright

from race import peers, profiling, servers
from race.goals import GOALS, seconds_to_decide
from race.run import Run
from race.workloads import WORKLOADS
from support.servers import BoothProcess

LONGEST = 60  # seconds that Booth gets for an answer, and a peer where a goal hangs on it
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def entrants(name, options):
    """Each target and scale for this workload, Booth's first."""
    workload, usual = WORKLOADS[name], options.scale[0]
    if "booth" in options.targets:
        yield from (("booth", scale) for scale in (options.scale if workload.grows else [usual]))
    rivals = {rival for goal in GOALS if goal.workload == name for rival in goal.rivals}
    for target in options.targets if workload.has_peers else ():
        is_wanted = options.chose_targets or target in (*peers.FULL_PRODUCTS, *rivals)
        if target != "booth" and is_wanted:
            yield target, usual


def profilers(target, options):
    """Each gets a pass of its own, since Python's would distort the trace."""
    if not options.profile:
        return [None]
    return [profiling.chrome_trace, *[profiling.python_profile] * (target == "booth")]


async def measure(playwright, url, agent, options, entry, timeout, profiler):
    began, load = time.monotonic(), os.getloadavg()[0]
    # A profile on disk, not incognito, so that warm starts get the real HTTP and code caches.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        context = await playwright.chromium.launch_persistent_context(
            profile,
            executable_path=options.chromium,
            args=FLAGS,
            viewport={"width": 1280, "height": 800},
        )
        context.set_default_timeout(timeout * 1000)
        url += ("&" if "?" in url else "?") + urlencode({"agent": f"{agent.url}/agent"})
        run = Run(
            context,
            url,
            agent,
            seed=options.seed,
            scale=entry["scale"],
            timeout=timeout,
            profiler=profiler,
        )
        version = context.browser.version
        try:
            await context.add_init_script(path=Path(__file__).with_name("probe.js"))
            if profiler is profiling.python_profile:
                await run.reach_python(profiling.START_PROFILER)
            await asyncio.wait_for(WORKLOADS[entry["workload"]].drive(run), 4 * timeout + 120)
            if options.screenshots and not run.lower_bounds:
                name = "{target}-{workload}-{scale:g}.png".format(**entry)
                await run.page.screenshot(path=options.screenshots / name)
        except (Error, TimeoutError) as error:
            run.notes.add(f"FAILED: {error!r}"[:200])
        await context.close()
    return entry | {
        "metrics": run.metrics,
        "lower_bounds": run.lower_bounds,
        "notes": sorted(run.notes),
        "chromium": version,
        "load_average": round(load, 2),
        "took_s": round(time.monotonic() - began, 1),
    }


async def results(options):
    urls = peers.serve(options.targets)
    # A port of its own: the agent is cross-origin for every target alike.
    agent = servers.serve(servers.Agent, script=None, written={})
    with BoothProcess() as booth:
        urls["booth"] = f"{booth.url}/"
        urlopen(f"{booth.url}/settings.json").close()  # answered once the server is fully up
        async with async_playwright() as playwright:
            for name in options.workloads * options.runs:
                ours = {}
                for target, scale in entrants(name, options):  # so that noise falls on all alike
                    wanted = LONGEST if target == "booth" else seconds_to_decide(name, target, ours)
                    timeout = max(options.timeout, min(wanted, LONGEST))
                    entry = {"target": target, "workload": name, "scale": scale}
                    for profiler in profilers(target, options):
                        result = await measure(
                            playwright, urls[target], agent, options, entry, timeout, profiler
                        )
                        if target == "booth":
                            ours = ours or result["metrics"]
                        yield result
