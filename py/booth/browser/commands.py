"""What the person's clicks and forms do, by the name in `data-action` or `data-submit`."""

from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

import js

from booth.browser.platform.bridge import Js, spawn

if TYPE_CHECKING:
    from booth.browser.page import Page

# Given the page, and the button or form; for a choice of files, the list of them.
type Command = Callable[["Page", Js], Coroutine[Any, Any, None] | None]

COMMANDS: dict[str, Command] = {}


def command[C: Command](name: str) -> Callable[[C], C]:
    def register(function: C) -> C:
        COMMANDS[name] = function
        return function

    return register


def run_command(name: str, page: Page, subject: Js) -> None:
    if work := COMMANDS[name](page, subject):
        spawn(work)


def values_of(form: Js) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value in js.FormData.new(form).entries():
        values.setdefault(name, []).append(value)
    return values


def value_of(form: Js, name: str) -> str:
    return str(js.FormData.new(form).get(name) or "")
