"""The canvas's panel, as a function of one value."""

from typing import NamedTuple

from booth.canvas.changes import compare
from booth.canvas.document import Document
from booth.markup import Box, Content, Markup, Node, box, h
from booth.view.controls import button, icon_button, notice
from booth.view.words import Words

EDITOR = "canvas-editor"
_TAGS = {"same": "span", "removed": "del", "added": "ins"}


class Sheet(NamedTuple):
    document: Document
    mode: str  # "read", "edit" or "changes"
    number: int  # of this version, from 1
    total: int
    is_by_person: bool
    is_writing: bool  # the text comes from a call that has not finished
    is_proposal: bool  # and that call waits for an answer
    has_held_edits: bool
    has_conflicts: bool
    can_edit: bool
    can_undo: bool


def panel_of(sheet: Sheet, body: Node, t: Words) -> tuple[Node | None, ...]:
    modes = {"read": t("Read"), "edit": t("Edit"), "changes": t("Changes")}
    tabs = (
        button(
            label,
            "canvas-mode",
            data_key=mode,
            aria_pressed=str(mode == sheet.mode).lower(),
            disabled=mode == "edit" and not sheet.can_edit,
        )
        for mode, label in modes.items()
    )
    bar = h(
        "div",
        h("div", tabs, class_="canvas-modes", role="group", aria_label=t("View")),
        icon_button("copy", t("Copy the document"), "canvas-copy"),
        icon_button("download", t("Download the document"), "canvas-download"),
        class_="canvas-bar",
    )
    return bar, box("div", "notices", _notice(sheet, t), role="status"), body, _versions(sheet, t)


def _notice(sheet: Sheet, t: Words) -> Markup | None:
    if sheet.has_held_edits:
        return notice("", t("Your edits will be merged in when the agent has finished."))
    if sheet.has_conflicts:
        said = t("You and the agent changed the same words. Both versions are kept, yours first.")
        return notice("", said, "", icon_button("close", t("Dismiss"), "canvas-dismiss"))
    return None


def _versions(sheet: Sheet, t: Words) -> Box:
    def step(icon: str, label: str, way: int) -> Markup:
        is_end = None if 1 <= sheet.number + way <= sheet.total else "true"
        return icon_button(icon, label, "canvas-step", data_step=way, aria_disabled=is_end)

    if sheet.is_writing:
        author = t("Proposed by the agent") if sheet.is_proposal else t("The agent is writing…")
    else:
        author = t("Edited by you") if sheet.is_by_person else t("Written by the agent")
    action: Content = None
    if sheet.can_edit and sheet.number < sheet.total:
        action = button(t("Restore"), "canvas-restore")
    elif sheet.can_undo:
        action = button(t("Undo"), "canvas-undo")
    return box(
        "div",
        "versions",
        step("left", t("Previous version"), -1),
        h("span", f"{sheet.number} / {sheet.total}"),
        step("right", t("Next version"), 1),
        h("span", author, class_="canvas-author"),
        h("span", action),
        class_="switcher",
    )


def page_of(content: Node, key: str, t: Words) -> Box:
    label = t("Document")
    return box(
        "div", key, content, class_="canvas-page", tabindex=0, role="group", aria_label=label
    )


def editor(is_code: bool, t: Words) -> Box:
    """The controller sets its text, which is no part of the markup."""
    field = h(
        "textarea",
        id=EDITOR,
        class_="json" if is_code else None,
        dir="ltr" if is_code else "auto",
        spellcheck="false" if is_code else None,
        aria_label=t("Document"),
        data_input="canvas-type",
        data_change="canvas-save",
    )
    return box("div", "editor", field, class_="canvas-editor")


def changes(old: str, new: Document) -> Markup:
    pieces = (h(_TAGS[kind], text) for kind, text in compare(old, new.text))
    return h("div", pieces, class_="canvas-changes json" if new.language else "canvas-changes")
