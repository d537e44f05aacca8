"""The person's messages, the agent's answers, and the line that says how a run ended."""

from booth.chat.items import Ending, Entry
from booth.chat.plain_text import words_of
from booth.chat.problems import Problem
from booth.chat.thread import Fork
from booth.markup import Box, Markup, Node, box, h
from booth.view.controls import button, icon_button, notice
from booth.view.handles import handle_of
from booth.view.scene import Scene
from booth.view.values import as_text, indented, listing, media_of
from booth.view.words import Words
from booth.wire.events import Usage
from booth.wire.messages import UserMessage, text_of


def user_message(entry: Entry, fork: Fork | None, can_edit: bool, scene: Scene) -> Box:
    t, handle, words = scene.t, handle_of(entry.key), words_of(entry)
    media = media_of(entry.fields.get("content"), scene)
    if scene.editing == entry.key:
        rows = min(max(words.count("\n") + 1, 3), 12)  # where CSS cannot size it to its text
        # The parser drops a textarea's first line break, so give it one to drop.
        field = h(
            "textarea",
            "\n" + words,
            name="text",
            aria_label=t("Edit message"),
            rows=rows,
            dir="auto",
        )
        buttons = button(t("Cancel"), "cancel-edit"), h("button", t("Save"), class_="primary")
        editor = h(
            "form",
            field,
            h("div", buttons, class_="buttons"),
            class_="editor",
            data_submit="save-edit",
            data_key=handle,
        )
        return box("article", entry.key, media, editor, class_="message", data_role="user")
    actions = h(
        "div",
        icon_button("edit", t("Edit"), "edit", data_key=handle) if can_edit else None,
        icon_button("copy", t("Copy"), "copy-message", data_key=handle),
        scene.message_actions(entry),
        class_="actions",
    )
    bubble = _bubble(words, scene)
    footer = h("div", actions, _switcher(handle, fork, t), class_="footer")
    return box("article", entry.key, media, bubble, footer, class_="message", data_role="user")


def _bubble(words: str, scene: Scene) -> Markup | None:
    return scene.bubble(words) or h("div", words, class_="bubble", dir="auto") if words else None


def _switcher(handle: str, fork: Fork | None, t: Words) -> Markup | None:
    if not fork or not (fork.earlier or fork.later):
        return None
    here = len(fork.earlier) + 1

    def step(icon: str, label: str, way: int, possible: object) -> Markup:
        # Not `disabled`, which would drop the keyboard's focus at either end.
        state = None if possible else "true"
        return icon_button(
            icon, label, "branch", data_key=handle, data_step=way, aria_disabled=state
        )

    return h(
        "div",
        step("left", t("Previous version"), -1, fork.earlier),
        h("span", f"{here} / {here + len(fork.later)}"),
        step("right", t("Next version"), 1, fork.later),
        class_="switcher",
    )


def queued_message(message: UserMessage, is_held: bool, scene: Scene) -> Box:
    """`is_held`: the run before it failed or was stopped, so it waits for the person."""
    t, name, words = scene.t, message["id"], text_of(message["content"])
    bubble = _bubble(words, scene)
    send = button(t("Send now"), "send-now", "quiet") if is_held else None
    back = button(t("Take back"), "withdraw", "quiet", data_key=handle_of(name))
    footer = h("div", h("span", t("Queued")), back, send, class_="footer")
    media = media_of(message["content"], scene)
    return box("article", name, media, bubble, footer, class_="message queued", data_role="user")


def answer(entry: Entry, prose: Box, turn: str | None, scene: Scene) -> Box:
    """`turn`: None for no buttons; the user message's key, to offer Regenerate; or ""."""
    t, actions = scene.t, None
    if turn is not None:
        again = icon_button("again", t("Regenerate"), "regenerate", data_key=handle_of(turn))
        copy = icon_button("copy", t("Copy"), "copy-message", data_key=handle_of(entry.key))
        own = copy, again if turn else None
        actions = h("div", own, scene.message_actions(entry), class_="actions")
    return box("article", entry.key, prose, actions, class_="message", data_role=entry.role)


def strip(entry: Entry) -> Box:
    """A system message, such as a summary of older turns."""
    return box("div", entry.key, h("p", str(entry.text)), class_="strip", data_role=entry.role)


def failure(problem: Problem, t: Words, is_last: bool) -> Markup:
    message, hint = t.failure(problem)
    if not is_last:
        return notice("past", message)
    return notice("error", message, hint, button(t("Retry"), "retry", "i-again"))


def ending(item: Ending, is_last: bool, scene: Scene) -> Box:
    t = scene.t
    word: Node | None = None
    retry = button(t("Retry"), "retry", "quiet i-again") if is_last else None
    if item.problem:
        word = failure(item.problem, t, is_last)
    elif item.outcome == "cancelled":
        word = h("p", h("span", t("Stopped.")), retry, class_="aside")
    elif item.outcome == "success" and not item.replied and item.result is None:
        word = h("p", h("span", t("The agent finished with no reply.")), retry, class_="aside")
    result = None
    if item.result is not None and not item.replied:
        result = listing("result", indented(as_text(item.result)), t("Result"))
    usage = [h("p", _usage(each, t), class_="usage") for each in item.usage]
    return box("div", item.key, result, word, *usage, class_="ending")


def _usage(usage: Usage, t: Words) -> str:
    """Absent is not zero, so only what the server gave is shown."""
    labels = {
        "inputTokens": t("{n} in"),
        "outputTokens": t("{n} out"),
        "reasoningTokens": t("{n} reasoning"),
        "cachedInputTokens": t("{n} cached"),
        "totalTokens": t("{n} tokens in all"),
    }
    counts = [text.format(n=f"{usage.get(key):,}") for key, text in labels.items() if key in usage]
    return " · ".join(filter(None, [usage.get("model") or usage.get("provider"), *counts]))
