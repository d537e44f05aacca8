"""The inspector's other views: the timeline, the state's changes, and the request."""

import json

from booth.features.inspector.view.parts import (
    changes_list,
    clipped,
    empty,
    event_link,
    long_text,
    pager,
)
from booth.inspection.study import Study
from booth.inspection.timing import Span
from booth.markup import Box, Markup, Node, box, h
from booth.view.controls import button
from booth.view.values import pretty
from booth.view.words import Words

LONGEST_BODY = 200_000  # characters


def timeline_view(study: Study, t: Words) -> tuple[Node | None, ...]:
    timing = study.trace.timing
    if not timing.first_event:
        untimed = t("This capture has no timestamps, so there is no timeline.")
        return (empty(t("No event has come yet.") if study.tape.request else untimed),)
    token, gap = timing.first_token, timing.longest_gap
    figures = {
        t("First event"): timing.first_event.at,
        t("First token"): token.at if token else None,
        t("Longest gap"): gap.ended - gap.began if gap else None,
        t("Last event"): timing.end,
    }
    tiles = (
        h("div", h("dt", name), h("dd", "—" if seconds is None else t.duration(seconds)))
        for name, seconds in figures.items()
    )
    page, spans = study.page_of("timeline", timing.spans)
    origin = (
        t("Counted from the request, as this page received each event.")
        if study.tape.request
        else t("Counted from the first event, by the server's timestamps.")
    )
    sheet = _sheet(
        "timeline",
        t("Timeline"),
        h("dl", tiles, class_="figures"),
        h("p", origin, class_="hint"),
        box("div", "spans", *(_bar(span, timing.end or 1, t) for span in spans), class_="spans"),
    )
    return sheet, pager("timeline", page, len(timing.spans), t)


def _bar(span: Span, whole: float, t: Words) -> Markup:
    kinds = {
        "text": t("Answer"),
        "reasoning": t("Reasoning"),
        "tool": t("Tool"),
        "step": t("Step"),
        "subagent": t("Subagent"),
        "gap": t("Gap"),
    }
    length = span.ended - span.began
    took = t.duration(length)
    if span.kind == "tool":
        ran = "≤ " * span.is_bound + t.duration(span.ran or 0)
        took = t("no result") if span.ran is None else t("ran {time}", time=ran)
    place = f"left:{span.began / whole:.2%};width:{length / whole:.2%}"
    return event_link(
        span.number,
        h("span", kinds[span.kind], " ", h("b", clipped(span.name, 80))),
        h("span", h("i", style=place, data_kind=span.kind), class_="track"),
        h("span", took, class_="took"),
        kind="span",
    )


def state_view(study: Study, t: Words) -> tuple[Node | None, ...]:
    trace = study.trace
    if not trace.state_events:
        return (empty(t("This run has not touched the shared state.")),)
    page, numbers = study.page_of("state", trace.state_events)
    entries = (
        h(
            "div",
            event_link(number, t("Event {n}", n=number), " · ", trace.rows[number - 1].kind),
            changes_list(trace.changes_at(number), t),
        )
        for number in numbers
    )
    return _sheet("state", t("State"), *entries), pager("state", page, len(trace.state_events), t)


def request_view(study: Study, t: Words) -> tuple[Node | None, ...]:
    if not (request := study.request):
        return (empty(t("A capture holds only the response.")),)
    lines = [f"{'POST' if request.body else 'GET'} {request.url}"]
    lines += [f"{name}: {value}" for name, value in request.headers.items()]
    rejoined = len(study.tape.connections) - 1
    about = h("p", t("Secrets are masked, here and in the copy."), class_="hint")
    copy = button(t("Copy as curl"), "inspect-curl", "i-copy")
    body = request.body and pretty(json.loads(request.body))
    sheet = _sheet(
        "request",
        t("Request"),
        h("div", about, copy, class_="detail-head"),
        long_text("head", "\n".join(lines), t("Headers"), t),
        h("p", t("Reconnections: {n}", n=rejoined), class_="hint") if rejoined else None,
        long_text("body", body, t("Body"), t, LONGEST_BODY) if body else None,
    )
    return (sheet,)


def _sheet(key: str, label: str, *content: Node | None) -> Box:
    return box("div", key, *content, class_="sheet", role="group", aria_label=label, tabindex=0)
