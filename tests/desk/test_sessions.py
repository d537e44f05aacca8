import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from booth.demo import database
from booth.demo.desk import Desk, line
from desk.harness import Visitor, answer, reply, said, serve_desk, user

SECRET = "the-visitor-of-the-fixture"
FIRST_EXCHANGE = """
SELECT question FROM turns WHERE id = 1 UNION ALL SELECT message FROM replies WHERE turn = 1"""


def questions(visitor):
    return [content for role, content in visitor.turns() if role == "user"]


def test_both_dialects_share_a_session(visitor):
    visitor.run("Where is   order A-1027? " + "I am waiting. " * 9, threadId="a/b")
    assert "Headphones" in said(visitor.ask("Refund it", sessionId="a/b"))
    visitor.ask("A-1024", sessionId="newer")
    newer, older = visitor.get("chat/sessions").json()
    assert (newer["sessionId"], older["sessionId"], older["turns"]) == ("newer", "a/b", 4)
    assert older["title"].startswith("Where is order A-1027?") and len(older["title"]) == 60
    assert visitor.get("chat/sessions/newer").json()["turns"][1]["toolName"] == "lookup_order"
    assert visitor.get("service/sessions").json() == []


def test_a_visitor_reads_continues_and_deletes_only_their_own(visitor, stranger):
    visitor.run("A-1027")
    assert stranger.get("chat/sessions").json() == stranger.turns() == []
    assert stranger.delete("chat/sessions/thread").json() == {"deleted": False}
    assert "Headphones" not in said(stranger.run("Refund it"))
    assert questions(visitor) == ["A-1027"]
    assert visitor.delete("chat/sessions/thread").json() == {"deleted": True}
    assert visitor.turns() == []
    assert questions(stranger) == ["Refund it"]


def test_a_retry_makes_no_second_copy_of_the_message(visitor):
    first, second = user("A-1020"), user("A-1021")
    history = [first, reply(visitor.run([first])), second]
    visitor.run(history)
    visitor.run(history)
    assert questions(visitor) == ["A-1020", "A-1021"]
    visitor.run([first])
    assert questions(visitor) == ["A-1020"]


@pytest.mark.parametrize("edited_id", ["second", "new"])
def test_an_edit_branches_and_the_old_branch_can_be_taken_up_again(visitor, edited_id):
    first = user("A-1020")
    start = [first, reply(visitor.run([first]))]
    old, new = [*start, user("A-1021", "second")], [*start, user("A-1023", edited_id)]
    old.append(reply(visitor.run(old)))
    new.append(reply(visitor.run(new)))
    assert "kettle" in said(visitor.run([*old, user("Refund it")]))
    assert questions(visitor) == ["A-1020", "A-1021", "Refund it"]
    assert "Backpack" in said(visitor.run([*new, user("Refund it")]))
    assert questions(visitor) == ["A-1020", "A-1023", "Refund it"]


def test_a_page_that_restored_the_session_under_its_own_ids_continues_it(visitor):
    for message in ["A-1020", "A-1021"]:
        visitor.ask(message, sessionId="thread")
    restored = [
        {"id": str(number), "role": role, "content": content}
        for number, (role, content) in enumerate(visitor.turns())
        if role != "tool"
    ]
    visitor.run([*restored, user("Another agent's turn"), user("Refund it")])
    assert questions(visitor) == ["A-1020", "A-1021", "Another agent's turn", "Refund it"]
    assert [role for role, _ in visitor.turns()][:3] == ["user", "tool", "assistant"]


def test_a_long_session_gains_one_summary_and_loses_no_turn(visitor, monkeypatch):
    monkeypatch.setattr(line, "SUMMARISE_AFTER", 3)
    monkeypatch.setattr(line, "KEEP_WHOLE", 2)
    asked = [f"A-102{digit}" for digit in range(6)]
    for message in asked:
        visitor.ask(message, sessionId="thread")
    turns = [turn for turn in visitor.turns() if turn[0] in ("user", "system")]
    assert turns.pop(4) == ("system", "Earlier questions, shortened: " + " / ".join(asked[:4]))
    assert [content for _, content in turns] == asked


def test_sessions_approvals_tickets_and_documents_survive_restarts(tmp_path):
    with serve_desk(tmp_path) as url, Visitor(url, SECRET) as visitor:
        visitor.upload("tea.txt", b"Oolong is brewed at 90 degrees.")
        paused = visitor.run("Open a ticket")
    with serve_desk(tmp_path) as url, Visitor(url, SECRET) as visitor:
        visitor.run([], resume=answer(paused, approved=True))
    with serve_desk(tmp_path) as url, Visitor(url, SECRET) as visitor:
        assert visitor.turns()[-1] == ("assistant", "I opened ticket **T-0001**.")
        assert len(visitor.tickets()) == 1
        assert "90 degrees" in visitor.query("oolong")["answer"]


def restore_format_1(folder):
    for name in ["desk", "knowledge"]:
        with closing(sqlite3.connect(folder / f"{name}.db")) as db:
            db.executescript((Path(__file__).parent / f"format-1/{name}.sql").read_text("utf-8"))


def rows(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


def test_format_1_is_migrated_whole(tmp_path):
    restore_format_1(tmp_path)
    kept = {
        "desk.db": [
            "id, visitor, line, session, parent, depth, title, created FROM turns",
            "summary, question FROM turns",
            "id, visitor, subject, details, created FROM tickets",
            *(f"* FROM {table}" for table in ("replies", "approvals", "orders")),
        ],
        "knowledge.db": ["* FROM documents", "rowid, text FROM passages"],
    }

    def contents():
        return [rows(tmp_path / name, f"SELECT {each}") for name in kept for each in kept[name]]

    before = contents()
    Desk(tmp_path, None).close()
    assert contents() == before and all(before)
    assert [rows(tmp_path / name, "PRAGMA user_version") for name in kept] == [[(2,)]] * 2
    with serve_desk(tmp_path) as url, Visitor(url, SECRET) as visitor:
        assert questions(visitor) == ["订单A-1024到哪了", "Open a ticket"]
        first = [json.loads(each) for (each,) in rows(tmp_path / "desk.db", FIRST_EXCHANGE)]
        regenerated = visitor.run([*first, user("Open a ticket")])
        allowed = visitor.run([], resume=answer(regenerated, approved=True))
        assert said(allowed) == "Ticket **T-0001** is already open for this request."
        assert "Mechanical keyboard" in said(visitor.ask("Refund it", sessionId="thread"))
        assert "90 degrees" in visitor.query("乌龙")["answer"]
        assert "12 months" in visitor.query("is it guaranteed?")["answer"]
        # Format 1 opened two tickets for this conversation. The first is now its case.
        again = visitor.ask("Talk to a human", "service", sessionId="case")
        assert again[2]["handoff"]["ticketId"] == "T-0002"
        assert len(visitor.tickets()) == 3


def test_a_migration_that_fails_changes_nothing(tmp_path):
    database.Database(tmp_path / "a.db", ["CREATE TABLE a (x);"]).close()
    with pytest.raises(ValueError, match="no such table"):
        database.Database(tmp_path / "a.db", ["", "DROP TABLE a; DROP TABLE b;"])
    assert rows(tmp_path / "a.db", "SELECT name FROM sqlite_schema") == [("a",)]
    assert rows(tmp_path / "a.db", "PRAGMA user_version") == [(1,)]


def test_while_another_process_locks_the_database_only_writes_wait(tmp_path, monkeypatch):
    with (
        serve_desk(tmp_path) as url,
        Visitor(url) as visitor,
        ThreadPoolExecutor() as pool,
        closing(sqlite3.connect(tmp_path / "desk.db")) as other,
    ):
        visitor.run("A-1020")
        monkeypatch.setattr(database, "LOCK_SECONDS", 600)
        other.execute("BEGIN EXCLUSIVE")
        with visitor.running("A-1021") as events:
            assert next(events)["type"] == "RUN_STARTED"
            waiting = pool.submit(list, events)
            assert visitor.get("health").is_success
            assert questions(visitor) == ["A-1020"]
            assert visitor.upload("tea.txt", b"Oolong.").is_success
            assert not waiting.done()
            other.rollback()
            assert "kettle" in said(waiting.result())

        monkeypatch.setattr(database, "LOCK_SECONDS", 0)
        other.execute("BEGIN EXCLUSIVE")
        assert visitor.run("A-1023")[-1]["code"] == "locked"
        assert "被其他程序占用" in visitor.ask("转人工", "service")[-1]["message"]
        assert visitor.delete("chat/sessions/thread").status_code == 503


@pytest.mark.parametrize("name", ["desk.db", "knowledge.db"])
def test_a_newer_format_is_refused_and_left_as_it_is(tmp_path, name):
    with closing(sqlite3.connect(tmp_path / name)) as db:
        db.execute("PRAGMA user_version = 3")
    before = (tmp_path / name).read_bytes()
    with pytest.raises(ValueError, match=rf"{name}.*format 3.*Upgrade Booth"):
        Desk(tmp_path, None)
    assert (tmp_path / name).read_bytes() == before
