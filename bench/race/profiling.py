"""Where the time of one workload goes: a Chrome trace, or Python's own profiler."""

import json
import tempfile
from collections import Counter, defaultdict
from contextlib import asynccontextmanager

from race.report import table

CATEGORIES = ["toplevel", "devtools.timeline", "v8.execute"]
KINDS = {
    "script": "FunctionCall EvaluateScript RunMicrotasks EventDispatch"
    " TimerFire FireAnimationFrame v8.evaluateModule v8.callFunction",
    "HTML parsing": "ParseHTML",
    "style": "UpdateLayoutTree ParseAuthorStyleSheet",
    "layout": "Layout HitTest IntersectionObserverController::computeIntersections",
    "paint": "PrePaint Paint Layerize Commit",
    "garbage collection": "MinorGC MajorGC",
}
KIND_OF = {name: kind for kind, names in KINDS.items() for name in names.split()}
TOP = 25

START_PROFILER = "import _lsprof; profiler = _lsprof.Profiler(); profiler.enable()"
READ_PROFILER = """
profiler.disable()
import json
def label(code):
    if isinstance(code, str):
        return code
    return f"{code.co_qualname} {code.co_filename}:{code.co_firstlineno}"
stats = json.dumps([
    (label(e.code), e.callcount, e.inlinetime * 1000, e.totaltime * 1000)
    for e in profiler.getstats()
])
profiler.enable()
"""


def nested(events):
    """Each of a thread's spans, with its own processor time in ms and its kind of work."""
    stack, spans = [], []
    for event in sorted(events, key=lambda e: (e["ts"], -e["dur"])):
        while stack and stack[-1]["end"] <= event["ts"]:
            stack.pop()
        spent = event.get("tdur", 0) / 1000
        kind = KIND_OF.get(event["name"], stack[-1]["kind"] if stack else "other")
        span = {"end": event["ts"] + event["dur"], "own": spent, "kind": kind}
        span["task"] = stack[0]["task"] if stack else (event["ts"], event["dur"] / 1000)
        if stack:
            stack[-1]["own"] -= spent
        stack.append(span)
        spans.append(span)
    return spans


def summary(trace, title):
    names, threads = {}, defaultdict(list)
    for event in trace["traceEvents"]:
        if event["name"] == "thread_name":
            names[event["pid"], event["tid"]] = event["args"]["name"]
        elif event["ph"] == "X" and "dur" in event:
            threads[event["pid"], event["tid"]].append(event)
    spans = {thread: nested(events) for thread, events in threads.items()}
    spent = {thread: sum(span["own"] for span in each) for thread, each in spans.items()}
    main = max((thread for thread in spans if names.get(thread) == "CrRendererMain"), key=spent.get)
    kinds, tasks, others = Counter(), defaultdict(Counter), Counter()
    for span in spans[main]:
        kinds[span["kind"]] += span["own"]
        tasks[span["task"]][span["kind"]] += span["own"]
    for thread in spans:
        if thread[0] == main[0] and thread != main:
            others[f"({names.get(thread)})"] += spent[thread]
    shares = [(kind, f"{ms:,.0f}", f"{ms / spent[main]:.0%}") for kind, ms in kinds.most_common()]
    shares += [(name, f"{ms:,.0f}", "-") for name, ms in others.most_common(3)]
    began, longest = min(tasks)[0], sorted(tasks, key=lambda task: -tasks[task].total())[:8]
    rows = (
        (
            f"{(at - began) / 1000:,.0f}",
            f"{ms:,.0f}",
            ", ".join(f"{kind} {own:.0f}" for kind, own in tasks[at, ms].most_common(3)),
        )
        for at, ms in sorted(longest)
    )
    return table(f"{title}: main thread (and others)", ("work", "CPU ms", "share"), shares) + table(
        f"{title}: heaviest tasks", ("at ms", "lasted ms", "CPU ms"), rows
    )


@asynccontextmanager
async def chrome_trace(run, label):
    await run.context.browser.start_tracing(categories=CATEGORIES)
    yield
    trace = await run.context.browser.stop_tracing()
    with tempfile.NamedTemporaryFile(prefix="trace-", suffix=".json", delete=False) as file:
        file.write(trace)
    print(summary(json.loads(trace), f"{label}trace"), end="")
    print(f"For the Performance panel of DevTools: {file.name}\n", flush=True)


@asynccontextmanager
async def python_profile(run, label):
    """It runs from the interpreter's start, so that it also sees a page that opens meanwhile."""
    if run.page:
        await run.page.evaluate("__python.exec?.('profiler.clear()')")
    yield
    await run.page.evaluate("code => __python.exec(code)", READ_PROFILER)
    stats = json.loads(await run.page.evaluate("__python.eval('stats')"))
    for column, order in ((2, "own"), (3, "total")):
        top = sorted(stats, key=lambda row: -row[column])[:TOP]
        rows = (
            (f"{own:,.0f}", f"{total:,.0f}", f"{calls:,}", name[:110])
            for name, calls, own, total in top
        )
        title = f"{label}Python, by {order} time (the profiler inflates small calls)"
        print(table(title, ("own ms", "total ms", "calls", "function"), rows), end="", flush=True)
