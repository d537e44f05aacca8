"""Where the page begins, once Python has."""

import asyncio
import traceback

import js
from pyodide.ffi import create_proxy

from booth.browser import agents, chat_commands, inspector_commands, page_commands
from booth.browser.bridge import spawn
from booth.browser.composer import message_of
from booth.browser.dom import Mount
from booth.browser.listeners import Listeners
from booth.browser.page import Page
from booth.chat.request import thread_json
from booth.settings import SettingsError, parse_settings
from booth.view.rehearsal import rehearse

__all__ = ["chat_commands", "page_commands", "start"]  # importing them registers the commands

BREATH = 0.02  # seconds between two steps of the rehearsal, for typing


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
        spawn(_warm_up(page))
        if page.threads:
            await page.look_around()


async def _warm_up(page: Page) -> None:
    """Only while the person waits for nothing: once a real run is going, that does the job."""
    offstage = Mount(js.document.createElement("div"))
    await asyncio.sleep(BREATH)
    for nodes in rehearse(page.scene.t, page.extension):
        if page.thread.run:
            return
        offstage.show(nodes)
        await asyncio.sleep(BREATH)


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
