import asyncio
from concurrent.futures import ThreadPoolExecutor


def finish(coroutine):
    """`asyncio.run`, in a thread: Playwright's own loop may be running in this one."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()
