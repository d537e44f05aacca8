"""Shows the apps that MCP tools bring. All but this file arrives when the first one does."""

from booth.browser.shell.first_use import FirstUse
from booth.browser.shell.page import FEATURES, Page
from booth.chat.items import Entry
from booth.markup import Markup, h
from booth.shell.registry import Card, Subject

_REST = FirstUse(__name__, "sandbox.css")


def _is_app(subject: Subject) -> bool:
    return isinstance(subject, Entry) and subject.fields["activityType"] == "mcp-apps"


def _draw(page: Page, entry: Entry) -> Markup:
    if not _REST.is_ready(page):
        return h("p", page.t("Opening the app…"), class_="hint")
    from booth.features.mcp_apps.apps import Apps

    return page.part(Apps).draw(page, entry)


FEATURES.cards.append(Card(_is_app, _draw))
