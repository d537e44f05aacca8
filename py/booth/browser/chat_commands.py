"""Commands for the open thread."""

from pydantic_core import from_json

from booth.browser.commands import command, value_of, values_of
from booth.browser.composer import media_in, message_of
from booth.browser.page import Page
from booth.browser.platform import bridge
from booth.browser.platform.bridge import Js, later, now
from booth.chat import actions, forms
from booth.chat.plain_text import words_of
from booth.chat.problems import Problem
from booth.view.data_cards import table_of, to_csv
from booth.view.handles import call_at, key_of

NOT_COPIED = Problem("The browser did not allow copying.", "Select the text and copy it by hand.")
TEXT_ONLY = Problem("This agent takes text only, so nothing was attached.")
COMPOSER = "#message"


@command("send")
def send(page: Page, _: Js) -> None:
    if page.current and (message := page.composer.take()):
        page.send(message)


@command("prompt")
def send_prompt(page: Page, button: Js) -> None:
    page.send(message_of(button.textContent))
    page.painter.focus(COMPOSER)


@command("stop")
def stop(page: Page, _: Js) -> None:
    page.act(actions.Stopped())
    page.painter.focus(COMPOSER)


@command("retry")
def retry(page: Page, _: Js) -> None:
    _go_on(page, actions.Retried())


@command("regenerate")
def regenerate(page: Page, button: Js) -> None:
    _go_on(page, actions.Retried(key_of(button.dataset.key)))


def _go_on(page: Page, action: actions.Action) -> None:
    page.act(action)
    _look_ahead(page)


def _look_ahead(page: Page) -> None:
    """The button that was pressed is about to go, and would take the focus with it."""
    page.painter.go_to_end()
    page.painter.focus(COMPOSER)


@command("send-now")
def send_now(page: Page, _: Js) -> None:
    if page.current and not page.preview:
        page.current.launch()
        _look_ahead(page)


@command("withdraw")
def withdraw(page: Page, button: Js) -> None:
    name = key_of(button.dataset.key)
    if message := next((each for each in page.thread.queued if each["id"] == name), None):
        page.composer.give_back(message)
        page.act(actions.Withdrawn(name))
        page.painter.focus(COMPOSER)


@command("edit")
def edit(page: Page, button: Js) -> None:
    page.scene.editing = key_of(button.dataset.key)
    page.painter.scroller.following = False
    page.redraw()
    page.painter.focus(".editor textarea")


@command("cancel-edit")
def cancel_edit(page: Page, _: Js) -> None:
    page.scene.editing = ""
    page.redraw()
    page.painter.focus(COMPOSER)


@command("save-edit")
def save_edit(page: Page, form: Js) -> None:
    key, text = key_of(form.dataset.key), value_of(form, "text")
    entry = page.thread.timeline.entry(key)
    parts = tuple(media_in(entry.fields.get("content"))) if entry else ()
    if text.strip() or parts:
        cancel_edit(page, form)
        _go_on(page, actions.Edited(key, message_of(text, parts)))


@command("branch")
def choose_branch(page: Page, button: Js) -> None:
    page.act(actions.BranchChosen(key_of(button.dataset.key), int(button.dataset.step)))


@command("accept")
def accept(page: Page, element: Js) -> None:
    _answer(page, element.closest("form"), accepted=True)


@command("refuse")
def refuse(page: Page, button: Js) -> None:
    _answer(page, button.closest("form"), accepted=False)


def _answer(page: Page, form: Js, accepted: bool) -> None:
    handle, thread = form.dataset.key, page.thread
    question = next((q for q in thread.questions if q.interrupt["id"] == key_of(handle)), None)
    if not question or (accepted and not form.reportValidity()):
        return
    call, values = thread.call(question.interrupt.get("toolCallId", "")), values_of(form)
    try:
        if accepted:
            answer = forms.acceptance(question, values, str(call.arguments) if call else "")
        else:
            answer = forms.refusal(question, values)
    except forms.BadAnswer as error:
        t = page.scene.t
        page.scene.complaints[handle] = t(error.template, field=t(error.field))
    else:
        page.scene.complaints.pop(handle, None)
        page.scene.opened.pop(f"edit {handle}", None)
        _go_on(page, actions.Answered(question.interrupt["id"], *answer, now()))
    page.repaint()


@command("save-state")
def save_state(page: Page, form: Js) -> None:
    try:
        state = from_json(value_of(form, "state"), allow_inf_nan=False)
    except ValueError as error:
        page.scene.complaints["state"] = page.scene.t("This is not JSON: {why}", why=error)
    else:
        page.scene.complaints.pop("state", None)
        page.scene.opened.pop("state editor")
        page.act(actions.StateEdited(state))
        page.painter.focus(".panel .buttons button")
    page.redraw()


@command("toggle")
def toggle(page: Page, button: Js) -> None:
    page.scene.opened[button.dataset.key] = button.getAttribute("aria-expanded") != "true"
    if button.closest("#transcript") and not button.closest("form"):
        page.painter.scroller.following = False  # or what they opened would scroll away
    page.redraw()


@command("jump")
def jump(page: Page, _: Js) -> None:
    page.painter.go_to_end()
    page.painter.focus("#scroller")


@command("older")
def show_older(page: Page, _: Js) -> None:
    page.painter.show_older()


@command("load-image")
def load_image(page: Page, button: Js) -> None:
    page.lazy.allow_image(button.dataset.url)


@command("copy-message")
async def copy_message(page: Page, button: Js) -> None:
    if entry := page.thread.timeline.entry(key_of(button.dataset.key)):
        await copy_from(page, button, words_of(entry))


@command("copy-code")
async def copy_code(page: Page, button: Js) -> None:
    await copy_from(page, button, button.closest(".code").querySelector("code").textContent)


async def copy_from(page: Page, button: Js, text: str) -> None:
    try:
        await bridge.copy(text)
    except Exception:
        return page.complain(NOT_COPIED)
    button.classList.add("copied")
    later(1.5, lambda: button.classList.remove("copied"))
    return page.painter.announce(page.scene.t("Copied."))


@command("export-csv")
def export_csv(page: Page, button: Js) -> None:
    call = call_at(page.thread, button.dataset.key)
    if call and (table := table_of(call, page.settings["dataCards"][call.name], page.scene.t)):
        bridge.download(f"{call.name}.csv", to_csv(table), "text/csv")


@command("attach")
def choose_attachments(page: Page, _: Js) -> None:
    bridge.choose_files("attach-files", multiple=True)


@command("attach-files")
async def attach(page: Page, files: list[Js]) -> None:
    if not page.scene.can_branch:
        return page.complain(TEXT_ONLY)
    for file in files:
        if problem := await page.composer.attach(file, page.thread):
            page.complain(problem)
    return page.painter.focus(COMPOSER)


@command("detach")
def detach(page: Page, button: Js) -> None:
    page.composer.detach(int(button.dataset.key))
    page.painter.focus(COMPOSER)
