"""Network chunks, frames and decoded events, side by side."""

from functools import lru_cache

from booth.features.inspector.view.parts import changes_list, clipped, empty, long_text, pager
from booth.inspection.rows import Mark, Row
from booth.inspection.search import MARKED
from booth.inspection.study import PAGE_SIZES, Study
from booth.inspection.tapes import Tape
from booth.inspection.trace import STATE_KINDS, frame_text
from booth.markup import Box, Markup, Node, box, h
from booth.view.controls import button
from booth.view.values import pretty
from booth.view.words import Words
from booth.wire.tolerance import JsonObject

MOST_KINDS = 60  # in the filter's menu
MOST_CHUNKS = 12  # shown for one frame
MOST_NOTES = 20
AROUND = 24  # characters of a chunk, on either side of the frame
GISTS = ("delta", "toolCallName", "stepName", "name", "message", "content")  # shown in a row


def events_view(study: Study, t: Words) -> tuple[Node | None, ...]:
    rows, found = study.trace.rows, study.search.numbers
    if not rows:
        return (_nothing_yet(study, t),)
    page, numbers = study.page_of("events", found)
    timed = bool(study.tape.request)
    heads = [t("Network chunk")] * timed + [t("Frame"), t("Event")]
    focus = study.selected if study.selected in numbers else numbers[0] if numbers else 0
    lines = (_line(study, number, number == focus, t) for number in numbers)
    table = box(
        "div",
        "rows",
        h("div", h("span", "#"), (h("span", each) for each in heads), class_="heads"),
        box("div", "lines", *lines, role="group", aria_label=t("Events")),
        class_="rows timed" if timed else "rows",
    )
    nothing = empty(t("Reading…") if study.has_more else t("No event matches."))
    return (
        _filters(study, t),
        table if numbers else nothing,
        pager("events", page, len(found), t),
        _detail(study, t) if study.selected else None,
    )


def _nothing_yet(study: Study, t: Words) -> Box:
    if study.has_more:
        return empty(t("Reading…"))
    if not study.tape.chunks:
        return empty(t("No stream has come for this request. If it failed, the chat says why."))
    about = h("p", t("No whole frame has come. This is the text so far."), class_="hint")
    text = long_text("text", "".join(study.tape.chunks), t("Network chunk"), t)
    return box("div", "unframed", about, text, class_="sheet")


def _filters(study: Study, t: Words) -> Box:
    trace, search = study.trace, study.search
    choices = [("", t("All types"), len(trace.rows)), (MARKED, t("Marked"), trace.marked)]
    choices += sorted((kind, kind, n) for kind, n in trace.kinds.most_common(MOST_KINDS) if kind)
    options = (h("option", f"{name} ({n:,})", value=value) for value, name, n in choices)
    menu = h(
        "select", options, data_change="inspect-type", data_value=search.kind, aria_label=t("Type")
    )
    field = h(
        "input",
        type="search",
        data_input="inspect-search",
        data_value=search.query,
        aria_label=t("Search events"),
        placeholder=t("Search events"),
    )
    count = t("{n} found", n=f"{len(search.numbers):,}")
    is_told = (search.kind or search.query) and not study.has_more
    told = h("span", count if is_told else "", class_="hint", role="status")
    return box("div", "filters", menu, field, told, class_="filters")


def _badge(mark: Mark, t: Words) -> Markup | None:
    if not mark:
        return None
    names = {
        "violation": t("violation"),
        "unknown": t("unknown event"),
        "fields": t("unknown field"),
        "warning": t("warning"),
        "repeat": t("repeat"),
        "ignored": t("ignored"),
    }
    return h("span", names[mark], class_="badge", data_mark=mark)


def _line(study: Study, number: int, has_focus: bool, t: Words) -> Box:
    row = study.trace.rows[number - 1]
    chunk = (row.start[0] + 1, row.end[0] + 1, row.at or 0) if study.tape.request else None
    event: JsonObject = dict(row.events[0]) if row.events else {}
    gist = next((said for name in GISTS if isinstance(said := event.get(name), str)), "")
    texts = row.frame.data[:120], row.kind or "—", gist[:60]
    return _drawn_line(number, chunk, texts, row.mark, number == study.selected, has_focus, t)


@lru_cache(maxsize=2 * PAGE_SIZES["events"])
def _drawn_line(
    number: int,
    chunk: tuple[int, int, float] | None,
    texts: tuple[str, str, str],
    mark: Mark,
    is_selected: bool,
    has_focus: bool,
    t: Words,
) -> Box:
    frame, kind, gist = texts
    cells = [h("span", str(number), class_="number")]
    if chunk:
        first, last, at = chunk
        reads = f"{first}–{last}" if first < last else last
        cells.append(h("span", f"{reads} · {t.duration(at)}", class_="chunk"))
    return box(
        "button",
        str(number),
        *cells,
        h("span", frame, class_="frame", aria_hidden="true"),
        h("span", h("b", kind), h("span", gist), _badge(mark, t), class_="kind"),
        class_="row",
        data_action="inspect-select",
        data_key=number,
        aria_current=is_selected and "true",
        tabindex=0 if has_focus else -1,
    )


def _detail(study: Study, t: Words) -> Box:
    number = study.selected
    row = study.trace.rows[number - 1]
    title = t("Event {n}", n=number)
    travel = button(t("Show the page at this event"), "inspect-travel", "quiet", data_key=number)
    notes = [h("li", clipped(note, 500)) for note in row.notes[:MOST_NOTES]]
    notes += [
        h("li", t("Unknown field"), " ", h("mark", clipped(path, 200)))
        for path in row.unknown[:MOST_NOTES]
    ]
    decoded = "\n".join(map(pretty, row.events)) or t("Nothing was decoded from this frame.")
    panes = (
        _pane(t("Network chunk"), _chunks(study.tape, row, t)) if study.tape.request else None,
        _pane(t("Frame"), long_text("frame", frame_text(row), t("Frame"), t)),
        _pane(t("Decoded"), long_text("decoded", decoded, t("Decoded"), t)),
    )
    return box(
        "section",
        "detail",
        box("div", "head", h("h3", title), _badge(row.mark, t), travel, class_="detail-head"),
        box("ul", "notes", *notes, class_="notes") if notes else None,
        changes_list(study.trace.changes_at(number), t) if row.kind in STATE_KINDS else None,
        box("div", "panes", *panes, class_="panes"),
        class_="detail",
        aria_label=title,
    )


def _pane(label: str, content: Node) -> Box:
    return box("div", label, h("p", label, class_="label"), content)


def _chunks(tape: Tape, row: Row, t: Words) -> Markup:
    """The reads that brought the frame, with its own part of each marked."""
    pieces = []
    for index in range(row.start[0], row.end[0] + 1)[-MOST_CHUNKS:]:
        text = tape.chunks[index]
        start = row.start[1] if index == row.start[0] else 0
        end = row.end[1] if index == row.end[0] else len(text)
        size = t("{n} characters", n=f"{len(text):,}")
        pieces += [
            h("small", f"{index + 1} · {t.duration(tape.times[index])} · {size}"),
            h("span", "…" * (start > AROUND), _visible(text[max(start - AROUND, 0) : start])),
            h("mark", _visible(clipped(text[start:end], 2000))),
            h("span", _visible(clipped(text[end : end + AROUND + 1], AROUND))),
        ]
    label = t("Network chunk")
    return h("pre", pieces, class_="listing", tabindex=0, role="group", aria_label=label)


def _visible(text: str) -> str:
    return text.replace("\r", "\\r").replace("\n", "↵\n")
