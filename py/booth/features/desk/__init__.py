"""The pages for a desk: its knowledge base, its service line and its sessions."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import compress

from booth.browser.net.requests import RequestFailed
from booth.browser.shell.page import FEATURES, Page
from booth.chat.items import Entry
from booth.features.desk.cards import handoff_card, route_card
from booth.features.desk.knowledge import Knowledge
from booth.features.desk.sessions import DeskSessions
from booth.markup import Markup
from booth.shell.registry import Card, Subject, Subpage, Welcome
from booth.shell.routes import CHAT
from booth.view.words import Words
from booth.wire.gateway import TOKEN_CODE
from booth.wire.tolerance import JsonObject

KNOWLEDGE, SERVICE = "kb", "service"


def _has_desk(page: Page) -> bool:
    return bool(page.endpoint and page.endpoint.desk)


def _use_sessions(page: Page) -> None:
    page.remote_sessions = DeskSessions(page.t)


async def _find_pages(page: Page) -> None:
    """A page is offered if the back end has its endpoints, even behind a login."""
    if not (threads := page.threads) or not _has_desk(page):
        return

    async def exists(request: Awaitable[None]) -> bool:
        try:
            await request
        except RequestFailed as failure:
            return failure.problem.code in ("401", "403", "429", TOKEN_CODE)
        return True

    requests = threads.list_sessions(CHAT), page.part(Knowledge).refresh()
    _, *found = await asyncio.gather(*map(exists, (*requests, threads.list_sessions(SERVICE))))
    page.change(pages=tuple(compress((KNOWLEDGE, SERVICE), found)))
    route = page.shell.route
    if route.page not in (CHAT, *page.shell.pages) and not route.thread:
        page.show(threads.create(CHAT), replace=True)


def _welcome(page: Page, usual: Welcome) -> Welcome:
    t = page.t
    if page.line == SERVICE:
        about = t("Ask about an order, a refund or a policy, or ask for a person.")
        prompts = [t("Where is order A-1024?"), t("I want a refund"), t("Talk to a human")]
        return Welcome(t("How can we help?"), about, prompts)
    if _has_desk(page) and page.endpoint and page.endpoint.is_scripted and not usual.prompts:
        # The site's own prompts were written for its own dialect.
        prompts = [t("Where is order A-1024?"), t("List all orders"), t("Open a ticket for me")]
        return usual._replace(prompts=prompts)
    return usual


def _card(kind: str, needs: str, draw: Callable[[JsonObject, Words], Markup]) -> Card[Page]:
    def knows(subject: Subject) -> bool:
        fields = subject.fields if isinstance(subject, Entry) else {}
        return fields.get("activityType") == kind and needs in fields["content"]

    return Card(knows, lambda page, entry: draw(entry.fields["content"], page.t))


FEATURES.pages[KNOWLEDGE] = Subpage(
    lambda page: page.t("Knowledge base"),
    _has_desk,
    lambda page: page.part(Knowledge).draw(),
    lambda page: page.part(Knowledge).open(),
)
FEATURES.pages[SERVICE] = Subpage(lambda page: page.t("Customer service"), _has_desk)
FEATURES.cards += _card("route", "route", route_card), _card("handoff", "ticketId", handoff_card)
FEATURES.file_takers.append(
    lambda page, _: "upload-files" if page.shell.route.page == KNOWLEDGE else None
)
FEATURES.welcomes.append(_welcome)
FEATURES.on_start.append(_use_sessions)
FEATURES.on_access.append(_find_pages)
