"""Controls of the composer and the transcript."""

import re

from booth.browser.platform import bridge
from booth.browser.platform.bridge import Js, later, now
from booth.browser.platform.forms import key_at, value_of, values_of
from booth.browser.shell.composer import media_in, message_of
from booth.browser.shell.navigation import focus_chat
from booth.browser.shell.page import FEATURES, Page, start
from booth.browser.shell.transcript_pane import announce
from booth.chat import actions, forms
from booth.chat.plain_text import words_of
from booth.chat.problems import Problem
from booth.storage.sources import cited_by
from booth.view.data_cards import table_of, to_csv
from booth.view.handles import call_at, key_of
from booth.wire.messages import UserMessage, text_of

NOT_COPIED = Problem("The browser did not allow copying.", "Select the text and copy it by hand.")
TEXT_ONLY = Problem("This agent takes text only, so nothing was attached.")
FILES_LEFT = Problem("This agent takes text only.", "Remove the files, or choose another agent.")
COMPOSER = "#message"


@FEATURES.handler("send")
def send(page: Page, _: Js) -> None:
    offered = page.shell.offered_commands(FEATURES.commands)
    if offered and offered[0] != page.shell.typed_command:
        _complete_command(page, offered[0])
    elif page.composer.attachments and page.endpoint and not page.endpoint.dialect.can_attach:
        page.complain(FILES_LEFT, "files")  # they were attached before this agent was chosen
    elif page.current and (message := page.composer.take()):
        page.dismiss("files")
        submit(page, message)


def submit(page: Page, message: UserMessage) -> None:
    """Sends it, unless it names a command."""
    page.change(typed_command=None)
    name, *rest = text_of(message["content"]).split(maxsplit=1) or [""]
    if name.startswith("/") and (command := FEATURES.commands.get(name[1:])):
        page.composer.give_back(message_of("", tuple(media_in(message["content"]))))
        start(command.run(page, "".join(rest)))
    else:
        page.send(message)


@FEATURES.handler("draft")
def offer_commands(page: Page, field: Js) -> None:
    if FEATURES.commands:
        typed = re.fullmatch(r"/(\S*)", field.value)
        page.change(typed_command=typed[1] if typed else None)


@FEATURES.handler("command")
def choose_command(page: Page, button: Js) -> None:
    _complete_command(page, button.dataset.key)


def _complete_command(page: Page, name: str) -> None:
    page.composer.field.value = f"/{name} "
    page.change(typed_command=None)
    page.focus(COMPOSER)


@FEATURES.handler("prompt")
def send_prompt(page: Page, button: Js) -> None:
    page.send(message_of(button.textContent))
    focus_chat(page)


@FEATURES.handler("stop")
def stop(page: Page, _: Js) -> None:
    page.act(actions.Stopped())
    focus_chat(page)


@FEATURES.handler("retry")
def retry(page: Page, _: Js) -> None:
    _act_and_follow(page, actions.Retried())


@FEATURES.handler("regenerate")
def regenerate(page: Page, button: Js) -> None:
    _act_and_follow(page, actions.Retried(key_of(button.dataset.key)))


def _act_and_follow(page: Page, action: actions.Action) -> None:
    page.act(action)
    _return_to_end(page)


def _return_to_end(page: Page) -> None:
    """The button that was pressed is about to go, and would take the focus with it."""
    page.transcript.go_to_end()
    focus_chat(page)


@FEATURES.handler("send-now")
def send_now(page: Page, _: Js) -> None:
    if page.current and not page.preview:
        page.current.launch()
        _return_to_end(page)


@FEATURES.handler("withdraw")
def withdraw(page: Page, button: Js) -> None:
    name = key_of(button.dataset.key)
    if message := next((each for each in page.thread.queued if each["id"] == name), None):
        page.composer.give_back(message)
        page.act(actions.Withdrawn(name))
        page.focus(COMPOSER)


@FEATURES.handler("edit")
def edit(page: Page, button: Js) -> None:
    page.change(editing=key_of(button.dataset.key))
    page.transcript.hold_still()
    page.focus(".editor textarea")
    page.after_next_paint.append(bridge.move_caret_to_end)


@FEATURES.handler("cancel-edit")
def cancel_edit(page: Page, control: Js) -> None:
    page.typing.forget(control.closest("form"))
    page.change(editing="")
    focus_chat(page)


@FEATURES.handler("save-edit")
def save_edit(page: Page, form: Js) -> None:
    key, text = key_of(key_at(form)), value_of(form, "text")
    entry = page.thread.timeline.entry(key)
    parts = tuple(media_in(entry.fields.get("content"))) if entry else ()
    if page.shell.editing == key and (text.strip() or parts):  # a second Enter finds it closed
        cancel_edit(page, form)
        _act_and_follow(page, actions.Edited(key, message_of(text, parts)))


@FEATURES.handler("branch")
def choose_branch(page: Page, button: Js) -> None:
    page.act(actions.BranchChosen(key_of(button.dataset.key), int(button.dataset.step)))


@FEATURES.handler("accept")
def accept(page: Page, element: Js) -> None:
    _answer(page, element.closest("form"), accepted=True)


@FEATURES.handler("refuse")
def refuse(page: Page, button: Js) -> None:
    _answer(page, button.closest("form"), accepted=False)


def _answer(page: Page, form: Js, accepted: bool) -> None:
    handle, thread = key_at(form), page.thread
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
        t = page.t
        page.update(page.shell.with_complaint(handle, t(error.template, field=t(error.field))))
    else:
        page.typing.forget(form)
        page.update(page.shell.with_complaint(handle, None).with_opened(f"edit {handle}", None))
        _act_and_follow(page, actions.Answered(question.interrupt["id"], *answer, now()))


@FEATURES.handler("toggle")
def toggle(page: Page, button: Js) -> None:
    is_open = button.getAttribute("aria-expanded") == "true"
    page.update(page.shell.with_opened(button.dataset.key, not is_open))
    if button.closest("#transcript") and not button.closest("form"):
        page.transcript.hold_still()


@FEATURES.handler("jump")
def jump(page: Page, _: Js) -> None:
    page.transcript.go_to_end()
    page.focus("#scroller")


@FEATURES.handler("older")
def show_older(page: Page, _: Js) -> None:
    page.transcript.show_older(page.thread)


@FEATURES.handler("load-image")
def load_image(page: Page, button: Js) -> None:
    page.markdown.allow_image(button.dataset.url)


@FEATURES.handler("copy-message")
async def copy_message(page: Page, button: Js) -> None:
    if entry := page.thread.timeline.entry(key_of(button.dataset.key)):
        cited = "\n".join(cited_by(entry, page.thread))
        await copy_from(page, button, words_of(entry) + (cited and f"\n\n{cited}"))


@FEATURES.handler("copy-code")
async def copy_code(page: Page, button: Js) -> None:
    await copy_from(page, button, button.closest(".code").querySelector("code").textContent)


async def copy_from(page: Page, button: Js, text: str) -> None:
    try:
        await bridge.copy(text)
    except Exception:
        return page.complain(NOT_COPIED)
    button.classList.add("copied")
    later(1.5, lambda: button.classList.remove("copied"))
    return announce(page.t("Copied."))


@FEATURES.handler("export-csv")
def export_csv(page: Page, button: Js) -> None:
    call = call_at(page.thread, button.dataset.key)
    if call and (table := table_of(call, page.settings["dataCards"][call.name], page.t)):
        bridge.download(f"{call.name}.csv", to_csv(table), "text/csv")


@FEATURES.handler("attach")
def choose_attachments(page: Page, _: Js) -> None:
    bridge.choose_files("attach-files", multiple=True)


@FEATURES.handler("attach-files")
async def attach(page: Page, files: list[Js]) -> None:
    if page.endpoint and not page.endpoint.dialect.can_attach:
        return page.complain(TEXT_ONLY, "files")
    page.dismiss("files")
    problems = [await page.composer.attach(file, page.thread) for file in files]
    page.complain_of_all([*filter(None, problems)], "files")
    return page.focus(COMPOSER)


@FEATURES.handler("detach")
def detach(page: Page, button: Js) -> None:
    page.composer.detach(int(button.dataset.key))
    page.focus(COMPOSER)
