"""The card around an app: what it may reach, what it asks for, and what it has done."""

from typing import cast

from booth.chat.items import Status
from booth.features.mcp_apps.hosted import HostedApp
from booth.markup import Content, Markup, h
from booth.mcp_apps.session import Question, Record
from booth.view.controls import button
from booth.view.tools import status_badge
from booth.view.values import pretty
from booth.view.words import Words


def app_card(app: HostedApp, t: Words) -> Markup:
    label = t("Retry") if app.failure else t("Open") if app.is_closed else t("Close")
    is_loading = not (app.resource or app.failure)
    toggle = button(
        label, "mcp-toggle", "quiet", data_key=app.handle, aria_disabled=is_loading and "true"
    )
    head = h(
        "div", h("span", t("App"), class_="badge"), h("b", app.name), toggle, class_="card-head"
    )
    body: Content = None
    if app.failure:
        said = t("The app could not be opened: {said}", said=app.failure)
        body = h("p", said, class_="complaint", role="alert")
    elif not app.resource:
        body = h("p", t("Opening the app…"), class_="hint")
    elif not app.is_closed:
        hosts = ", ".join(app.resource.hosts)
        body = (
            h("div", data_opaque=app.handle),
            _question(app, app.question, t) if app.question else None,
            hosts and h("p", t("This app may contact {hosts}", hosts=hosts), class_="hint"),
        )
    return h("div", head, body, _record(app.session.record, t), class_="card mcp-app")


def _question(app: HostedApp, question: Question, t: Words) -> Markup:
    def choice(label: str, answer: str, kind: str = "") -> Markup:
        is_early = answer != "deny" and not app.is_armed
        marks = {"data_key": app.handle, "data_answer": answer}
        return button(label, "mcp-answer", kind, aria_disabled=is_early and "true", **marks)

    is_call = question.kind == "call"
    title = {
        "call": t("The app asks to run {tool}", tool=question.subject),
        "message": t("The app asks to send this as your message"),
        "link": t("The app asks to open this link"),
    }[question.kind]
    details = pretty(question.arguments) if is_call else question.subject
    buttons = (
        is_call and choice(t("Allow while this app is open"), "always", "quiet"),
        choice(t("Deny"), "deny"),
        choice(t("Allow"), "allow", "primary"),
    )
    return h(
        "div",
        h("b", title),
        h("pre", details, class_="listing", tabindex=0) if details != "{}" or not is_call else None,
        h("div", buttons, class_="buttons"),
        class_="question",
        role="group",
        aria_label=t("Approval needed"),
    )


def _status(call: dict[str, str], t: Words) -> Markup:
    return status_badge(cast("Status", call["status"]), t)


def _record(record: Record, t: Words) -> Content:
    calls = [
        h("li", h("code", call["name"]), h("span", call["arguments"]), _status(call, t))
        for call in record.calls
    ]
    summary = h("summary", t("The app's latest tool calls ({n})", n=len(calls)))
    told = h("summary", t("What the app tells the agent with your next message"))
    context = h("pre", record.context, class_="listing", tabindex=0)
    return (
        h("details", summary, h("ol", calls), data_item="calls") if calls else None,
        h("details", told, context, data_item="context") if record.context else None,
    )
