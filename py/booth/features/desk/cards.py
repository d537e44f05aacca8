"""The service line's activities: where a request was routed, and a handoff's ticket."""

from booth.markup import Markup, h
from booth.view.values import as_text
from booth.view.words import Words
from booth.wire.tolerance import JsonObject


def route_card(content: JsonObject, t: Words) -> Markup:
    route = as_text(content["route"])
    words = {
        "order": t("Order"),
        "refund": t("Refund"),
        "knowledge": t("Knowledge"),
        "human": t("Human"),
    }
    badge = h("span", words.get(route, route), class_="badge", data_route=route)
    return h("p", badge, h("span", as_text(content.get("reason"))), class_="route")


def handoff_card(content: JsonObject, t: Words) -> Markup:
    facts = (
        (t("Reason"), content.get("reason")),
        (t("Summary"), content.get("userSummary")),
        (t("Recent conversation"), content.get("recentTranscript")),
    )
    head = h("b", t("Handed to a person")), h("code", as_text(content["ticketId"]))
    rows = ((h("dt", label), h("dd", as_text(value))) for label, value in facts if value)
    return h("div", h("div", head, class_="card-head"), h("dl", rows), class_="card ticket")
