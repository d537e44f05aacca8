"""Spends the seconds in which the person types on making their first answer fast."""

import asyncio
from collections.abc import Callable

import js

from booth.browser.dom import Mount
from booth.browser.reading import TextBody
from booth.view.rehearsal import Rehearsal, script
from booth.view.scene import Scene

BREATH = 0.016  # seconds between two steps, for typing


async def warm_up(scene: Scene, is_wanted: Callable[[], bool]) -> None:
    await asyncio.sleep(BREATH)
    if not is_wanted():
        return
    # Laid out, so that fonts and icons load too; but unseen, and out of any script's reach.
    host = js.document.createElement("div")
    host.className, host.inert = "offstage", True
    shadow, stage = host.attachShadow(mode="closed"), js.document.createElement("div")
    shadow.append(js.document.querySelector("link[rel=stylesheet]").cloneNode(), stage)
    js.document.body.append(host)
    mount, rehearsal = Mount(stage), Rehearsal(scene.t, scene.renderers)
    for part in script():
        body = TextBody(js.Response.new(part).body)
        while not body.is_spent:
            mount.show(rehearsal.take(await body.next()))
        body.close()
        await asyncio.sleep(BREATH)
        if not is_wanted():
            break
    host.remove()
