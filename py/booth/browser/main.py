"""Where the page begins, once Python has."""

import json
import traceback
from importlib import import_module

import js
from pyodide.ffi import create_proxy

from booth.browser.net import agents
from booth.browser.platform.bridge import spawn
from booth.browser.platform.bundles import FINDER
from booth.browser.shell import access_handlers, chat_handlers, navigation, sidebar_handlers
from booth.browser.shell.composer import message_of
from booth.browser.shell.listeners import Listeners
from booth.browser.shell.page import FEATURES, Page
from booth.browser.shell.renderer import Renderer
from booth.browser.shell.warm_up import warm_up
from booth.chat.request import thread_json
from booth.settings import SettingsError, parse_settings
from booth.view.words import CATALOGUES
from booth.wire.dialects import UnknownDialect

# Importing a module registers what it has. The build does that once, for the snapshot.
__all__ = ["access_handlers", "chat_handlers", "sidebar_handlers", "start"]
for _module in sorted(FINDER.code, reverse=True):
    if _module.rpartition(".")[0] == "booth.features":
        import_module(_module)


def start() -> None:
    spawn(_start())


async def _start() -> None:
    try:
        page = await _open()
        renderer = Renderer(page)
        _take_over_from_loader(page)
    except SettingsError as error:
        js.booth.fail(f"settings.json: {error}")
    except UnknownDialect as error:
        js.booth.fail(str(error))
    except Exception:
        js.booth.fail(traceback.format_exc())
    else:
        await renderer.paint_answer_first()
        spawn(warm_up(page.scene, is_wanted=lambda: not page.thread.run))
        if page.threads:
            await navigation.load_deferred(page)


async def _open() -> Page:
    wording = json.loads(await js.booth.wording)
    CATALOGUES[js.document.documentElement.lang] = wording["phrases"]
    page = Page(parse_settings(await js.booth.settings), wording["languages"])
    for hook in FEATURES.on_start:
        if work := hook(page):
            await work
    page.site_agents = agents.site_endpoints(page.settings)
    page.linked_agent = agents.chosen_endpoint(page.settings)
    if page.endpoint and agents.is_trusted(page.endpoint):
        await navigation.enter(page)
    return page


def _take_over_from_loader(page: Page) -> None:
    early = [message_of(text) for text in js.booth.handOver()]
    Listeners(page)
    js.booth.thread = create_proxy(lambda: thread_json(page.thread))
    for message in early:
        if page.threads:
            chat_handlers.submit(page, message)
        else:  # nothing goes to an agent that the person has not chosen or trusted yet
            page.composer.give_back(message)
    page.repaint()
