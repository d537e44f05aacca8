"""The five inputs. Each writes to the data model at once, and sends nothing.

Once a person has touched a control, no attribute changes what it shows. So the page sets each one
from `data-value` or `data-checked` after it is drawn.
"""

from datetime import datetime, timezone
from functools import partial

from booth.a2ui.formats import Locale, local_time
from booth.a2ui.functions import is_true
from booth.a2ui.model import as_list, as_number, as_object, as_text, read
from booth.a2ui.painter import Field, Part
from booth.markup import Box, Markup, Node, box, h
from booth.wire.tolerance import Json, JsonObject

FIELDS = "shortText longText number obscured"
PICKERS = "mutuallyExclusive multipleSelection"
STYLES = "checkbox chips"


class _Input:
    """What all five have: a value, a label, and checks."""

    def __init__(self, part: Part, *more_checks: JsonObject) -> None:
        self.part, self.place, self.value = part, part.place_of("value"), part.entered("value")
        self.label, self.failures = part.text("label"), part.failures(*more_checks)
        edits = part.painter.edits
        is_touched = self.place in edits.values or self.place in edits.local
        # A form that nobody has begun to fill in should not be red all over.
        self.is_wrong = bool(self.failures) and (is_touched or bool(self.value))

    def described(self) -> JsonObject:
        part = self.part
        return {
            "aria_label": part.label or (None if self.label else part.component["id"]),
            "aria_description": part.description,
            "aria_describedby": part.element_id("why") if self.failures else None,
            "aria_invalid": "true" if self.is_wrong else None,
        }

    def labelled(self, *controls: Node) -> Box:
        return box("label", "label", h("span", self.label), *controls)

    def framed(self, kind: str, inside: Node) -> Box:
        tone, name = "complaint" if self.is_wrong else "a2-why", self.part.element_id("why")
        why = h("p", self.failures[0], class_=tone, id=name) if self.failures else None
        return self.part.box("div", f"field a2-{kind}", inside, why, is_named=True)


def _typed(_: Json, text: str, __: bool) -> str:
    return text


def text_field(part: Part) -> Box:
    variant = part.option("variant", FIELDS)
    text = part.painter.evaluator.counted(as_text(part.entered("value")))
    pattern = part.component.get("validationRegexp")
    check = {"@call": "regex", "args": {"value": text, "pattern": pattern}}
    field = _Input(part, check) if pattern and text else _Input(part)
    attributes = field.described() | {
        **part.field("value", Field(field.place, _typed, is_secret=variant == "obscured")),
        "data_value": text,
        "placeholder": part.text("placeholder") or None,
        "autocomplete": "new-password"
        if variant == "obscured"
        else "off",  # nothing saved is offered
        "dir": "auto",
    }
    if variant == "longText":
        control = h("textarea", rows=3, **attributes)
    else:
        kind = {"number": "number", "obscured": "password"}.get(variant, "text")
        control = h("input", type=kind, step="any" if kind == "number" else None, **attributes)
    return field.framed("line", field.labelled(control))


def _tick(kind: str, is_ticked: bool, **attributes: object) -> Markup:
    return h("input", type=kind, data_checked=str(is_ticked).lower(), **attributes)


def check_box(part: Part) -> Box:
    field = _Input(part)
    tied = part.field("value", Field(field.place, lambda _, __, is_ticked: is_ticked))
    control = _tick("checkbox", is_true(field.value), **tied, **field.described())
    return field.framed("check", box("label", "label", control, h("span", field.label)))


def _chosen(value: Json) -> list[Json]:
    """Models also give the one choice with no list around it."""
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _choose(option: Json, is_multiple: bool, held: Json, _: str, is_ticked: bool) -> list[Json]:
    others = [each for each in _chosen(held) if each != option and is_multiple]
    return [*others, option] if is_ticked else others


def choice_picker(part: Part) -> Box:
    field, evaluator = _Input(part), part.painter.evaluator
    is_multiple = part.option("variant", PICKERS) != "mutuallyExclusive"
    wanted, search = part.state("filter", ""), None
    if part.component.get("filterable") is True:
        tied = part.field("filter", Field(f"{part.key}#filter", _typed))
        words = part.t("Filter the options")
        search = h(
            "input", type="search", aria_label=words, placeholder=words, data_value=wanted, **tied
        )
    choices = []
    for at, option in enumerate(as_list(part.value("options"))):
        part.painter.count()
        value = as_object(option).get("value", option)
        label = evaluator.counted(as_text(as_object(option).get("label", value)))
        if wanted.casefold() in label.casefold():
            choose = partial(_choose, value, is_multiple)
            tied = part.field(str(at), Field(field.place, choose, field.value))
            kind, name = "checkbox" if is_multiple else "radio", part.element_id("group")
            control = _tick(kind, value in _chosen(field.value), name=name, **tied)
            choices.append(box("label", str(at), control, h("span", label)))
    none = h("p", part.t("No option matches."), class_="a2-why") if wanted and not choices else None
    style = part.option("displayStyle", STYLES)
    listed = box("div", "options", *choices, none, class_=f"a2-options a2-{style}")
    legend = h("legend", field.label) if field.label else None
    described = field.described() | {"aria_invalid": None}  # which a group cannot have
    return field.framed("choices", box("fieldset", "group", legend, search, listed, **described))


def _slid(_: Json, text: str, __: bool) -> float:
    number = as_number(text) or 0.0
    return int(number) if number.is_integer() else number


def slider(part: Part) -> Box:
    field = _Input(part)
    low, high = as_number(part.value("min")) or 0.0, as_number(part.value("max"))
    high = 100.0 if high is None else high
    # By the agent's value, or the step would change under the person's finger.
    place = field.place
    first = (
        part.value("value") if isinstance(place, str) else read(part.painter.surface.model, place)
    )
    is_whole = high - low > 1 and all(n.is_integer() for n in (low, high, as_number(first) or 0.0))
    steps = as_number(part.component.get("steps")) or (high - low if is_whole else 100)
    shown = as_text(low if (number := as_number(field.value)) is None else round(number, 10))
    control = h(
        "input",
        type="range",
        min=as_text(low),
        max=as_text(high),
        step=f"{(high - low) / steps:.15g}",
        data_value=shown,
        **part.field("value", Field(place, _slid)),
        **field.described(),
    )
    return field.framed("slider", field.labelled(h("b", shown, aria_hidden="true"), control))


def _with_zone(locale: Locale, _: Json, text: str, __: bool) -> str:
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=timezone(locale.utc_offset(moment))).isoformat()
    except ValueError:
        return text


def date_time_input(part: Part) -> Box:
    field, locale = _Input(part), part.painter.setting.locale
    has_date, has_time = (part.component.get(n) is True for n in ("enableDate", "enableTime"))
    kind = "datetime-local" if has_date == has_time else "date" if has_date else "time"

    def shown(value: Json) -> str:
        # A day is the same everywhere: midnight UTC must not become the evening before.
        moment = local_time(
            value[:10] if kind == "date" and isinstance(value, str) else value, locale
        )
        text = moment.isoformat()[:16] if moment else ""
        return {"date": text[:10], "time": text[11:]}.get(kind, text)

    reader = partial(_with_zone, locale) if kind == "datetime-local" else _typed
    control = h(
        "input",
        type=kind,
        min=shown(part.value("min")) or None,
        max=shown(part.value("max")) or None,
        data_value=shown(field.value),
        **part.field("value", Field(field.place, reader)),
        **field.described(),
    )
    return field.framed("date", field.labelled(control))
