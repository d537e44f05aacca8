"""Booth's work on what is kept: many threads, an import, a gateway's log, a captured stream."""

import asyncio
import statistics
import sys
import tempfile
import threading
from pathlib import Path

from playwright.async_api import Error

from booth.chat.replay import thread_for
from booth.storage.exports import to_json
from race import content, scripts
from race.run import now
from race.scripts import END
from support.servers import BoothProcess

SWITCHES = 9
NEEDLE = "xylophone"
LISTED = "#sidebar .thread a"


def export(rng, title, count, last_words):
    """A file as “Export as JSON” writes it."""
    messages = [{"id": "first", "role": "user", "content": title}, *content.turns(rng, count)]
    messages[-1]["content"] += last_words
    thread = thread_for({"threadId": title, "runId": "run", "messages": messages})
    return to_json(thread._replace(run=None), title)


async def import_files(run, texts, prefix=""):
    """The last of them must end in the last sentinel."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{n}.json") for n in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text, "utf-8")
        await run.open()
        async with run.page.expect_file_chooser() as chooser:
            await run.button("Import").click()
        async with run.timed(prefix):
            await (await chooser.value).set_files(files)
            await run.sentinel(END)


async def import_thread(run):
    await import_files(run, [export(run.rng, "Long", run.scaled(500) * 2, scripts.ending(END))])


async def many_threads(run):
    """The oldest holds the word to search for; the newest, the sentinels to switch to."""
    count = max(run.scaled(50), SWITCHES + 2)
    endings = [f"\n\n{NEEDLE}", *[""] * (count - SWITCHES - 2)]
    endings += map(scripts.ending, [*range(SWITCHES), END])
    files = [export(run.rng, f"Thread {n}", 10, words) for n, words in enumerate(endings)]
    await import_files(run, files, "import_")
    async with run.timed("list_", opens=True):
        await run.open()
        await run.shown(f"document.querySelector('{LISTED}')")

    switches = []
    async with run.observed("switch_"):
        for n in range(SWITCHES):
            link = run.page.get_by_role(
                "link", name=f"Thread {count - 1 - SWITCHES + n}", exact=True
            )
            clicked = await run.click(link)
            switches.append(await run.sentinel(n) - clicked)
    run.record(True, "switch_", painted_ms=statistics.median(switches), worst_ms=max(switches))

    await run.page.get_by_role("searchbox", name="Search conversations").focus()
    async with run.timed("search_"):
        await run.cdp.send("Input.insertText", {"text": NEEDLE})
        await run.shown(f"document.querySelector('{LISTED}')?.textContent === 'Thread 0'")


async def resume(run):
    """The tab is away while the agent writes a long answer to the gateway. From navigation."""
    away, asked = threading.Event(), {}
    rest = scripts.burst(run.rng, run.scaled(20_000))

    def script(request):
        asked.update(request)
        yield from scripts.hello(0)(request)
        away.wait(run.timeout)
        yield from rest(request)

    with BoothProcess("--agent", f"{run.server.url}/agent") as gateway:
        run.url = f"{gateway.url}/"
        await run.open()
        await run.send(script)
        await run.sentinel(0)
        await run.shown("location.hash.includes('/t/')")
        await run.settle()
        run.url = await run.page.evaluate("location.href")
        await run.page.goto("about:blank")
        away.set()
        # The same visitor's repeated request joins the run, and ends when the log is whole.
        log = await run.context.request.post(f"{gateway.url}/api/agent", data=asked)
        if b"RUN_FINISHED" not in await log.body():
            raise Error(f"the gateway's log is not whole (HTTP {log.status})")
        async with run.timed(opens=True):
            await run.open()
            await run.sentinel(END)


async def replay(run):
    script = scripts.burst(run.rng, run.scaled(20_000))
    writes = scripts.whole_run(script, {"threadId": "replay", "runId": "replay"})
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "capture.sse")
        capture.write_bytes(b"".join(data for _, data, _ in writes))
        began = now()
        command = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "booth", "replay", capture, stdout=asyncio.subprocess.PIPE
        )
        thread, _ = await command.communicate()
        run.record(True, elapsed_ms=now() - began)
    if command.returncode or chr(0x100 + END) not in thread.decode():
        run.notes.add("the printed thread lacks the end of the answer")
