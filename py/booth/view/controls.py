"""Buttons and notices. `data-action` names what a click does; see `browser/commands.py`."""

from booth.markup import Content, Markup, h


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
