"""Races Booth against other AG-UI chat clients, and against itself at ten times the input."""

import argparse
import asyncio
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from race import peers, report, rounds
from race.workloads import GROUPS, WORKLOADS

TARGETS = ["booth", *peers.PAGES]
SERVER_BENCHMARKS = ["knowledge", "gateway"]


def positive(kind):
    def number(text):
        if not 0 < (value := kind(text)) < 1e6:
            raise ValueError(text)
        return value

    return number


def listed(kind):
    def comma_separated(text):
        return [kind(each) for each in text.split(",") if each]

    return comma_separated


def parse():
    groups = "\n".join(f"  {name}: {' '.join(group)}" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=__doc__,
        epilog=f"groups and their workloads:\n{groups}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--targets", type=listed(str), metavar="A,B", help=f"of {', '.join(TARGETS)}")
    add("--workloads", type=listed(str), default=[*GROUPS], metavar="A,B", help="or groups")
    add("--runs", type=positive(int), default=1, metavar="N", help="rounds; default 1")
    add("--seed", type=int, default=random.randrange(10**6), help="default a fresh one")
    add(
        "--scale",
        type=listed(positive(float)),
        default=[1, 10],
        metavar="A,B",
        help="sizes: all run the first, Booth also the others; default 1,10",
    )
    add(
        "--timeout",
        type=positive(float),
        default=5,
        metavar="SECONDS",
        help=f"for a peer's answer; default 5, and up to {rounds.LONGEST} if a goal hangs on it",
    )
    add("--json", type=Path, metavar="FILE", help="write every measurement there")
    add(
        "--profile", choices=WORKLOADS, metavar="WORKLOAD", help="tell where its time goes, instead"
    )
    add(
        "--also",
        type=listed(str),
        default=[],
        metavar="A,B",
        help=f"then run the server's own: {', '.join(SERVER_BENCHMARKS)}",
    )
    add("--screenshots", type=Path, metavar="DIR")
    options = parser.parse_args()

    if not options.scale:
        parser.error("--scale needs a number")
    if options.profile:
        options.workloads, options.scale = [options.profile], options.scale[:1]
        options.targets = options.targets or ["booth"]
    options.chose_targets = bool(options.targets)
    options.targets = options.targets or ["booth", *peers.FULL_PRODUCTS, "lean"]
    options.workloads = [name for each in options.workloads for name in GROUPS.get(each, [each])]
    unknown = {*options.targets} - {*TARGETS} | {*options.workloads} - {*WORKLOADS}
    if unknown := unknown | {*options.also} - {*SERVER_BENCHMARKS}:
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    options.chromium = shutil.which(os.environ.get("BOOTH_CHROMIUM", "chromium"))
    if not options.chromium:
        parser.error("put chromium on PATH, or set BOOTH_CHROMIUM to the browser's path")
    return options


async def collect(options, results):
    about = {
        "seed": options.seed,
        "timeout_s": options.timeout,
        "versions": peers.versions(options.targets),
    }
    async for result in rounds.results(options):
        results.append(result)
        line = "{target} {workload} {scale:g}x ({took_s} s) {metrics}".format(**result)
        print(line, "TIMEOUT" * bool(result["lower_bounds"]), *result["notes"], file=sys.stderr)
        if options.json:
            options.json.write_text(json.dumps(about | {"results": results}, indent=1))


def main():
    options, results, began = parse(), [], time.monotonic()
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        asyncio.run(collect(options, results))
    except KeyboardInterrupt:
        return 130
    finally:  # what was measured until then is still worth reading
        if not options.profile:  # whose figures are distorted
            print(report.render(results, options.targets, options.scale))
        print(f"Seed {options.seed}, {options.runs} round(s), {time.monotonic() - began:.0f} s.")
    failures = [note.startswith("FAILED") for result in results for note in result["notes"]]
    for name in options.also:
        print(f"\n## {name}\n", flush=True)
        failures.append(subprocess.call([sys.executable, Path(__file__).parents[1] / f"{name}.py"]))
    return int(any(failures))
