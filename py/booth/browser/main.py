"""Where the page begins, once Python has."""

import traceback

import js
from pyodide.ffi import create_proxy

from booth.browser import chat_commands, inspector_commands, page_commands
from booth.browser.composer import message_of
from booth.browser.listeners import Listeners
from booth.browser.net import agents
from booth.browser.page import Page
from booth.browser.platform.bridge import spawn
from booth.browser.warm_up import warm_up
from booth.chat.request import thread_json
from booth.settings import SettingsError, parse_settings

__all__ = ["chat_commands", "page_commands", "start"]  # importing them registers the commands


def start() -> None:
    spawn(_start())


async def _start() -> None:
    try:
        page = await _open()
    except SettingsError as error:
        js.booth.fail(f"settings.json: {error}")
    except Exception:
        js.booth.fail(traceback.format_exc())
    else:
        await page.painter.hurry()
        spawn(warm_up(page.scene, is_wanted=lambda: not page.thread.run))
        if page.threads:
            await page.load_deferred()


async def _open() -> Page:
    page = Page(parse_settings(await js.booth.settings))
    await page.extension.load()
    if page.endpoint and agents.is_trusted(page.endpoint):
        await page.enter()
    early = [message_of(text) for text in js.booth.handOver()]
    Listeners(page)
    inspector_commands.listen_for_arrows(page)
    js.booth.thread = create_proxy(lambda: thread_json(page.thread))
    page.is_ready = True
    for message in early:
        # Nothing goes to an agent that the person has not chosen or trusted yet.
        (page.send if page.threads else page.composer.give_back)(message)
    page.repaint()
    if page.route.page == "kb":
        spawn(page.knowledge.open())
    return page
