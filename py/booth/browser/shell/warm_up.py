"""Spends the seconds in which the person types on making their first answer fast."""

import asyncio
from collections import UserList, deque
from collections.abc import AsyncIterator, Callable, Sized
from contextlib import asynccontextmanager
from types import MappingProxyType

import js
from rpds import HashTrieMap, HashTrieSet

from booth.browser.net.reading import TextBody
from booth.browser.platform.dom import Mount
from booth.view.rehearsal import Rehearsal, script
from booth.view.scene import Scene

BREATH = 0.016  # seconds between two steps, for typing


async def warm_up(scene: Scene, is_wanted: Callable[[], bool]) -> None:
    await asyncio.sleep(BREATH)
    if not is_wanted():
        return
    rehearsal = Rehearsal(scene.t, scene.renderers)
    async with _offstage() as mount:
        for part in script():
            _measure_many_types()  # at each step, since V8 learns only between optimisations
            body = TextBody(js.Response.new(part).body)
            while not body.is_spent:
                mount.show(rehearsal.take(await body.next()))
            body.close()
            await asyncio.sleep(BREATH)
            if not is_wanted():
                break


def _measure_many_types() -> None:
    """V8 guesses which types `len()` will get until it has seen several. A wrong guess makes it
    throw away its optimised code for Python's main loop, which must not happen on Enter.
    """
    samples: list[Sized] = ["", b"", (), [], range(0), set(), deque(), bytearray(), UserList()]
    samples += [{}, {}.keys(), HashTrieMap(), HashTrieSet(), MappingProxyType({})]
    for sample in samples * 4:  # repeated, so that Python specialises the call
        len(sample)


@asynccontextmanager
async def _offstage() -> AsyncIterator[Mount]:
    """Laid out, so that fonts and icons load too; but unseen, and out of any script's reach.

    An async generator, as in a real run: the first one that V8 meets makes it throw away its
    optimised code for Python's main loop, and that should not happen on the person's Enter.
    """
    host = js.document.createElement("div")
    host.className, host.inert = "offstage", True
    shadow, stage = host.attachShadow(mode="closed"), js.document.createElement("div")
    shadow.append(js.document.querySelector("link[rel=stylesheet]").cloneNode(), stage)
    js.document.body.append(host)
    yield Mount(stage)
    host.remove()
