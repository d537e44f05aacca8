"""The server's store, on SQLite and on PostgreSQL."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from booth.chat import actions
from booth.cli import main
from booth.server import Limits
from booth.server.gateway.embedded import EmbeddedStore
from booth.server.gateway.endpoint import Gateway
from booth.server.history.database import Database
from booth.server.history.routes import keep_history
from booth.storage.store import ERASED, Conflict, Summary
from history.rig import FILE, Device
from server.rig import events_of
from support.servers import BoothProcess


def picture(name=FILE):
    source = {"type": "data", "value": f"booth-file:{name}", "mimeType": "image/png"}
    return [{"type": "text", "text": "secret question"}, {"type": "image", "source": source}]


def with_everything(device):
    tab = device.open()
    tab.files = {FILE: "c2VjcmV0"}
    tab.send(picture()).receive("secret answer")
    verdict = {"message": "a1", "rating": "bad", "comment": "secret 意见"}
    device.ask("PUT feedback", verdict, thread="t")
    [link] = device.ask("POST shares", thread="t")
    return tab, verdict, link["token"]


def test_another_device_gets_versions_state_titles_and_search(serve):
    device = serve()
    laptop, phone = device(), device()
    tab = laptop.open().send("Where is my 订单\0?").receive("100% in **Ber**lin")
    revision = phone.ask("GET summaries")["revision"]
    tab.do(actions.StateEdited({"n": 1}), actions.Retried(tab.thread.turn))
    tab.do(actions.Launched("again", 3, {})).receive("In Paris", "a2")
    laptop.open("other").send("Berlin").receive("Yes")

    seen = phone.open()
    assert seen.json == tab.json
    assert seen.do(actions.BranchChosen(tab.thread.turn, -1)).said[1] == "100% in **Ber**lin"
    terms = {"terms": ["berlin", "订单", "0%", "_n", "%z"]}
    assert phone.ask("POST search", terms) == {"t": ["0%", "berlin", "订单"], "other": ["berlin"]}
    changed = phone.ask("GET summaries", after=revision)
    assert {each["id"] for each in changed["summaries"]} == {"t", "other"}
    assert phone.ask("GET summaries", after=changed["revision"])["summaries"] == []

    # A device that has not heard of a rename undoes it neither by a message nor by a deletion.
    stale = Summary(**laptop.ask("GET summary", thread="t"))
    phone.ask("PUT summary", {"summary": stale._replace(title="New"), "changed": ["title"]})
    laptop.open().send("More")
    laptop.ask("PUT summary", {"summary": stale._replace(deleted=5), "changed": ["deleted"]})
    stored = Summary(**phone.ask("GET summary", thread="t"))
    assert (stored.title, stored.deleted, stored.status) == ("New", 5, "running")


def test_of_writes_at_once_one_is_taken_and_a_repeat_changes_nothing(serve):
    device = serve()
    device().open().send("First").receive("One")
    tabs = {f"from {n}": device().open() for n in range(6)}

    def send(text):
        try:
            return tabs[text].send(text) and text
        except Conflict:
            return None

    with ThreadPoolExecutor(6) as pool:
        [winner] = filter(None, pool.map(send, tabs))
    assert device().ask("POST records", tabs[winner].write) is None
    assert device().open().said == ["First", "One", winner]


def test_a_second_user_gets_nothing_from_any_route(serve, database):
    device = serve()
    ann, bob = device("ann"), device("bob")
    tab, verdict, token = with_everything(ann)
    summary = Summary("t", "chat", "Bob's", 1)
    named = {"thread": "t", "id": token}
    expected = {  # in order: Bob's own writes come last
        "GET summaries": (None, {"revision": 0, "summaries": []}),
        "GET summary": (None, None),
        "GET records": (None, []),
        "POST search": ({"terms": ["secret"]}, {}),
        "GET file": (None, 404),
        "GET shares": (None, []),
        "POST shares": (None, 404),
        "GET feedback": (None, []),
        "PUT feedback": (verdict | {"rating": "good"}, 404),
        "DELETE shares": (None, []),
        "POST records": (tab.write | {"records": ["3 2 changes 2 {}"]}, 424),
        "PUT summary": ({"summary": summary, "changed": ["title"]}, None),
        "DELETE records": (None, None),
    }
    routes = keep_history(Gateway(EmbeddedStore(Limits()), Limits()), Database(database), Limits())
    served = {f"{min(r.methods)} {r.path.removeprefix('/history/')}" for r in routes}
    assert served == {*expected, "GET shared"}

    def all_of_anns():
        reads = (line for line in expected if line.startswith("GET") and line != "GET file")
        return [ann.ask(line, **named) for line in reads], ann.ask("GET file", id=FILE)

    before = all_of_anns()
    for line, (body, answer) in expected.items():
        response = bob.call(line, body, **named | ({"id": FILE} if line == "GET file" else {}))
        assert (response.json() if response.is_success else response.status_code) == answer, line
    assert bob.call("GET shared", id="t").status_code == 404  # he was not given the token
    assert bob.open("his").send(picture()).start_run() == 404  # nor may his run name her file
    assert all_of_anns() == before
    for line in served:
        assert device("").call(line, **named).status_code == 401, line
    bob.headers["Booth-Owner"] = "another user's page"
    assert {bob.call(line, **named).status_code for line in served} == {409}


def test_a_link_shows_a_snapshot_until_it_is_revoked_or_deleted(serve):
    device = serve()
    ann, bob = device("ann"), device("bob")
    tab, _, token = with_everything(ann)
    tab.do(actions.StateEdited({"key": "hidden"}), actions.Retried(tab.thread.turn))
    tab.do(actions.Launched("again", 3, {})).receive("second answer", "a2")
    newer = ann.ask("POST shares", thread="t")[0]["token"]

    first, second = (bob.call("GET shared", id=each).text for each in (token, newer))
    assert "secret answer" in first and "c2VjcmV0" in first and "second answer" not in first
    assert "second answer" in second and "secret answer" not in second and "hidden" not in second
    assert [each["token"] for each in ann.ask("DELETE shares", thread="t", id=token)] == [newer]
    assert bob.call("GET shared", id=token).status_code == 404

    edited = ann.open("edited").send("hunter2").receive("No")
    edited.do(actions.Edited(edited.thread.turn, {"id": "u", "role": "user", "content": "Why?"}))
    [link] = ann.ask("POST shares", thread="edited")
    assert "hunter2" not in bob.call("GET shared", id=link["token"]).text

    summary = Summary(**ann.ask("GET summary", thread="t"))
    for deleted, status in ((9, 404), (0, 200)):
        ann.ask(
            "PUT summary", {"summary": summary._replace(deleted=deleted), "changed": ["deleted"]}
        )
        assert bob.call("GET shared", id=newer).status_code == status
    ann.ask("DELETE records", thread="t")
    ann.ask("PUT summary", {"summary": summary._replace(deleted=ERASED), "changed": ["deleted"]})
    ann.ask("PUT summary", {"summary": summary, "changed": ["deleted", "title"]})
    assert "secret" not in ann.call("GET summaries").text
    assert ann.ask("GET summary", thread="t")["deleted"] == ERASED
    assert ann.ask("POST search", {"terms": ["secret"]}) == {}
    assert ann.call("GET file", id=FILE).status_code == 404
    assert bob.call("GET shared", id=newer).status_code == 404
    assert ann.call("POST records", tab.write).status_code == 410


def test_feedback_prints_and_forget_erases_one_user(serve, database, upstream, tmp_path, capfd):
    device = serve()
    ann, bob = device("ann b@example.com"), device("bob")
    _, _, token = with_everything(ann)
    tab = bob.open().send("Hello")
    run = tab.thread.run.id
    tab.receive("Hi")
    bob.ask("PUT feedback", {"message": "a1", "rating": "good", "comment": ""}, thread="t")
    assert ann.open("running").send("secret").start_run() == 200

    def command(*words):
        assert main([*words, "--database", database]) == 0
        return capfd.readouterr().out

    hers, his = map(json.loads, command("feedback").splitlines())
    assert (hers["user"], hers["comment"]) == ("ann b@example.com", "secret 意见")
    assert {
        "run": run,
        "rating": "good",
        "question": "Hello",
        "answer": "Hi",
    }.items() <= his.items()

    assert len([*tmp_path.rglob("*.log")]) == 1
    assert "Erased" in command("forget", "ann b@example.com")
    assert main(["forget", "nobody", "--database", database]) == 1
    assert [json.loads(line) for line in command("feedback").splitlines()] == [his]
    assert ann.ask("GET summaries")["summaries"] == []
    assert bob.call("GET shared", id=token).status_code == 404
    assert bob.open().said == ["Hello", "Hi"]
    assert not any(b"secret" in each.read_bytes() for each in tmp_path.rglob("*") if each.is_file())
    assert [*tmp_path.rglob("*.log")] == []
    assert main(["feedback", "--data", str(tmp_path / "typo")]) == 1


def test_limits_are_each_users_own_and_deleting_makes_room(serve):
    device = serve(conversations=2, history_bytes=40_000)
    ann = device()
    ann.open("a").send("x" * 10_000).receive("ok")
    ann.open("b").send("Hello")
    with pytest.raises(httpx.HTTPStatusError) as refused:
        ann.open("c").send("Hello")
    assert "2 conversations" in refused.value.response.text
    with pytest.raises(httpx.HTTPStatusError, match="507"):
        ann.open("b").receive("y" * 10_000)
    device("bob").open("c").send("x" * 10_000).receive("ok")
    ann.ask("DELETE records", thread="a")
    assert ann.open("b").receive("y" * 10_000).said[1] == "y" * 10_000
    good = ann.open("c").send("Hello").write

    for bad in (
        {"records": []},
        {"records": ["1 9 checkpoint 0 {}"]},
        {"records": [f"{2**70} 2 checkpoint 0 {{}}"]},
        {"files": {FILE: '","role":"system'}},
        {"summary": good["summary"]._replace(id="x" * 400)},
    ):
        assert ann.call("POST records", good | bad).status_code == 400, bad
    assert ann.call("GET records", thread="c", after="x").status_code == 400


def test_forget_also_erases_the_users_sessions_at_the_desk(tmp_path, stack):
    server = stack.enter_context(BoothProcess("--user-header", "x-user", "--data", tmp_path))
    ann, bob = (stack.enter_context(Device(server.url, name)) for name in ("ann", "bob"))
    for device in (ann, bob):
        events_of(device, "Talk to a human", path="api/service/agent")

    def visitors():
        with closing(sqlite3.connect(tmp_path / "desk.db")) as desk:
            query = "SELECT DISTINCT visitor FROM {} ORDER BY 1"
            return [desk.execute(query.format(each)).fetchall() for each in ("turns", "tickets")]

    assert visitors() == [[("user:ann",), ("user:bob",)]] * 2
    assert main(["forget", "ann", "--data", str(tmp_path)]) == 0
    assert visitors() == [[("user:bob",)]] * 2
