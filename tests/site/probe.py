"""A page entry that only reports what the loader gave it, and runs the Python that a test sends."""

import asyncio

import booth.lazy_probe  # the tests add it
import js
import pydantic  # noqa: F401
from pyodide.code import eval_code_async
from pyodide.ffi import create_proxy, to_js

import booth.markdown
import booth.settings  # noqa: F401

REGISTERED = []  # by a lazy module, when it is imported


async def run(code):
    return to_js(await eval_code_async(code), dict_converter=js.Object.fromEntries)


async def take_over():
    js.booth.text = await js.booth.settings
    js.booth.early = js.booth.handOver()
    js.booth.run = create_proxy(run)
    js.document.documentElement.dataset.run = "idle"


def start():
    if "crash" in js.location.search:
        raise ValueError("the probe was told to crash")
    return asyncio.ensure_future(take_over())
