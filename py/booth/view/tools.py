"""A tool call: its card, and the tables, media and custom cards that it shows below."""

from booth.chat.items import Call, Status
from booth.markup import Box, Markup, Node, box, h
from booth.view.controls import disclosure
from booth.view.data_cards import data_card
from booth.view.scene import Scene, Throttled
from booth.view.values import as_text, indented, listing, media_of, pretty
from booth.view.words import Words
from booth.wire.messages import text_of

PREVIEW = 120  # characters of the arguments and the result that a closed card shows


def status_badge(status: Status, t: Words, expired: bool = False) -> Markup:
    labels = {
        "arriving": t("Preparing"),
        "running": t("Running"),
        "waiting": t("Waiting"),
        "done": t("Done"),
        "failed": t("Failed"),
        "denied": t("Denied"),
        "cancelled": t("Cancelled"),
        "unknown": t("May have run"),
    }
    expired = expired and status != "unknown"
    return h("span", t("Expired") if expired else labels[status], class_=f"status {status}")


class ToolCard:
    """`place` tells this call from any other: ids may come again in later turns."""

    def __init__(self, place: str, scene: Scene) -> None:
        self._place, self._scene = place, scene
        self._arguments: Throttled[Box] = Throttled()
        self._custom: Throttled[Node] = Throttled()
        self._drawn: tuple[Call, int] | None = None
        self.card = box("div", place)
        self.outputs: tuple[Node, ...] = ()

    def update(self, call: Call) -> None:
        scene = self._scene
        if self._drawn and self._drawn[0] is call and self._drawn[1] == scene.revision:
            return
        self._arguments.stale = False
        self.card, self.outputs = self._card(call), self._outputs(call)
        behind = self._arguments.stale or self._custom.stale
        self._drawn = None if behind else (call, scene.revision)
        scene.behind |= behind

    def _card(self, call: Call) -> Box:
        t, key = self._scene.t, f"tool {self._place}"
        is_open = self._scene.opened.get(key, False)
        took = call.ended - call.began if call.began and call.status in ("done", "failed") else 0
        # A closed card shows what really ran.
        given = call.arguments.pieces[:8] if call.edited is None else [as_text(call.edited)]
        consent = t("Allowed") if call.edited is None else t("Allowed, with edits")
        if call.status == "denied":  # such as a yes that arrived after the server's deadline
            consent = t("Approval not accepted")
        head = disclosure(
            key,
            is_open,
            "tool-head",
            h("code", call.name),
            h("span", "" if is_open else _preview(*given), class_="glimpse"),
            h("span", consent, class_="badge") if call.decision == "allowed" else None,
            h("span", t.duration(took), class_="took") if took >= 0.001 else None,
            status_badge(call.status, t, expired=call.decision == "expired"),
        )
        result = None if call.result is None else text_of(call.result)
        if is_open:
            rest: Node | None = self._details(call, result)
        else:
            seen = _preview(call.error if call.status == "failed" and call.error else result or "")
            style = "glimpse observation"
            if call.status == "unknown":  # a glimpse would be cut short on a phone
                seen, style = t("No result came. Check before asking again."), "hint observation"
            rest = h("p", seen, class_=style) if seen else None
        role = {"data_role": "tool", "data_status": call.status}
        return box("div", self._place, head, rest, class_="tool", **role)

    def _details(self, call: Call, result: str | None) -> Box:
        t, whole = self._scene.t, call.status != "arriving"
        arguments = self._arguments.get(
            call.arguments if not whole else call,
            lambda: listing("arguments", indented(str(call.arguments), whole), t("Arguments")),
            settled=whole,
        )
        parts: list[Node] = [h("p", t("Arguments"), class_="label"), arguments]
        for label, text in (
            (t("As you edited them"), None if call.edited is None else pretty(call.edited)),
            (t("Result"), result and indented(result)),
            (t("Error"), call.error if call.error != result else None),
        ):
            if text:
                parts += [h("p", label, class_="label"), listing(label, text, label)]
        return box("div", "details", *parts, class_="tool-details")

    def _outputs(self, call: Call) -> tuple[Node, ...]:
        scene, custom = self._scene, None
        if scene.renderers.knows(call):
            source, settled = (call, scene.revision), call.status != "arriving"
            custom = self._custom.get(source, lambda: scene.renderers.draw(call), settled)
        shown = {
            "custom": custom,
            "table": data_card(call, self._place, scene),
            "media": media_of(call.result, scene),
        }
        return tuple(box("div", f"{kind} {self._place}", n) for kind, n in shown.items() if n)


def _preview(*pieces: str) -> str:
    start = "".join(piece[: PREVIEW + 1] for piece in pieces)
    return " ".join(start[:PREVIEW].split()) + "…" * (len(start) > PREVIEW)
