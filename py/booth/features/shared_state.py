"""A panel that shows the state shared with the agent, and edits it between runs."""

from pydantic_core import from_json

from booth.browser.platform.bridge import Js
from booth.browser.platform.forms import value_of
from booth.browser.shell.page import FEATURES, Page
from booth.chat.actions import StateEdited
from booth.markup import Box, Node, box, h
from booth.shell.registry import Panel
from booth.view.controls import button
from booth.view.scene import Throttled
from booth.view.values import listing, pretty

EDITOR = "state editor"


class StateListing(Throttled[Box]):
    def __init__(self, _: Page) -> None:
        super().__init__()


def draw(page: Page) -> tuple[Node, ...]:
    t, state, paced = page.t, page.thread.state, page.part(StateListing)
    is_locked = page.thread.busy or bool(page.preview)
    about = t("The agent and this page share it. You can edit it between runs.")
    if page.shell.opened.get(EDITOR):
        return h("p", about, class_="hint"), _editor(page, is_locked)
    shown = paced.get(
        state, lambda: listing("state", pretty(state), t("Shared state")), not page.thread.busy
    )
    page.scene.behind |= paced.stale
    edit = button(t("Edit state"), "edit-state", disabled=is_locked)
    return h("p", about, class_="hint"), shown, h("div", edit, class_="buttons")


def _editor(page: Page, is_locked: bool) -> Box:
    t, text, complaint = page.t, pretty(page.thread.state), page.shell.complaints.get(EDITOR)
    cancel = button(t("Cancel"), "close-state-editor")
    save = h("button", t("Save"), class_="primary", disabled=is_locked)
    return box(
        "form",
        "editor",
        h("textarea", text, name="state", aria_label=t("State as JSON"), class_="json"),
        h("p", complaint, class_="complaint", role="alert") if complaint else None,
        box("div", "buttons", cancel, save, class_="buttons"),
        data_submit="save-state",
        data_key=EDITOR,
    )


@FEATURES.handler("edit-state")
def open_editor(page: Page, _: Js) -> None:
    page.update(page.shell.with_opened(EDITOR, True))
    page.focus(".panel textarea")


@FEATURES.handler("close-state-editor")
def close_editor(page: Page, control: Js) -> None:
    page.typing.forget(control.closest("form"))
    page.update(page.shell.with_complaint(EDITOR, None).with_opened(EDITOR, None))
    page.focus(".panel .buttons button")


@FEATURES.handler("save-state")
def save(page: Page, form: Js) -> None:
    try:
        state = from_json(value_of(form, "state"), allow_inf_nan=False)
    except ValueError as error:
        page.update(page.shell.with_complaint(EDITOR, page.t("This is not JSON: {why}", why=error)))
    else:
        close_editor(page, form)
        page.act(StateEdited(state))


FEATURES.panels["state"] = Panel(
    lambda page: page.t("Shared state"), "state", draw, lambda page: bool(page.thread.state)
)
