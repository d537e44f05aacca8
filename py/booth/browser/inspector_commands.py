"""What the inspector's controls do."""

from pyodide.ffi import JsException

from booth.browser.chat_commands import copy_from
from booth.browser.commands import command
from booth.browser.inspector import Inspector
from booth.browser.page import Page
from booth.browser.platform import bridge
from booth.browser.platform.bridge import Js, by_id, listen
from booth.chat.problems import Problem
from booth.inspection.masking import as_curl
from booth.inspection.study import Study
from booth.inspection.tapes import MAX_CAPTURE, captured
from booth.view.inspector.drawer import PANEL

NO_STREAM = Problem(
    "“{advised}” is not an event stream: it has no “data:” line.",
    "Choose a text/event-stream response, saved as UTF-8.",
)
TOO_LARGE = Problem(
    "“{advised}” is larger than {said} MB, so it was not played.",
    "booth replay reads a capture of any size.",
    said=str(MAX_CAPTURE >> 20),
)
NOT_READ = Problem("“{advised}” could not be read: {said}")
SLIDER = "#panel [type=range]"
SELECTED = "#panel .row[aria-current]"


def _inspector(page: Page) -> Inspector:
    inspector = page.panels[PANEL]
    assert isinstance(inspector, Inspector)
    return inspector


def _study(page: Page) -> Study:
    study = _inspector(page).study
    assert study, "these controls are drawn only for a run"
    return study


@command("inspect-run")
def choose_run(page: Page, menu: Js) -> None:
    _inspector(page).choose(menu.value)


@command("inspect-view")
def choose_view(page: Page, pressed: Js) -> None:
    _inspector(page).view = pressed.dataset.key
    _inspector(page).changed(scroll=True)


@command("inspect-type")
def filter_by_type(page: Page, menu: Js) -> None:
    _study(page).filter(menu.value, _study(page).search.query)
    _inspector(page).changed()


@command("inspect-search")
def search(page: Page, field: Js) -> None:
    _study(page).filter(_study(page).search.kind, field.value)
    _inspector(page).changed()


@command("inspect-page")
def turn_page(page: Page, pressed: Js) -> None:
    _study(page).pages[_inspector(page).view] = int(pressed.dataset.key)
    by_id("panel").querySelector(".rows, .sheet").scrollTop = 0
    _inspector(page).changed()


@command("inspect-select")
def select(page: Page, pressed: Js) -> None:
    _select(page, int(pressed.dataset.key))


@command("inspect-reveal")
def reveal(page: Page, pressed: Js) -> None:
    _inspector(page).view = "events"
    _study(page).reveal(int(pressed.dataset.key))
    _inspector(page).changed(scroll=True)
    page.painter.focus(SELECTED)


def listen_for_arrows(page: Page) -> None:
    """The list of events is one stop for Tab, and the arrow keys move within it."""
    listen(by_id("panel"), "keydown", lambda event: _on_key(page, event))


def _on_key(page: Page, event: Js) -> None:
    step = {"ArrowUp": -1, "ArrowDown": 1}.get(getattr(event, "key", ""))
    if step and event.target.matches(".inspector .row"):
        event.preventDefault()
        study = _study(page)
        if not event.target.parentElement.querySelector("[aria-current]"):
            study.selected = int(event.target.dataset.key)
        _select(page, study.neighbour(step))


def _select(page: Page, number: int) -> None:
    inspector = _inspector(page)
    _study(page).select(number)
    if inspector.position is not None:
        inspector.travel(number)
    inspector.changed(scroll=True)
    page.painter.focus(SELECTED)


@command("inspect-slide")
def slide(page: Page, slider: Js) -> None:
    _inspector(page).travel(int(slider.value))


@command("inspect-travel")
def travel(page: Page, pressed: Js) -> None:
    _inspector(page).travel(int(pressed.dataset.key))


@command("inspect-play")
def toggle_playing(page: Page, _: Js) -> None:
    _inspector(page).toggle_playing()


@command("inspect-live")
def go_live(page: Page, _: Js) -> None:
    _inspector(page).go_live()
    page.painter.focus(SLIDER)


@command("inspect-save")
async def save(page: Page, _: Js) -> None:
    study = _study(page)
    await _inspector(page).caught_up()
    name = f"run-{study.tape.name[:8]}.sse" if study.tape.request else study.tape.name
    bridge.download(name, study.trace.as_sse(), "text/event-stream")


@command("inspect-curl")
async def copy_curl(page: Page, pressed: Js) -> None:
    if request := _study(page).tape.request:
        await copy_from(page, pressed, as_curl(request))


@command("inspect-open")
def choose_capture(page: Page, _: Js) -> None:
    bridge.choose_files("play-capture", ".sse,.txt,text/event-stream")


@command("play-capture")
async def play_capture(page: Page, files: list[Js]) -> None:
    file = files[0]
    if file.size > MAX_CAPTURE:
        return page.complain(TOO_LARGE._replace(advised=file.name))
    try:
        tape = captured(file.name, await file.text())
    except JsException as error:  # a folder, or a file that has gone
        return page.complain(NOT_READ._replace(advised=file.name, said=error.name))
    if not tape:
        return page.complain(NO_STREAM._replace(advised=file.name))
    page.notify("problem", None)
    page.painter.focus(SLIDER)
    return await _inspector(page).play_capture(tape)
