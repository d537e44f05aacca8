"""The inspector on a long run: opening it, reading every event, searching, and time travel."""

from race import scripts
from race.run import now

READ = "document.querySelector('#panel .row') && !document.querySelector('#panel [aria-busy]')"


async def inspect(run):
    count = run.scaled(5_000)
    await run.open()
    await run.send(scripts.burst(run.rng, count))
    await run.sentinel(scripts.END)
    await run.button("Inspector").focus()
    async with run.timed("read_"):
        pressed = now()
        await run.press("Enter", "\r", 13)
        await run.shown("document.querySelector('#panel .row')")
        run.record(True, "open_", painted_ms=now() - pressed)
        await run.shown(READ)

    await run.page.get_by_role("searchbox", name="Search events").focus()
    async with run.timed("search_"):
        await run.cdp.send("Input.insertText", {"text": "of the answer."})
        await run.shown(
            "document.querySelector('#panel .filters')?.textContent.endsWith('1 found')"
        )

    await run.button("Previous event").focus()
    async with run.timed("travel_"):
        await run.press("Enter", "\r", 13)
        await run.shown("document.querySelector('[data-action=inspect-live]')")
