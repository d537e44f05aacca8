"""What Booth must reach. Times vary between machines, so most are ratios within one run."""

from typing import NamedTuple

from race.peers import FULL_PRODUCTS

FLAT = 1.1  # late over early; the list of threads does grow, by a line each
GROWTH = 1.2  # ten times the input may cost twelve times as much


class Goal(NamedTuple):
    workload: str
    metric: str
    words: str
    limit: float  # on Booth's figure over the best rival's; with no rivals, on the figure itself
    rivals: tuple[str, ...] = FULL_PRODUCTS
    rival_figure: tuple[str, str] | None = None  # a workload and metric, where they differ


GOALS = [
    Goal("burst-small", "painted_ms", "2x faster", 1 / 2),
    Goal("burst-large", "painted_ms", "5x faster", 1 / 5),
    Goal("burst-large", "painted_ms", "then pass lean", 1, ("lean",)),
    Goal("paced", "cpu_main_ms", "half", 1 / 2),
    Goal("paced", "long_tasks_ms", "no long task", 0, ()),
    Goal("paced", "lag_p95_ms", "no worse", 1),
    Goal("long-thread", "load_painted_ms", "no slower", 1),
    Goal("long-thread", "load_painted_ms", "then 2x faster", 1 / 2),
    Goal("long-thread", "lag_p95_ms", "5x lower", 1 / 5),
    Goal(
        "long-thread",
        "lag_p95_ms",
        "as on an empty thread",
        1.25,
        ("booth",),
        ("paced", "lag_p95_ms"),
    ),
    Goal("state", "painted_ms", "50x faster", 1 / 50),
    Goal("tool-args", "painted_ms", "50x faster", 1 / 50),
    *(
        Goal(shape, "painted_ms", "2x faster", 1 / 2)
        for shape in ("code", "table", "list", "chinese", "reasoning", "tool-calls", "raw")
    ),
    Goal("start", "cold_composer_ms", "2x sooner", 1 / 2),
    Goal("start", "cold_first_token_ms", "within 2.5x", 2.5),
    Goal("start", "warm_first_token_ms", "within 1.25x", 1.25),
    Goal("start", "warm_first_token_ms", "then ahead", 1),
    Goal("start", "cold_kB", "8,000 at most", 8000, ()),
    Goal("start", "warm_kB", "under 20", 20, ()),
    Goal("tab-memory", "tab_MB", "under 300", 300, ()),
    *(
        Goal("many-runs", f"late_{name}", "flat", FLAT, ("booth",), ("many-runs", f"early_{name}"))
        for name in (
            "python_heap_kB",
            "js_heap_kB",
            "python_proxies",
            "js_proxies",
            "dom_nodes",
            "listeners",
        )
    ),
]


def seconds_to_decide(workload, rival, booth_metrics):
    """How long a rival must be kept waiting for, before a timeout proves the goal met."""
    waits = (
        booth_metrics.get(goal.metric, 0) / goal.limit / 1000
        for goal in GOALS
        if goal.workload == workload and rival in goal.rivals and "painted" in goal.metric
    )
    return max(waits, default=0) * 1.05
