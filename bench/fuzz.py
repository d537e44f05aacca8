"""Fuzzes the parsers and the reducer for a bounded time, under a memory cap (POSIX only).

    python bench/fuzz.py --seconds 120 [--seed 0] [--only NAME]

A finding prints its check and seed; `--only NAME --seed N --cases 1` repeats it.
"""

import argparse
import itertools
import random
import re
import resource
import signal
import sys
import time
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from booth.markup import to_html
from chat.properties import CHECKS
from markdown.drawing import cut_at_random, whole

MEMORY = 2**30  # bytes
CASE_SECONDS = 10  # of processor time; longer is a hang
MARKS = ["*", "**", "_", "`", "```", "\n", "\n\n", "- ", "1. ", "> ", "# ", "|", "-|-", "[", "]"]
MARKS += ["(", ")", "![", "$", "\\", " ", "a", "重点", "<script>", "](javascript:x)", "<b onx=1>"]


def markdown_ignores_cuts_and_lets_no_markup_through(rng):
    source = "".join(rng.choices(MARKS, k=rng.randrange(60)))
    drawn = to_html(cut_at_random(source, rng))
    assert drawn == whole(source), source
    assert not re.search(r'<script|<b onx|(href|src)="javascript', drawn), source


def hang(*_):
    raise TimeoutError(f"one case took over {CASE_SECONDS} s")


def fuzz(check, seeds, seconds):
    """Prints each distinct finding, and returns how many there were."""
    deadline, places, cases = time.monotonic() + seconds, set(), 0
    for seed in itertools.takewhile(lambda _: time.monotonic() < deadline, seeds):
        cases += 1
        signal.setitimer(signal.ITIMER_PROF, CASE_SECONDS)
        try:
            check(random.Random(seed))
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            if (place := (last.filename, last.lineno)) not in places:
                places.add(place)
                print(f"{check.__name__}, seed {seed}:\n{traceback.format_exc(-3)[-1500:]}")
    signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{check.__name__}: {cases} cases, {len(places)} findings", flush=True)
    return len(places)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="in all")
    parser.add_argument("--seed", type=int, default=0, help="the first one")
    parser.add_argument("--cases", type=int, default=10**9, help="at most, for each check")
    parser.add_argument("--only", default="", help="part of a check's name")
    options = parser.parse_args()
    checks = [*CHECKS, markdown_ignores_cuts_and_lets_no_markup_through]
    if not (checks := [check for check in checks if options.only in check.__name__]):
        parser.error(f"no check is named like {options.only!r}")
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    signal.signal(signal.SIGPROF, hang)
    seeds = range(options.seed, options.seed + options.cases)
    return bool(sum(fuzz(check, seeds, options.seconds / len(checks)) for check in checks))


if __name__ == "__main__":
    sys.exit(main())
