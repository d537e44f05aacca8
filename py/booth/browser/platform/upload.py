"""Posts a file with XMLHttpRequest, since `fetch` does not report an upload's progress."""

import asyncio
from collections.abc import Callable

import js
from pyodide.ffi import create_proxy

from booth.browser.platform.bridge import Js


async def post_file(
    url: str, headers: dict[str, str], file: Js, on_progress: Callable[[float], None]
) -> tuple[int, str]:
    """The response's status, which is 0 if none came, and its text."""
    request, form, ended = js.XMLHttpRequest.new(), js.FormData.new(), asyncio.Event()
    form.append("file", file)
    request.open("POST", url)
    for name, value in headers.items():
        request.setRequestHeader(name, value)
    request.onloadend = on_end = create_proxy(lambda _: ended.set())
    request.upload.onprogress = on_sent = create_proxy(
        lambda event: on_progress(event.loaded / max(event.total, 1))
    )
    request.send(form)
    await ended.wait()
    on_end.destroy()
    on_sent.destroy()
    return request.status, request.responseText
