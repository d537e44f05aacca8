"""`h` for cards. Unlike the page's own, it expects that a name or a URL may come from the agent."""

import re
from functools import partial
from typing import Any

from booth import markup
from booth.app.components import Action, Bound
from booth.app.values import as_json
from booth.markup import Content, Markup

HANDLER = "app"  # the page's handler that runs an action
ACTION_MARK = "__booth_action__"


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CONTROLS = _names("button input select textarea")
_TAGS = _CONTROLS | _names("""
    a abbr audio b bdi blockquote br caption cite code col colgroup dd del details dfn div dl dt em
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr i img ins kbd label legend li
    mark meter ol optgroup option output p pre progress q s samp section article small source span
    strong sub summary sup table tbody td tfoot th thead time tr u ul var video wbr
    svg circle ellipse g line path polygon polyline rect text title tspan
""")
# No `id` and no other `data-`: the page finds its own parts and commands by those.
_ATTRIBUTES = _names("""
    alt autocomplete checked class cols colspan controls data-testid datetime dir disabled height
    hidden high inputmode label lang loading loop low max maxlength min minlength multiple muted
    open optimum pattern placeholder readonly required reversed role rows rowspan scope selected
    size span start step style tabindex title type value width
    cx cy d dominant-baseline dx dy fill fill-opacity fill-rule font-size font-weight opacity points
    preserveaspectratio r rx ry stroke stroke-dasharray stroke-dashoffset stroke-linecap
    stroke-linejoin stroke-opacity stroke-width text-anchor transform viewbox x x1 x2 y y1 y2
""")
_ARIA = re.compile(r"aria-[a-z]+")
_WEB = r"https?:|[^:/?#]*(?:[/?#]|\Z)"  # or relative, where no colon ends a scheme
_URLS = {
    "href": re.compile(rf"{_WEB}|mailto:|tel:", re.IGNORECASE),
    "src": re.compile(rf"{_WEB}|blob:|data:(?:image|audio|video)/", re.IGNORECASE),
}
_TAKES_URL = {"href": ("a",), "src": ("img", "audio", "video", "source")}
_FETCHING_CSS = re.compile(r"url\(|image-set\(|\\", re.IGNORECASE)  # an escape can spell either
_HOOKS = {"on-click": ("button", "data-action"), "on-submit": ("form", "data-submit")}


def h(tag: str, /, *children: Content, **attributes: object) -> Markup:
    """One element. Text and values are escaped, and a URL that could run code is left out.

    `class_` is `class`, `aria_label` is `aria-label`, and None and False are left out. A button's
    `on_click` and a form's `on_submit` take an `@app.action`, or a `functools.partial` of one.
    `key` tells an element from its siblings when the card is drawn again. In an A2UI component,
    `on_click` also takes an `Action`, and an input's `bind` takes a `Bound`.
    """
    if tag not in _TAGS:
        raise ValueError(f"A card cannot hold the element {tag!r}.")
    # Leaving the page would end a run that no gateway keeps.
    safe: dict[str, object] = {"target": "_blank", "rel": "noreferrer"} if tag == "a" else {}
    for written, value in attributes.items():
        name = written.rstrip("_").replace("_", "-").lower()
        if value is None or value is False:
            continue
        if name in _URLS and tag in _TAKES_URL[name]:
            safe[name] = value if _URLS[name].match(str(value)) else None
        elif name in ("style", "fill", "stroke") and _FETCHING_CSS.search(str(value)):
            continue
        elif name == "key":
            safe["data-item"] = value
        elif name == "on-click" and tag == "button" and isinstance(value, Action):
            safe |= value.attributes
        elif name == "bind" and tag in _CONTROLS - {"button"} and isinstance(value, Bound):
            safe |= value.attributes | _showing(value.value, attributes)
        elif name in _HOOKS and tag == _HOOKS[name][0]:
            safe |= {_HOOKS[name][1]: HANDLER, **_calling(value)}
        elif name in _ATTRIBUTES or _ARIA.fullmatch(name) or (name == "name" and tag in _CONTROLS):
            safe[name] = value
        else:
            raise ValueError(f"A card's <{tag}> cannot have the attribute {written!r}.")
    if "data-action" in safe:
        safe["type"] = "button"  # or else Enter in a field of its form would press it
    return markup.h(tag, *children, **safe)


def _showing(value: object, attributes: dict[str, object]) -> dict[str, str]:
    """What the page sets a bound input to."""
    text = "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))
    if attributes.get("type") == "checkbox":
        return {"data-checked": as_json(bool(value))}
    if attributes.get("type") == "radio":
        return {"data-checked": as_json(text == str(attributes.get("value")))}
    return {"data-value": text}


def _calling(handler: Any) -> dict[str, str]:
    """The markup says all about the call, so a card that is drawn again leaves nothing behind."""
    bound = handler if isinstance(handler, partial) else None
    action = getattr(bound.func if bound else handler, ACTION_MARK, None)
    if action is None or (bound and bound.args):
        raise TypeError(
            "A handler is a function marked @app.action, or partial(that_function, name=value)."
        )
    return {"data-function": action, "data-arguments": as_json(bound.keywords if bound else {})}
