"""Whether a page that stays open grows, and how much a long thread takes. Linux only."""

import asyncio
from pathlib import Path

from race import content, scripts

TURNS = 2  # in each thread
EARLY = 0.24  # of the runs; after 120, the sidebar lists as many threads as it will
IDLE = "document.documentElement.dataset.run === 'idle'"
LOG = "document.querySelector('[role=log]').textContent"
COUNTERS = """
import gc, js, sys
js.__python.countProxies()
def heap():
    gc.collect()
    found, level = {}, gc.get_objects() + list(sys.modules.values())
    while level:
        fresh = {id(each): each for each in level if id(each) not in found and each is not found}
        found.update(fresh)
        level = gc.get_referents(*fresh.values())
    size = sum(type(each).__sizeof__(each) for each in found.values() if not isinstance(each, type))
    found.clear()
    return size
"""


async def census(run, prefix):
    await run.settle()
    for _ in range(3):  # each side's garbage can hold some of the other's
        await run.page.evaluate("__python.exec('gc.collect()')")
        await run.cdp.send("HeapProfiler.collectGarbage")
        await asyncio.sleep(0.1)  # finalizers run in a later task
    counters = await run.cdp.send("Memory.getDOMCounters")
    run.record(
        True,
        prefix,
        js_heap_kB=(await run.cdp.send("Runtime.getHeapUsage"))["usedSize"] / 1000,
        dom_nodes=counters["nodes"],
        listeners=counters["jsEventListeners"],
        python_proxies=await run.page.evaluate("__python.proxies"),
        js_proxies=await run.page.evaluate("__python.machine._hiwire_num_refs()"),
        python_heap_kB=await run.page.evaluate("__python.eval('heap()')") / 1000,
    )


async def many_runs(run):
    """Every answer has each kind of block, so that all that loads late has loaded early."""
    await run.reach_python(COUNTERS)
    await run.open()
    await run.shown(IDLE)
    runs = run.scaled(500 / TURNS) * TURNS
    early = max(1, round(runs * EARLY / TURNS)) * TURNS
    for number in range(1, runs + 1):
        turn = number % TURNS
        text = "\n\n".join(content.block(run.rng, kind, 1) for kind in content.SECTION)
        events = scripts.call_events(f"call-{turn}", ["{}"], "saved")
        events += scripts.text_events(scripts.pieces(run.rng, text, 20), turn)
        await run.send(scripts.at_once(events, turn))
        await run.shown(f"{IDLE} && {LOG}.includes('{chr(0x100 + turn)}')")
        if not turn:
            await run.page.evaluate("document.querySelector('[data-action=new]').click()")
            await run.shown(f"!{LOG}.includes('The end')")
        if number in (early, runs):
            await census(run, "early_" if number == early else "late_")


async def long_thread(run):
    """Chrome's own “memory footprint”, with no collection forced."""
    await run.open()
    await run.send(scripts.history(run.rng, 1000))
    await run.sentinel(0)
    await run.settle()
    renderers = await run.renderer_cpu()
    status = Path(f"/proc/{max(renderers, key=renderers.get)}/status").read_text()
    kibibytes = (int(status.partition(field)[2].split()[0]) for field in ("RssAnon:", "VmSwap:"))
    run.record(True, tab_MB=sum(kibibytes) * 1024 / 1e6)
