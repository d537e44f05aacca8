"""Every workload, by name. Sizes are the usual ones, which `--scale` multiplies."""

from collections.abc import Callable
from typing import NamedTuple

from race import content, inspector, memory, scripts, startup, stored


class Workload(NamedTuple):
    drive: Callable
    has_peers: bool = True
    grows: bool = True  # it is also run at the larger scales


def single(script, size, typing=0, markdown=False):
    async def drive(run):
        await run.open()
        finished = await run.ask(script(run.rng, run.scaled(size)), typing=typing)
        if finished and markdown and (missing := await run.page.evaluate("__probe.missing()")):
            run.notes.add(f"markdown elements not found: {missing}")

    return drive


def one_block(kind):
    return lambda rng, rows: scripts.answer(rng, content.block(rng, kind, rows))


async def long_thread(run):
    await run.open()
    if await run.ask(scripts.history(run.rng, run.scaled(500) * 2), sentinel=0, prefix="load_"):
        await run.ask(scripts.paced(run.rng, 5), typing=5)


RACE = {
    "start": Workload(startup.visits, grows=False),
    "burst-small": Workload(single(scripts.burst, 2_000, markdown=True), grows=False),
    "burst-large": Workload(single(scripts.burst, 20_000, markdown=True)),
    "paced": Workload(
        single(
            lambda rng, rate: scripts.paced(rng, 10, rate), scripts.RATE, typing=10, markdown=True
        )
    ),
    "long-thread": Workload(long_thread),
    "state": Workload(single(scripts.state, 2_000)),
    "tool-args": Workload(single(scripts.tool_args, 10_000)),
}
SHAPES = {
    "code": Workload(single(one_block("code"), 500)),
    "table": Workload(single(one_block("table"), 500)),
    "list": Workload(single(one_block("bullets"), 500)),
    "chinese": Workload(
        single(lambda rng, n: scripts.answer(rng, content.chinese(rng, n)), 20_000)
    ),
    "reasoning": Workload(single(scripts.reasoning, 10_000)),
    "tool-calls": Workload(single(scripts.tool_calls, 300)),
    "raw": Workload(single(scripts.raw_heavy, 2_000, markdown=True)),
}
STARTS = {
    "start-slow": Workload(startup.slowly(startup.visits), grows=False),
    "start-typing": Workload(startup.typing, has_peers=False, grows=False),
    "start-typing-slow": Workload(startup.slowly(startup.typing), has_peers=False, grows=False),
}
STORED = {
    "threads": Workload(stored.many_threads, has_peers=False),
    "import": Workload(stored.import_thread, has_peers=False),
    "resume": Workload(stored.resume, has_peers=False),
    "inspector": Workload(inspector.inspect, has_peers=False),
    "replay": Workload(stored.replay, has_peers=False),
}
MEMORY = {
    "many-runs": Workload(memory.many_runs, has_peers=False, grows=False),
    "tab-memory": Workload(memory.long_thread, has_peers=False, grows=False),
}
GROUPS = {"race": RACE, "shapes": SHAPES, "starts": STARTS, "stored": STORED, "memory": MEMORY}
WORKLOADS = {name: workload for group in GROUPS.values() for name, workload in group.items()}
