"""Buttons and notices. `data-action` names what a click does; see `shell/registry.py`."""

from collections.abc import Sequence

from booth.chat.problems import Problem
from booth.markup import Content, Markup, h
from booth.view.words import Words


def button(label: Content, action: str, /, kind: str = "", **attributes: object) -> Markup:
    return h("button", label, type="button", class_=kind or None, data_action=action, **attributes)


def icon_button(icon: str, label: str, action: str, /, **attributes: object) -> Markup:
    return button("", action, f"icon i-{icon}", aria_label=label, title=label, **attributes)


def disclosure(key: str, is_open: bool, kind: str, *label: Content) -> Markup:
    return button(label, "toggle", kind, data_key=key, aria_expanded=str(is_open).lower())


def notice(kind: str, message: str, hint: str = "", *buttons: Content) -> Markup:
    words = h("div", h("p", message), h("p", hint, class_="hint") if hint else None)
    role = "alert" if kind == "error" else None
    return h("div", words, buttons, class_=f"notice {kind}", role=role)


def dismiss_button(key: str, t: Words) -> Markup:
    return icon_button("close", t("Dismiss"), "dismiss", data_key=key)


def problems_notice(problems: Sequence[Problem], key: str, t: Words) -> Markup:
    """A line for each problem, and then each hint once."""
    messages, hints = zip(*map(t.problem, problems), strict=True)
    hint = "\n".join(filter(None, dict.fromkeys(hints)))
    return notice("error", "\n".join(messages), hint, dismiss_button(key, t))
