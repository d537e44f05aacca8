"""Components that arrange others."""

from booth.a2ui.components.button import face_of
from booth.a2ui.model import as_list, as_object
from booth.a2ui.painter import Part
from booth.markup import Box, box, h

JUSTIFY = "start center end spaceBetween spaceAround spaceEvenly stretch"
ALIGN = "stretch start center end"


def _line(part: Part, kind: str) -> Box:
    justify, align = part.option("justify", JUSTIFY), part.option("align", ALIGN)
    return part.box("div", kind, *part.children(), data_justify=justify, data_align=align)


def row(part: Part) -> Box:
    return _line(part, "row")


def column(part: Part) -> Box:
    return _line(part, "column")


def list_(part: Part) -> Box:
    style = part.option("listStyle", "none ordered unordered")
    direction = part.option("direction", "vertical horizontal")
    return part.box(
        "ol" if style == "ordered" else "ul",
        f"list a2-{direction} a2-{style}",
        *(box("li", child.key, child) for child in part.children()),
        data_align=part.option("align", ALIGN),
        tabindex=0 if direction == "horizontal" else None,  # it may scroll
    )


def card(part: Part) -> Box:
    return part.box("div", "card", part.child("child"))


def divider(part: Part) -> Box:
    axis = part.option("axis", "horizontal vertical")
    return part.box("div", "divider", role="separator", aria_orientation=axis)


def tabs(part: Part) -> Box:
    listed = [*map(as_object, as_list(part.component.get("tabs")))]
    if not listed:
        return part.box("div", "tabs")
    for _ in listed:
        part.painter.count()
    chosen = min(part.state("tab", 0), len(listed) - 1)
    heads = (
        h(
            "button",
            part.text_of(tab.get("title")) or at + 1,
            role="tab",
            id=part.element_id(str(at)),
            aria_selected=str(at == chosen).lower(),
            tabindex=None if at == chosen else -1,
            **part.setter(str(at), "tab", at),
        )
        for at, tab in enumerate(listed)
    )
    shown, named_by = part.draw(listed[chosen].get("child")), part.element_id(str(chosen))
    panel = box("div", "panel", shown, role="tabpanel", aria_labelledby=named_by)
    return part.box("div", "tabs", box("div", "heads", *heads, role="tablist"), panel)


def modal(part: Part) -> Box:
    outside, state = part.sets, f"{part.key}#open"
    name = part.component.get("trigger")
    opener = part.painter.surface.components.get(name) if isinstance(name, str) else None
    if opener and opener.get("component") == "Button":
        part.sets = ((state, True),)
        trigger = part.child("trigger")
    else:
        opens = part.setter("trigger", "open", True)
        trigger = box("button", "trigger", face_of(part, "trigger")[0], class_="a2-bare", **opens)
    dialog = None
    if part.state("open"):
        # An action closes it, or it would hide the agent's answer.
        part.sets, part.is_in_button = (*outside, (state, False)), False
        closes = part.setter("close", "open", False)
        close = h("button", class_="icon i-close", aria_label=part.t("Close"), **closes)
        label = part.label or part.t("Dialog")
        dialog = box("dialog", "dialog", close, part.child("content"), aria_label=label)
    return part.box("div", "modal", trigger, dialog, is_named=True)
