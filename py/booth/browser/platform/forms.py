"""Reading forms, and keeping what was typed in them while they are drawn again."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import js

from booth.browser.platform.bridge import Js, listen, recall, remember
from booth.wire.jsontext import dump_json

_TICKS = ("checkbox", "radio")
_SCOPES = "[data-item], form[data-key], form[data-function]"
_FIELDS = f":is({_SCOPES}) :is(input:not([type=hidden], [type=file]), select, textarea)"

type Typed = str | bool | list[str]


def values_of(element: Js) -> dict[str, list[str]]:
    """Of a form, or of the form that a button stands in. An unticked box has an empty list."""
    form = element.closest("form")
    choices = form.querySelectorAll("[type=checkbox]:enabled, select[multiple]:enabled")
    values: dict[str, list[str]] = {each.name: [] for each in choices if each.name}
    submitter = [element] if element.getAttribute("name") and element.type == "submit" else []
    for name, value in js.FormData.new(form, *submitter).entries():
        values.setdefault(name, []).append(value)
    return values


def value_of(element: Js, name: str) -> str:
    return next(iter(values_of(element).get(name, ())), "")


def key_at(element: Js) -> str:
    """The `data-key` of the element, or of the nearest one around it."""
    return str(element.closest("[data-key]").getAttribute("data-key"))


def sync_controls(root: Js) -> None:
    """Sets each control to its `data-value`: once a person has touched one, no attribute does."""
    for control in root.querySelectorAll("[data-value]"):
        if control.value != control.dataset.value:
            control.value = control.dataset.value


class TypingKeeper:
    """Ties what was typed to the field's name and its form, and not to an element.

    So it stays with its field when a card is rearranged, scrolls out of the page, or comes back
    after a switch of conversations or a reload.
    """

    def __init__(self, root: Js) -> None:
        self._root, self._thread = root, ""
        self._typed: dict[str, Typed] = {}
        self._has_focus = False
        listen(root, "input", self._on_input)
        listen(root, "focusin", self._on_focus)

    def move_to(self, thread_id: str) -> None:
        self._thread = thread_id
        self._typed = json.loads(recall(f"typed {thread_id}", "sessionStorage") or "{}")

    def forget(self, form: Js) -> None:
        for name, field in self._fields().items():
            if form.contains(field):
                self._typed.pop(name, None)
        self._store()

    @contextmanager
    def kept(self) -> Iterator[None]:
        if not self._typed and not self._has_focus:
            yield
            return
        active = js.document.activeElement
        focused = next((name for name, field in self._fields().items() if field == active), "")
        caret = getattr(active, "selectionStart", None), getattr(active, "selectionEnd", None)
        self._has_focus = bool(focused)
        yield
        for name, field in self._fields().items():
            _write(field, self._typed.get(name))
            if name == focused and field != js.document.activeElement:
                field.focus(preventScroll=True)
                if isinstance(caret[0], int):
                    field.setSelectionRange(*caret)

    def _on_focus(self, event: Js) -> None:
        self._has_focus = event.target.matches(_FIELDS)

    def _on_input(self, event: Js) -> None:
        target = event.target
        for name, field in self._fields().items():
            # Choosing a radio button clears the others of its name, with no event for them.
            if field == target or (field.type == "radio" and field.name == target.name):
                self._typed[name] = _read(field)
        self._store()

    def _store(self) -> None:
        lasting = {name: v for name, v in self._typed.items() if not name.startswith("password ")}
        remember(f"typed {self._thread}", dump_json(lasting), "sessionStorage")

    def _fields(self) -> dict[str, Js]:
        fields: dict[str, Js] = {}
        for field in self._root.querySelectorAll(_FIELDS):
            name = _name_of(field)
            while name in fields:
                name += "+"
            fields[name] = field
        return fields


def _name_of(field: Js) -> str:
    parts, scope = [field.name, field.value if field.type in _TICKS else ""], field
    while scope := scope.parentElement.closest(_SCOPES):
        marks = ("data-item", "data-key", "data-function", "data-arguments")
        parts += [scope.getAttribute(mark) or "" for mark in marks]
    return f"{field.type} {dump_json(parts)}"


def _read(field: Js) -> Typed:
    if field.type in _TICKS:
        return bool(field.checked)
    if field.type.startswith("select"):
        return [option.value for option in field.selectedOptions]
    return str(field.value)


def _write(field: Js, typed: Typed | None) -> None:
    """None is what the markup says: the element may have been another field a moment ago."""
    if field.type in _TICKS:
        field.checked = field.defaultChecked if typed is None else typed
    elif field.type.startswith("select"):
        for option in field.options:
            wanted = option.value in typed if isinstance(typed, list) else option.defaultSelected
            if option.selected != wanted:
                option.selected = wanted
    elif field.value != (text := field.defaultValue if typed is None else typed):
        field.value = text
