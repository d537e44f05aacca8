"""What the page asks before it can talk: which agent, whether to trust it, and a token."""

from booth.markup import Box, box, h
from booth.view.controls import button
from booth.view.words import Words


def ask_for_agent(complaint: str, t: Words) -> Box:
    address = h("input", name="url", type="url", required=True, placeholder="https://…")
    headers = h("textarea", name="headers", class_="json", placeholder="Authorization: Bearer …")
    kept = h(
        "small",
        t("One a line. They go to this agent only, and are forgotten when this tab closes."),
    )
    return box(
        "form",
        "connect",
        h("h2", t("Connect to an agent")),
        h("p", t("This page talks to any AG-UI endpoint that allows its origin."), class_="hint"),
        h(
            "div",
            h("label", h("span", t("Agent URL")), address),
            h("label", h("span", t("Headers (optional)")), headers, kept),
            class_="fields",
        ),
        h("p", complaint, class_="complaint", role="alert") if complaint else None,
        box("div", "buttons", h("button", t("Connect"), class_="primary"), class_="buttons"),
        class_="card access",
        data_submit="connect",
    )


def ask_for_consent(url: str, t: Words) -> Box:
    warning = t(
        "This link would send your messages to the agent below. Go on only if you trust it."
    )
    buttons = button(t("No, leave"), "distrust"), button(t("Trust this agent"), "trust", "primary")
    return box(
        "div",
        "consent",
        h("h2", t("Talk to another agent?")),
        h("p", warning),
        h("pre", url, class_="listing"),
        h("div", buttons, class_="buttons"),
        class_="card access",
    )


def ask_for_token(t: Words) -> Box:
    field = h("input", name="token", type="password", required=True, autocomplete="off")
    label = h("label", h("span", t("This server needs an access token")), field)
    save = h("button", t("Use token"), class_="primary")
    return box("form", "token", label, save, class_="card token fields", data_submit="token")
