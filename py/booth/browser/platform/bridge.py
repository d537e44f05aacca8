"""The few browser calls that every module here needs."""

import asyncio
import time
import uuid
from collections.abc import Callable, Coroutine
from typing import Any

import js
from pyodide.ffi import JsException, create_proxy

type Js = Any  # a JavaScript object
BrowserError = JsException  # for features, which do not import Pyodide

_tasks: set[asyncio.Task[None]] = set()


def new_id() -> str:
    return str(uuid.uuid4())  # from the OS source, which a snapshot does not freeze


def now() -> float:
    return time.time()


def by_id(name: str) -> Js:
    return js.document.getElementById(name)


def keyed(action: str, key: str) -> str:
    """A selector for the button with this `data-action` and `data-key`."""
    return f'[data-action="{action}"][data-key="{js.CSS.escape(key)}"]'


def is_narrow() -> bool:
    """Whether the sidebar covers the page. layout.css has the same width."""
    return bool(js.innerWidth <= 900)


def move_caret_to_end() -> None:
    if (field := js.document.activeElement).matches("textarea"):
        field.setSelectionRange(2**30, 2**30)


def clock_time(moment: float) -> str:
    return str(js.Date.new(moment * 1000).toTimeString()[:8])


def local_time(moment: float) -> str:
    """The date and the time, in the page's language."""
    language = js.document.documentElement.lang
    format_ = js.Intl.DateTimeFormat.new(language, dateStyle="medium", timeStyle="short")
    return str(format_.format(moment * 1000))


def is_hidden() -> bool:
    return bool(js.document.hidden)


def log_error(text: str) -> None:
    js.console.error(text)


async def fetch_bytes(url: str) -> bytes:
    """One of the site's own files. Raises OSError."""
    try:
        response = await js.fetch(url, cache="no-cache")
        content: bytes = (await response.arrayBuffer()).to_bytes()
    except JsException as error:
        raise OSError(f"{url}: {error}") from None
    if not response.ok:
        raise OSError(f"{url}: HTTP {response.status}")
    return content


def text_file(name: str, text: str) -> Js:
    return js.File.new(js.Array.of(text), name)


async def read_file(file: Js) -> bytes:
    """Raises OSError for a folder, or a file that has gone."""
    try:
        content: bytes = (await file.arrayBuffer()).to_bytes()
    except JsException as error:
        raise OSError(error.name) from None
    return content


def listen(target: Js, kind: str, handler: Callable[[Js], object], **options: bool) -> None:
    """For the life of the page: the proxy is never freed, so never call this per item."""
    target.addEventListener(kind, create_proxy(handler), **options)


def spawn(work: Coroutine[Any, Any, None], at_once: bool = False) -> asyncio.Task[None]:
    """`at_once` runs it up to its first wait now. Otherwise the next paint may come first."""
    task = asyncio.get_event_loop().create_task(work, eager_start=at_once)
    _tasks.add(task)  # the loop holds a task only weakly
    task.add_done_callback(_tasks.discard)
    return task


def later(seconds: float, callback: Callable[[], object]) -> asyncio.TimerHandle:
    return asyncio.get_event_loop().call_later(seconds, callback)


def is_composing(event: Js) -> bool:
    """Safari ends a composition before the key that ended it, and marks that key 229."""
    return bool(event.isComposing) or event.keyCode == 229


def recall(name: str, area: str = "localStorage") -> str:
    try:
        return getattr(js, area).getItem(f"booth {name}") or ""
    except JsException:  # blocked
        return ""


def remember(name: str, value: str, area: str = "localStorage") -> None:
    try:
        getattr(js, area).setItem(f"booth {name}", value)
    except JsException:  # blocked or full: it holds until the page is closed
        return


def download(name: str, text: str, mime_type: str) -> None:
    link = js.document.createElement("a")
    link.href = url = js.URL.createObjectURL(js.Blob.new(js.Array.of(text), type=mime_type))
    link.download = name
    link.click()
    later(60, lambda: js.URL.revokeObjectURL(url))


async def copy(text: str) -> None:
    if js.isSecureContext:
        await js.navigator.clipboard.writeText(text)
        return
    # Plain HTTP has no clipboard API.
    focused, field = js.document.activeElement, js.document.createElement("textarea")
    field.value, field.className = text, "unseen"
    js.document.body.append(field)
    field.select()
    js.document.execCommand("copy")
    field.remove()
    focused.focus()


def choose_files(purpose: str, accept: str = "", multiple: bool = False) -> None:
    """The choice comes back as a change event on the page's one file input."""
    picker = by_id("picker")
    picker.value, picker.accept, picker.multiple = "", accept, multiple
    picker.dataset.purpose = purpose
    picker.click()
