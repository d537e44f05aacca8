"""One workload on one target: the browser's tab, the keyboard, and what the probe reports."""

import asyncio
import json
import math
import random
import time
from contextlib import asynccontextmanager, nullcontext, suppress
from pathlib import Path

from playwright.async_api import Error

from race.scripts import END

SHOWN = """new Promise(done => {
    const painted = () => scheduler.postTask(done, {priority: "user-blocking"});
    const look = () => (%s) ? painted() : requestAnimationFrame(look);
    requestAnimationFrame(look);
})"""


def now():
    return time.time() * 1000


def p95(values):
    return sorted(values)[math.ceil(len(values) * 0.95) - 1]


class Run:
    """One workload on one target, in a browser and profile of its own."""

    def __init__(self, context, url, server, *, seed, scale, timeout, profiler=None):
        self.context, self.url, self.server, self.timeout = context, url, server, timeout
        self.rng, self.scale = random.Random(seed), scale
        self.profiler = profiler
        self.metrics, self.lower_bounds, self.notes, self.page = {}, [], set(), None

    def scaled(self, usual):
        return max(2, round(usual * self.scale))

    def observed(self, label):
        return self.profiler(self, label) if self.profiler else nullcontext()

    async def reach_python(self, first_code):
        """In the pages that open from now on."""
        await self.context.add_init_script(f"window.__pythonAtStart = {json.dumps(first_code)}")
        await self.context.add_init_script(path=Path(__file__).with_name("interpreter.js"))

    def record(self, finished, prefix="", **metrics):
        for name, value in metrics.items():
            self.metrics[prefix + name] = round(value, 1)
            if not finished:
                self.lower_bounds.append(prefix + name)

    def seen(self, kind):
        return [event[1:] for event in self.events if event[0] == kind]

    def painted(self, sentinel):
        """When this sentinel, or any text after it, was first painted."""
        return next((at for at, n in self.seen("painted") if n >= sentinel), None)

    async def until(self, condition, seconds):
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self.news.clear()
                    await self.news.wait()
        return condition()

    def on_report(self, call):
        self.events.append(json.loads(call["payload"]))
        self.news.set()

    async def open(self, slowdown=1):
        """Loads the target in a new tab; returns when its composer was painted and enabled."""
        old, self.page = self.page, await self.context.new_page()
        if old:
            await old.close()
        self.events, self.news = [], asyncio.Event()
        self.system = await self.context.browser.new_browser_cdp_session()
        self.cdp = await self.context.new_cdp_session(self.page)
        self.cdp.on("Runtime.bindingCalled", self.on_report)
        await self.cdp.send("Runtime.enable")
        await self.cdp.send("Runtime.addBinding", {"name": "__race"})
        await self.cdp.send("Performance.enable", {"timeDomain": "threadTicks"})
        await self.settle()
        # Only now: on the blank page, the probe may report a long task before it has its binding.
        self.page.on(
            "pageerror", lambda error: self.notes.add(f"page error: {error.message[:120]}")
        )
        if slowdown > 1:
            await self.slow_down(slowdown)
        await self.cdp.send("Page.navigate", {"url": self.url})
        if not await self.until(lambda: self.seen("composer"), max(self.timeout, 30)):
            raise Error('no enabled textbox named "Message"')
        return self.seen("composer")[0][0]

    async def slow_down(self, rate):
        await self.cdp.send("Emulation.setCPUThrottlingRate", {"rate": rate})

    async def renderer_cpu(self):
        processes = (await self.system.send("SystemInfo.getProcessInfo"))["processInfo"]
        return {p["id"]: p["cpuTime"] * 1000 for p in processes if p["type"] == "renderer"}

    async def renderer_cpu_since(self, before):
        return sum(ms - before.get(pid, 0) for pid, ms in (await self.renderer_cpu()).items())

    async def main_cpu(self):
        metrics = (await self.cdp.send("Performance.getMetrics"))["metrics"]
        return next(m["value"] for m in metrics if m["name"] == "TaskDuration") * 1000

    async def settle(self, seconds=6):
        """Waits, for a time at most, for the renderer to use under 10% of a core."""
        for _ in range(round(seconds / 0.3)):
            before = await self.renderer_cpu()
            await asyncio.sleep(0.3)
            if await self.renderer_cpu_since(before) < 30:
                return

    async def press(self, key, text, code):
        event = {"key": key, "windowsVirtualKeyCode": code}
        await asyncio.gather(
            self.cdp.send("Input.dispatchKeyEvent", {"type": "keyDown", "text": text, **event}),
            self.cdp.send("Input.dispatchKeyEvent", {"type": "keyUp", **event}),
        )

    async def type_for(self, seconds):
        """About 8 keys a second, without waiting: a stall must not thin out the samples."""
        began, rng = time.monotonic(), random.Random(0)
        while time.monotonic() - began < seconds - 0.2:
            await asyncio.sleep(rng.uniform(0.08, 0.17))
            key = rng.choice("etaoin ")
            self.typed.append((now(), asyncio.create_task(self.press(key, key, ord(key.upper())))))

    def key_delays(self):
        keys = [ms for _, ms in self.seen("key")]
        return keys + [now() - at for at, _ in self.typed[len(keys) :]]  # never painted

    async def check_draft(self):
        if len(await self.page.evaluate("__probe.draft()")) != len(self.typed):
            self.notes.add("the composer does not hold exactly what was typed")

    async def ask(self, script, sentinel=END, typing=0, prefix=""):
        """Sends a message to a quiet page and measures the answer; false if it timed out."""
        await self.page.evaluate("__probe.focus()")
        await self.cdp.send("Input.insertText", {"text": "Go"})
        await self.settle()
        self.events, self.typed = [], []
        self.server.script, self.server.written = script, {}
        async with self.observed(prefix):
            return await self.measure_answer(sentinel, typing, prefix)

    async def measure_answer(self, sentinel, typing, prefix):
        main, renderer, sent = await self.main_cpu(), await self.renderer_cpu(), now()
        tasks = [
            asyncio.create_task(job)
            for job in (self.press("Enter", "\r", 13), self.type_for(typing))
        ]
        finished = bool(await self.until(lambda: self.painted(sentinel), typing + self.timeout))
        end = self.painted(sentinel) or now()
        if finished:
            await self.settle()  # work put off until after the paint still counts as CPU
        for task in tasks + [task for _, task in self.typed]:
            task.cancel()
        if self.server.script:
            raise Error("Enter sent nothing to the agent")
        written = dict(self.server.written)
        sent = self.seen("enter")[0][0] if self.seen("enter") else sent
        if typing:
            self.record(
                finished,
                prefix,
                key_p95_ms=p95(self.key_delays()),
                lag_p95_ms=p95([(self.painted(n) or end) - at for n, at in written.items()]),
                long_tasks_ms=sum(ms for at, ms in self.seen("long") if at + ms > sent),
            )
        else:
            self.record(finished, prefix, painted_ms=end - sent)
        self.record(finished, prefix, cpu_renderer_ms=await self.renderer_cpu_since(renderer))
        with suppress(TimeoutError):
            self.record(
                finished, prefix, cpu_main_ms=await asyncio.wait_for(self.main_cpu(), 5) - main
            )
        if finished:
            if not await self.page.evaluate("__probe.onScreen()"):
                self.notes.add(f"{prefix}sentinel was rendered but not scrolled into view")
            present = {ord(c) - 0x100 for c in await self.page.evaluate("__probe.sentinels()")}
            if lost := written.keys() - present:
                self.notes.add(
                    f"{len(lost)} sentinels are not in the final DOM: text lost, or virtualised"
                )
            await self.check_draft()
        return finished

    # For Booth's own workloads.

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    async def click(self, locator):
        """When the button went down, on a quiet page."""
        await locator.hover()
        await self.settle()
        clicked = now()
        await self.page.mouse.down()
        await self.page.mouse.up()
        return clicked

    async def send(self, script):
        self.server.script = script
        await self.page.evaluate("__probe.focus()")
        await self.cdp.send("Input.insertText", {"text": "Go"})
        await self.press("Enter", "\r", 13)

    async def sentinel(self, number):
        if not (at := await self.until(lambda: self.painted(number), self.timeout)):
            raise Error(f"sentinel {number} was not painted in {self.timeout:g} s")
        return at

    async def shown(self, condition):
        """Until the end of the first frame in which this JavaScript holds."""
        try:
            await asyncio.wait_for(self.page.evaluate(SHOWN % condition), self.timeout)
        except TimeoutError:
            raise Error(f"never shown: {condition}") from None

    @asynccontextmanager
    async def timed(self, prefix="", opens=False):
        """Times its body, from navigation if that opens a page; and the CPU until all is quiet."""
        await self.settle()
        async with self.observed(prefix):
            main, began = 0 if opens else await self.main_cpu(), now()
            yield
            ended = now()
            began = await self.page.evaluate("performance.timeOrigin") if opens else began
            await self.settle(self.timeout)
            self.record(
                True, prefix, painted_ms=ended - began, cpu_main_ms=await self.main_cpu() - main
            )
