"""Citations, their preview, and what stands under a turn's last answer."""

import json
from collections.abc import Sequence

from booth.browser.platform.bridge import Js, by_id
from booth.browser.shell.page import FEATURES, Page
from booth.chat.items import Entry, Signal
from booth.chat.turns import turn_around
from booth.markup import Content, Markup, h
from booth.storage.sources import Source, lists_in, sources_in
from booth.view.controls import button
from booth.view.words import Words

PREVIEW = "source-preview"
MAX_PROMPTS = 6
GAP = 8  # pixels


def citation(signals: Sequence[Signal], number: int, t: Words) -> Markup | None:
    found = sources_in(signals, slice(number - 1, number))
    return _opener(number, found[0], "citation", number, t) if found else None


def under_answer(signals: Sequence[Signal], entry: Entry, page: Page) -> Content:
    thread, t = page.thread, page.t
    turn = turn_around(thread.timeline, entry.key)
    answers = [i for i in turn if isinstance(i, Entry) and i.role == "assistant" and not i.owner]
    if [each.key for each in answers if each.text and each.text.size][-1:] != [entry.key]:
        return None
    chips = [
        _opener(number, source, "source", (h("b", number), h("span", _title(source, t))), t)
        for number, source in enumerate(sources_in(signals), 1)
    ]
    is_latest = turn[-1] is thread.timeline.last and not page.preview
    prompts = [button(each, "prompt", dir="auto") for each in _prompts_in(signals) if is_latest]
    groups = ("sources", t("Sources"), chips), ("prompts", t("Follow-up prompts"), prompts)
    return [
        h("div", buttons, class_=kind, role="group", aria_label=label)
        for kind, label, buttons in groups
        if buttons
    ]


def _prompts_in(signals: Sequence[Signal]) -> list[str]:
    latest = (lists_in(signals, "followUps") or [[]])[-1]
    return [each for each in latest if isinstance(each, str) and each.strip()][:MAX_PROMPTS]


def _title(source: Source, t: Words) -> str:
    return source.title or t("Untitled")


def _opener(number: int, source: Source, kind: str, label: Content, t: Words) -> Markup:
    name = t("Source {n}: {title}", n=number, title=_title(source, t))
    facts = json.dumps(source, ensure_ascii=False)
    described = {"aria_label": name, "title": name, "aria_haspopup": "dialog"}
    return button(label, "preview-source", kind, data_source=facts, **described)


@FEATURES.handler("preview-source")
def preview(page: Page, pressed: Js) -> None:
    source = Source(*json.loads(pressed.dataset.source))
    title = _title(source, page.t)
    link = h("a", title, href=source.url, target="_blank", rel="noopener noreferrer")
    if earlier := by_id(PREVIEW):
        earlier.remove()
    markup = h(
        "div",
        h("b", link if source.url else title, dir="auto"),
        h("small", source.host) if source.host else None,
        h("p", source.snippet, dir="auto") if source.snippet else None,
        id=PREVIEW,
        popover=True,
        role="dialog",
        aria_label=pressed.title,
        tabindex=-1,
    )
    by_id("main").insertAdjacentHTML("beforeend", markup)
    card = by_id(PREVIEW)
    pressed.focus()  # Safari does not focus a clicked button, and Escape returns to what had it
    card.showPopover()
    _place(card, pressed.getBoundingClientRect())
    card.focus()


def _place(card: Js, anchor: Js) -> None:
    """Under the citation if it fits there, or else above it."""
    room, size = by_id("app").getBoundingClientRect(), card.getBoundingClientRect()
    fits_below = anchor.bottom + size.height + 2 * GAP < room.bottom
    top = anchor.bottom + GAP if fits_below else anchor.top - size.height - GAP
    left = min(anchor.left - 2 * GAP, room.right - size.width - GAP)
    card.style.top, card.style.left = f"{max(top, GAP)}px", f"{max(left, GAP)}px"
