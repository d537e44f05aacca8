"""The tables: every figure, the goals, and how cost grows with size."""

from typing import NamedTuple

from race.goals import GOALS, GROWTH

COSTS = ("painted_ms", "cpu_main_ms", "elapsed_ms")


class Figure(NamedTuple):
    value: float
    is_lower_bound: bool
    is_void: bool

    def __str__(self):
        digits = int(self.value < 10 and self.value % 1 > 0)
        return f"{'>' * self.is_lower_bound}{self.value:,.{digits}f}{'*' * self.is_void}"


def median(results, target, workload, metric, scale):
    """Upper if even; a lower bound if a timeout could have held it down."""
    runs = [
        r for r in results if (r["target"], r["workload"], r["scale"]) == (target, workload, scale)
    ]
    values = sorted(
        (r["metrics"][metric], metric in r["lower_bounds"]) for r in runs if metric in r["metrics"]
    )
    if not (low := values[: len(values) // 2 + 1]):
        return None
    return Figure(low[-1][0], any(bound for _, bound in low), any(r["notes"] for r in runs))


def judge(ours, theirs, limit):
    """The ratio and the verdict, as text. A timeout decides only in one direction."""
    ratio = ours.value / max(theirs.value, 0.1)
    is_met = ratio <= limit
    is_open = ours.is_lower_bound if is_met else theirs.is_lower_bound
    verdict = "undecided" if is_open else "met" if is_met else "MISSED"
    if ours.is_void or theirs.is_void:
        verdict = f"void ({verdict})"
    return f"{'>' * ours.is_lower_bound}{'<' * theirs.is_lower_bound}{ratio:.3g}", verdict


def measured(results):
    return dict.fromkeys((r["workload"], name) for r in results for name in r["metrics"])


def figure_rows(results, targets, scale):
    for workload, metric in measured(results):
        figures = [median(results, target, workload, metric, scale) for target in targets]
        yield workload, metric, *(figure or "-" for figure in figures)


def goal_rows(results, scale):
    for goal in GOALS:
        if not (ours := median(results, "booth", goal.workload, goal.metric, scale)):
            continue
        start = goal.workload, goal.metric, goal.words, ours
        where = goal.rival_figure or (goal.workload, goal.metric)
        rivals = {name: f for name in goal.rivals if (f := median(results, name, *where, scale))}
        if not goal.rivals:
            yield (
                *start,
                "-",
                "-",
                f"{goal.limit:,g}",
                judge(ours, Figure(1, False, False), goal.limit)[1],
            )
        elif rivals:
            best = min(rivals, key=rivals.get)
            ratio, verdict = judge(ours, rivals[best], goal.limit)
            yield *start, f"{rivals[best]} {best}", ratio, f"{goal.limit:g}", verdict
        else:
            yield *start, "-", "-", f"{goal.limit:g}", "no rival's figure"


def growth_rows(results, scales):
    for scale in scales[1:]:
        factor = scale / scales[0]
        for workload, metric in measured(results):
            usual, large = (
                median(results, "booth", workload, metric, s) for s in (scales[0], scale)
            )
            if usual and large:
                ratio, verdict = judge(large, usual, factor * GROWTH)
                limit = (f"{factor * GROWTH:g}", verdict) if metric.endswith(COSTS) else ("-", "-")
                yield workload, metric, f"{factor:g}x", usual, large, ratio, *limit


def table(title, header, rows):
    """Markdown, padded so that it also reads in a terminal."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    if len(lines) == 1:
        return ""
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    padded = (" | ".join(map(str.ljust, line, widths, strict=False)) for line in lines)
    return f"## {title}\n\n" + "".join(f"| {line} |\n" for line in padded) + "\n"


def render(results, targets, scales):
    growth = "workload", "metric", "input", "usual", "large", "ratio", "limit", "verdict"
    goals = "workload", "metric", "goal", "booth", "against", "ratio", "limit", "verdict"
    notes = dict.fromkeys(
        f"* {r['target']} {r['workload']} at {r['scale']:g}x: {note}\n"
        for r in results
        for note in r["notes"]
    )
    return (
        table("Medians", ("workload", "metric", *targets), figure_rows(results, targets, scales[0]))
        + table("Growth", growth, growth_rows(results, scales))
        + table("Goals", goals, goal_rows(results, scales[0]))
        + "".join(notes)
    )
