"""The Button, and what its action does."""

import html
import re

from booth.a2ui.expressions import UNKNOWN_FUNCTION
from booth.a2ui.model import as_object, as_text
from booth.a2ui.painter import Part, Press
from booth.chat.problems import Problem
from booth.markdown.links import may_link, normalize
from booth.markup import Box, Node, box, h, to_html
from booth.wire.tolerance import JsonObject

BUTTONS = "default primary borderless"

BAD_LINK = Problem("This page does not open the address {said}")
_CONTROL = re.compile(r"<(?:a|button|input|select|textarea)\b")
_TAG = re.compile(r"<[^>]*>")


def button(part: Part) -> Box:
    if part.is_in_button:  # HTML has no button inside a button
        return part.box("div", "column", part.child("child"))
    (inside, label), failures = face_of(part, "child"), part.failures()
    variant = part.option("variant", BUTTONS)
    attributes: JsonObject = {
        "class_": f"a2-press {variant}",
        "aria_label": part.label or None,
        "aria_description": part.description,
        "aria_describedby": part.element_id("why") if failures else None,
    }
    action = as_object(part.component.get("action"))
    if (url := _link(part, action)) and not failures:
        away = {"target": "_blank", "rel": "noopener noreferrer"}
        control = box("a", "link", inside, href=url, title=url, **away, **attributes)
    else:
        attributes |= pressing(part, "action", label or part.label, is_blocked=bool(failures))
        control = box("button", "button", inside, **attributes)
    why = h("p", failures[:1], class_="a2-why", id=part.element_id("why"))
    return part.box("div", "button", control, why if failures else None, is_named=True)


def face_of(part: Part, name: str) -> tuple[Node | None, str]:
    """The child that stands inside a button, and its words. A control in it is reduced to those."""
    part.is_in_button = True
    inside = part.child(name)
    markup = to_html(inside)
    label = " ".join(html.unescape(_TAG.sub(" ", markup)).split())
    return h("span", label) if _CONTROL.search(markup) else inside, label


def pressing(part: Part, name: str, label: str, is_blocked: bool = False) -> JsonObject:
    """The attributes of a button for the action in that property."""
    event = as_object(as_object(part.component.get(name)).get("event"))
    attributes = part.press(name, Press(part.component, part.scope, event, label, part.sets))
    opens_dialog = any(value for _, value in part.sets)
    is_idle = not opens_dialog and not (event and part.painter.can_act)
    # Not `disabled`: the keyboard must reach it, to hear why.
    return attributes | {"aria_disabled": "true" if is_blocked or is_idle else None}


def _link(part: Part, action: JsonObject) -> str:
    if not (call := as_object(action.get("functionCall"))):
        return ""
    name = as_text(part.painter.evaluator.reserved(call, "call"))
    if name != "openUrl":
        part.painter.complain(UNKNOWN_FUNCTION, name)
        return ""
    url = normalize(part.text_of(as_object(call.get("args")).get("url")))
    if not may_link(url):
        part.painter.complain(BAD_LINK, url)
        return ""
    return url
