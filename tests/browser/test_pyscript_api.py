from playwright.sync_api import expect

from support.servers import BoothProcess

APP = """
from pyscript import fetch, storage, web, when
from booth.app import App

app = App()
button = web.button("Count", id="count", style={"position": "fixed", "top": "50%"})
web.page.body.append(button)

@when("click", "#count")
async def count(event):
    store = await storage("counts")
    store["clicks"] = store.get("clicks", 0) + 1
    await store.sync()
    settings = await fetch("settings.json").json()
    button.textContent = f"{store['clicks']} in {settings['appName']}"
"""


def test_an_app_can_use_web_when_storage_and_fetch(visit, tmp_path):
    (tmp_path / "mine.py").write_text(APP)
    with BoothProcess("--app", tmp_path / "mine.py") as server:
        chat = visit(f"{server.url}/")
        for clicks in (1, 2):
            chat.button("Count").click()
            expect(chat.page.locator("#count")).to_have_text(f"{clicks} in mine.py")
            chat.reload()
