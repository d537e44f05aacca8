"""What the inspector's controls do."""

from contextlib import suppress

from booth.browser.platform import bridge
from booth.browser.platform.bridge import Js, by_id
from booth.browser.shell.chat_handlers import copy_from
from booth.browser.shell.page import FEATURES, Page
from booth.chat.problems import Problem
from booth.features.inspector.controller import SELECTED, Inspector
from booth.inspection.masking import as_curl
from booth.inspection.study import Study
from booth.inspection.tapes import MAX_CAPTURE, Request, captured
from booth.wire.gateway import CURSOR_HEADER

NO_STREAM = Problem(
    "“{advised}” is not an event stream: it has no “data:” line.",
    "Choose a text/event-stream response, saved as UTF-8.",
)
TOO_LARGE = Problem(
    "“{advised}” is larger than {said} MB, so it was not played.",
    "booth replay reads a capture of any size.",
    said=str(MAX_CAPTURE >> 20),
)
NOT_WHOLE = Problem(
    "The run was not saved: it began before the page was loaded, and the server did not send it."
)
NOT_READ = Problem("“{advised}” could not be read: {said}")
SLIDER = "#panel [type=range]"


def _study(page: Page) -> Study:
    study = page.part(Inspector).study
    assert study, "these controls are drawn only for a run"
    return study


@FEATURES.handler("inspect-run")
def choose_run(page: Page, menu: Js) -> None:
    page.part(Inspector).choose(menu.value)


@FEATURES.handler("inspect-view")
def choose_view(page: Page, pressed: Js) -> None:
    page.part(Inspector).view = pressed.dataset.key
    page.part(Inspector).changed(scroll=True)


@FEATURES.handler("inspect-type")
def filter_by_type(page: Page, menu: Js) -> None:
    _study(page).filter(menu.value, _study(page).search.query)
    page.part(Inspector).changed()


@FEATURES.handler("inspect-search")
def search(page: Page, field: Js) -> None:
    _study(page).filter(_study(page).search.kind, field.value)
    page.part(Inspector).changed()


@FEATURES.handler("inspect-page")
def turn_page(page: Page, pressed: Js) -> None:
    _study(page).pages[page.part(Inspector).view] = int(pressed.dataset.key)
    by_id("panel").querySelector(".rows, .sheet").scrollTop = 0
    page.part(Inspector).changed()


@FEATURES.handler("inspect-select")
def select(page: Page, pressed: Js) -> None:
    page.part(Inspector).select(int(pressed.dataset.key))


@FEATURES.handler("inspect-reveal")
def reveal(page: Page, pressed: Js) -> None:
    page.part(Inspector).view = "events"
    _study(page).reveal(int(pressed.dataset.key))
    page.part(Inspector).changed(scroll=True)
    page.focus(SELECTED)


@FEATURES.handler("inspect-slide")
def slide(page: Page, slider: Js) -> None:
    page.part(Inspector).travel(int(slider.value))


@FEATURES.handler("inspect-travel")
def travel(page: Page, pressed: Js) -> None:
    page.part(Inspector).travel(int(pressed.dataset.key))


@FEATURES.handler("inspect-play")
def toggle_playing(page: Page, _: Js) -> None:
    page.part(Inspector).toggle_playing()


@FEATURES.handler("inspect-live")
def go_live(page: Page, _: Js) -> None:
    page.part(Inspector).go_live()
    page.focus(SLIDER)


@FEATURES.handler("inspect-save")
async def save(page: Page, _: Js) -> None:
    study = _study(page)
    await page.part(Inspector).caught_up()
    name = f"run-{study.tape.name[:8]}.sse" if study.tape.request else study.tape.name
    request = study.tape.request if study.tape.is_rejoined else None
    text = await _whole_log(page, request) if request else study.trace.as_sse()
    if text is None:
        page.complain(NOT_WHOLE)
    else:
        bridge.download(name, text, "text/event-stream")


async def _whole_log(page: Page, request: Request) -> str | None:
    """From the gateway, once the run has ended: a capture with no beginning cannot be played."""
    assert page.threads
    headers = request.headers | {CURSOR_HEADER: "0"}
    with suppress(bridge.BrowserError):
        client = page.threads.client()
        response = await client.fetch(request.url, headers, method="POST", body=request.body)
        if response.status == 200:
            return str(await response.text())
    return None


@FEATURES.handler("inspect-curl")
async def copy_curl(page: Page, pressed: Js) -> None:
    if request := _study(page).tape.request:
        await copy_from(page, pressed, as_curl(request))


@FEATURES.handler("inspect-open")
def choose_capture(page: Page, _: Js) -> None:
    bridge.choose_files("play-capture", ".sse,.txt,text/event-stream")


@FEATURES.handler("play-capture")
async def play_capture(page: Page, files: list[Js]) -> None:
    file = files[0]
    if file.size > MAX_CAPTURE:
        return page.complain(TOO_LARGE._replace(advised=file.name))
    try:
        tape = captured(file.name, (await bridge.read_file(file)).decode("utf-8-sig", "replace"))
    except OSError as error:
        return page.complain(NOT_READ._replace(advised=file.name, said=str(error)))
    if not tape:
        return page.complain(NO_STREAM._replace(advised=file.name))
    page.dismiss("problem")
    page.focus(SLIDER)
    return await page.part(Inspector).play_capture(tape)
