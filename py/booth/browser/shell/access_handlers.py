"""Controls for choosing an agent or a language, and for trusting an agent and giving it a token."""

import re

import js

from booth.browser.net import agents
from booth.browser.platform.bridge import Js, remember
from booth.browser.platform.forms import value_of
from booth.browser.shell import navigation
from booth.browser.shell.page import FEATURES, Page
from booth.chat import actions
from booth.shell.routes import CHAT
from booth.wire.gateway import TOKEN_CODE

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)\s*:\s*([ -~]*)", flags=re.ASCII)


@FEATURES.handler("connect")
def connect(page: Page, form: Js) -> None:
    t, url = page.t, agents.parse_url(value_of(form, "url"))
    lines = [line.strip() for line in value_of(form, "headers").splitlines() if line.strip()]
    headers = [_HEADER.fullmatch(line) for line in lines]
    if not url:
        complaint = t("The URL must begin with http:// or https://.")
    elif None in headers:
        complaint = t("Header line {n} is not “Name: value”.", n=headers.index(None) + 1)
    else:
        complaint, owner = None, page.settings.get("owner", "")
        agents.trust(url.href, owner)
        agents.save_headers(url.href, {found[1]: found[2] for found in headers if found}, owner)
        js.location.assign(agents.link_with(agent=url.href))
    page.update(page.shell.with_complaint("connect", complaint))


@FEATURES.handler("trust")
async def trust(page: Page, _: Js) -> None:
    if page.endpoint and not page.threads:
        agents.trust(page.endpoint.home, page.endpoint.owner)
        await navigation.enter(page)
        page.focus("#message")
        await navigation.load_deferred(page)


@FEATURES.handler("distrust")
def distrust(page: Page, _: Js) -> None:
    js.location.replace(agents.link_with(agent="", dialect="", model=""))


@FEATURES.handler("choose-agent")
async def choose_agent(page: Page, menu: Js) -> None:
    """The conversation moves to it if it may. Otherwise a new one begins."""
    agent, threads, current = page.site_agents[int(menu.value)], page.threads, page.current
    if not threads or not current or agent not in threads.agents:
        js.location.assign(agent.link)
        return
    if threads.can_move(current, agent):
        await threads.move(current, agent)
    else:
        page.show(threads.create(CHAT, agent))
    # So that a reload before the first message keeps the choice.
    js.history.replaceState(None, "", agent.link + page.shell.route.fragment)


@FEATURES.handler("choose-language")
def choose_language(page: Page, menu: Js) -> None:
    remember("language", menu.value)
    js.location.assign(agents.link_with(lang=menu.value))


@FEATURES.handler("token")
def use_token(page: Page, form: Js) -> None:
    if not (endpoint := page.endpoint):
        return
    token = value_of(form, "token").strip()
    agents.save_headers(endpoint.home, {"Authorization": f"Bearer {token}"}, endpoint.owner)
    page.dismiss("token")
    page.network.nudge()
    navigation.on_access(page)
    problem = page.thread.ending and page.thread.ending.problem
    if problem and problem.code == TOKEN_CODE and not page.subpage:
        page.act(actions.Retried())
