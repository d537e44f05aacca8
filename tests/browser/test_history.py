"""History on the server, from several browsers."""

import base64
import json

import pytest
from playwright.sync_api import expect

from booth.cli import main
from booth.server import Limits, create_app
from history.rig import Device, identify
from support import axe
from support.keeping import choose, pick, stored, switch, titles, until, wait_for_words, words
from support.postgres import new_database
from support.puppet import FINISHED, STARTED, closing, delta, opening, said
from support.servers import serve_asgi

pytestmark = pytest.mark.slow

NO_POLLS = "**/history/summaries?after=*"


class Site:
    """One address, whose app can be replaced, as by a restart."""

    def __init__(self, puppet, visit, database):
        self._puppet, self._visit, self.database = puppet, visit, database
        self.restart()

    def restart(self, has_history=True):
        options = {"database": self.database if has_history else None, "identify": identify}
        self._app = create_app(self._puppet.url, limits=Limits(heartbeat_seconds=0.2), **options)

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            await self._app(scope, receive, send)

    def device(self, user="ann", **options):
        cookie = {"name": "user", "value": user, "domain": "127.0.0.1", "path": "/"}
        cookie |= {"expires": -1, "httpOnly": False, "secure": False, "sameSite": "Lax"}
        context = {"storage_state": {"cookies": [cookie]}} | options.pop("context", {})
        return self._visit(f"{self.url}/", context=context, **options)

    def statuses(self):
        with Device(self.url, "ann") as device:
            return [each["status"] for each in device.ask("GET summaries")["summaries"]]

    def wait_for(self, *statuses):
        until(lambda: self.statuses() == [*statuses])


@pytest.fixture
def site(request, puppet, visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    is_postgres = getattr(request, "param", "") == "postgresql"
    site = Site(puppet, visit, new_database() if is_postgres else str(tmp_path / "history.db"))
    with serve_asgi(site) as site.url:
        yield site


def route_of(chat):
    return "#" + chat.page.url.partition("#")[2]


def wake(chat):
    chat.page.evaluate("dispatchEvent(new Event('online'))")


@pytest.mark.parametrize("site", ["postgresql"], indirect=True)
def test_start_on_a_laptop_and_go_on_on_a_phone(site, puppet):
    laptop, reply = site.device(), puppet.reply().send(STARTED, opening(), delta("The start"))
    content = bytes(range(256)) * 40
    encoded, sent = base64.b64encode(content).decode(), []
    laptop.page.on("request", lambda request: sent.append(request.post_data or ""))
    pick(laptop, "Attach files", ("report.pdf", content))
    expect(laptop.page.locator("#attachments .file")).to_have_count(1)
    laptop.send("Read this")
    expect(laptop.answers).to_contain_text("The start")
    assert sum(encoded in body for body in sent) == 1
    laptop.page.close()
    asked = {"type": "interrupt", "interrupts": [{"id": "i", "reason": "confirmation"}]}
    reply.send(delta(" and the rest"), closing(), FINISHED | {"outcome": asked}).end()
    site.wait_for("waiting")
    site.restart()

    phone, sent = site.device(), []
    phone.page.on("request", lambda request: sent.append(request.post_data or ""))
    phone.page.get_by_role("searchbox").fill("rest report")
    switch(phone, "Read this")
    expect(phone.answers).to_contain_text("The start and the rest")
    puppet.run(*said("Done", "m2"))
    phone.button("Allow").click()
    expect(phone.answers.last).to_contain_text("Done")
    site.wait_for("idle")
    assert [encoded in json.dumps(each) for each in puppet.requests] == [True, True]
    assert not any(encoded in body for body in sent)
    until(lambda: stored(phone)["records"] == [])
    assert titles(site.device("bob", route=route_of(phone))).count() == 0


def test_two_devices_at_once_lose_nothing_and_start_nothing_twice(site, puppet):
    laptop = site.device()
    puppet.run(*said("One", "m1"))
    laptop.ask("First")
    site.wait_for("idle")
    phone = site.device(route=route_of(laptop))
    for each in (laptop, phone):
        each.page.route(NO_POLLS, lambda route: route.abort())

    # The phone has not heard of the laptop's run when it sends.
    reply = puppet.reply().send(STARTED, opening("m2"), delta("Two", "m2"))
    laptop.send("From the laptop")
    expect(laptop.answers.last).to_contain_text("Two")
    phone.send("From the phone")
    expect(phone.answers.last).to_contain_text("Two")
    puppet.run(*said("Three", "m3"))
    reply.send(closing("m2"), FINISHED).end()
    everything = "First", "One", "From the laptop", "Two", "From the phone", "Three"
    wait_for_words(phone, *everything)
    for each in (laptop, phone):
        each.page.unroute(NO_POLLS)
    wake(laptop)
    wait_for_words(laptop, *everything)
    site.wait_for("idle")
    assert len(puppet.requests) == 3

    # Both are asked. The second answer comes too late, and its device says so.
    asked = {"type": "interrupt", "interrupts": [{"id": "i", "reason": "confirmation"}]}
    puppet.run(outcome=asked)
    laptop.ask("Pay")
    site.wait_for("waiting")
    wake(phone)
    phone.wait_for("waiting").page.route(NO_POLLS, lambda route: route.abort())
    puppet.run(*said("Not paid", "m4"))
    laptop.button("Deny").click()
    expect(laptop.answers.last).to_contain_text("Not paid")
    phone.button("Allow").click()
    expect(phone.alerts).to_contain_text("was not applied")
    wait_for_words(phone, *everything, "Pay", "Not paid")
    assert len(puppet.requests) == 5

    phone.page.unroute(NO_POLLS)
    choose(laptop, "First", "Rename")
    laptop.page.locator(".thread form input").fill("Renamed")
    laptop.page.keyboard.press("Enter")
    expect(titles(phone)).to_have_text(["Renamed"])
    choose(phone, "Renamed", "Delete")
    expect(titles(laptop)).to_have_count(0)


def test_what_the_browser_had_moves_to_the_server_and_an_unsent_message_waits(site, puppet):
    site.restart(has_history=False)
    laptop = site.device()
    puppet.run(*said("Old answer", "m1"))
    laptop.ask("Old question")
    until(lambda: any("checkpoint" in text for _, text in stored(laptop)["records"]))
    assert laptop.button("Good answer").count() == 0
    assert not laptop.page.evaluate("performance.getEntries().some(e => /history/.test(e.name))")
    site.restart()
    assert words(laptop.reload()) == ["Old question", "Old answer"]
    until(lambda: stored(laptop)["records"] == [])
    phone = site.device(route=route_of(laptop))
    assert words(phone) == ["Old question", "Old answer"]

    # The laptop's session ends, and its tab is closed while the phone goes on.
    laptop.page.route("**/history/records*", lambda route: route.fulfill(status=401))
    laptop.send("Unsent")
    expect(laptop.alerts).to_contain_text("Not saved on the server yet")
    puppet.run(*said("Meanwhile", "m2"))
    phone.ask("From the phone")
    site.wait_for("idle")
    url = laptop.page.url
    laptop.page.goto("about:blank")
    laptop.page.unroute("**/history/records*")
    puppet.run(*said("At last", "m3"))
    laptop.open(url)
    earlier = "Old question", "Old answer", "From the phone", "Meanwhile"
    wait_for_words(laptop, *earlier, "Unsent", "At last")
    assert len(puppet.requests) == 3


def test_feedback_and_a_shared_link(site, puppet, capfd):
    ann = site.device(script=axe.axe_script())
    puppet.run(*said("**Paris**"))
    ann.ask("Capital of France?")
    ann.button("Bad answer").click()
    ann.page.get_by_label("add a comment").fill("Too short")
    ann.button("Send comment").click()
    expect(ann.button("Send comment")).to_have_count(0)
    expect(ann.reload().button("Bad answer")).to_have_attribute("aria-pressed", "true")
    assert main(["feedback", "--database", site.database]) == 0
    given = json.loads(capfd.readouterr().out)
    assert (given["rating"], given["comment"]) == ("bad", "Too short")
    assert given["run"] == puppet.requests[0]["runId"]

    ann.button("Share").click()
    link = ann.page.get_by_role("textbox", name="Link").input_value()
    ann.button("Good answer").click()
    expect(ann.button("Send comment")).to_be_visible()
    assert axe.violations(ann.page) == []
    bob, methods = site.device("bob"), set()
    bob.page.on("request", lambda request: methods.add(request.method))
    expect(bob.open(link).answers).to_contain_text("Paris")
    expect(bob.composer).to_be_hidden()
    expect(bob.button("Good answer")).to_have_count(0)
    assert methods == {"GET"} and titles(bob).count() == 0
    ann.button("Revoke").click()
    expect(ann.button("Revoke")).to_have_count(0)
    expect(bob.reload().alerts).to_contain_text("revoked")
