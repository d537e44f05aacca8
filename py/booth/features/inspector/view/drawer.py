"""The drawer's frame: the choice of a run, the slider and the views."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from booth.features.inspector.view.events import events_view
from booth.features.inspector.view.parts import clipped, empty, event_link, stepper
from booth.features.inspector.view.sheets import request_view, state_view, timeline_view
from booth.inspection.study import Study
from booth.inspection.tapes import MAX_KEPT
from booth.markup import Box, Node, box, h
from booth.view.controls import button, icon_button, notice
from booth.view.words import Words

PANEL = "inspector"
VIEWS: dict[str, Callable[[Study, Words], tuple[Node | None, ...]]] = {
    "events": events_view,
    "timeline": timeline_view,
    "state": state_view,
    "request": request_view,
}


class Drawer(NamedTuple):
    runs: Sequence[tuple[str, str]]  # name and label
    study: Study | None
    view: str
    position: int | None  # the event that the page is shown at, unless it is live
    is_playing: bool


def drawer(shown: Drawer, content: Sequence[Node | None], t: Words) -> Box:
    """`content` is what one of `VIEWS` drew."""
    if not (study := shown.study):
        about = t("Send a message to see its stream here, or drop an .sse capture on the page.")
        choose = h("div", button(t("Open a capture"), "inspect-open", "i-upload"), class_="center")
        return box("div", "none", empty(about), choose)
    options = (h("option", label, value=name) for name, label in shown.runs)
    name = study.tape.name
    runs = box(
        "div",
        "runs",
        h("select", options, data_change="inspect-run", data_value=name, aria_label=t("Run")),
        icon_button("download", t("Save as .sse"), "inspect-save"),
        icon_button("upload", t("Open a capture"), "inspect-open"),
        class_="runs",
    )
    labels = t("Events"), t("Timeline"), t("State"), t("Request")
    tabs = (
        button(label, "inspect-view", data_key=view, aria_pressed=str(view == shown.view).lower())
        for view, label in zip(VIEWS, labels, strict=True)
    )
    return box(
        "div",
        "body",
        runs,
        _slider(shown, len(study.trace.rows), t),
        *_remarks(study, t),
        box("div", "views", *tabs, class_="views"),
        box("div", shown.view, *content, class_="view", aria_busy=study.has_more and "true"),
        class_="body",
    )


def _slider(shown: Drawer, total: int, t: Words) -> Box:
    at = total if shown.position is None else shown.position
    slider = h(
        "input",
        type="range",
        min=0,
        max=total,
        data_input="inspect-slide",
        data_value=at,
        aria_label=t("Time travel"),
        aria_valuetext=_where(at, total, t),
    )
    room = len(f"{total:,} / {total:,}")  # or the slider would change length under the finger
    icon, label = ("pause", t("Pause")) if shown.is_playing else ("play", t("Play"))
    return box(
        "div",
        "slider",
        icon_button(icon, label, "inspect-play"),
        stepper("left", t("Previous event"), "inspect-travel", max(at - 1, 0), not at),
        slider,
        stepper("right", t("Next event"), "inspect-travel", min(at + 1, total), at == total),
        h("span", f"{at:,} / {total:,}", class_="took", style=f"width:{room}ch"),
        class_="slider",
    )


def _where(at: int, total: int, t: Words) -> str:
    return t("Event {n} of {total}", n=f"{at:,}", total=f"{total:,}")


def _remarks(study: Study, t: Words) -> list[Box]:
    remarks = []
    if number := study.trace.violation:
        said = clipped("".join(study.trace.rows[number - 1].notes), 200)
        broke = t("Event {n} broke the protocol.", n=number)
        told = notice("violation", broke, said, event_link(number, t("Show it"), kind=""))
        remarks.append(box("div", "violation", told))
    if study.tape.is_rejoined:
        joined = t("This run began before the page was loaded, so its first events are not listed.")
        remarks.append(box("div", "rejoined", notice("cut", joined)))
    if study.tape.is_cut:
        cut = t("Only the first {n} MB of this run were kept.", n=MAX_KEPT >> 20)
        remarks.append(box("div", "cut", notice("cut", cut)))
    return remarks


def before_anything(t: Words) -> Box:
    """Stands for the transcript of a replay that has none yet."""
    about = h("p", t("There is nothing to show yet at this event."))
    return box("div", "replay", about, class_="welcome")


def banner(study: Study, position: int, t: Words) -> Box:
    where = _where(position, len(study.trace.rows), t)
    title = t("Time travel") if study.tape.request else clipped(study.tape.name, 60)
    back = button(t("Back to live"), "inspect-live", "primary")
    hint = t("This is a replay: nothing runs, and nothing is sent or saved.")
    return box("div", "travel", notice("travel", f"{title} · {where}", hint, back))
