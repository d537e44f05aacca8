"""What this version stored must open in every later one."""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from booth.cli import main
from booth.server import Limits, SetupError
from booth.server.gateway.disk import DiskStore, folder_of
from booth.server.gateway.store import RunKey
from booth.server.history.database import Database
from booth.server.history.schema import metadata
from booth.wire.sse import SseParser
from history.rig import FILE, answer_frames

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "history-1"


def test_the_migrations_give_the_schema_and_a_newer_database_is_refused(database):
    with closing(Database(database)) as opened, opened.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "booth_version"})
        assert compare_metadata(context, metadata) == []
        connection.exec_driver_sql("UPDATE booth_version SET version_num = '999'")
    with pytest.raises(SetupError, match="A newer Booth"):
        Database(database)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_version_1_opens(database, serve, capfd):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript((VERSION_1 / "history.sql").read_text("utf-8"))
    ann = serve()()
    assert ann.open().said[1] == "secret answer"
    assert ann.ask("GET file", id=FILE) == {"content": "c2VjcmV0"}
    assert ann.ask("POST search", {"terms": ["answer"]}) == {"t": ["answer"]}
    [link] = ann.ask("GET shares", thread="t")
    assert ann.ask("GET shared", id=link["token"])["title"] == "secret question"
    assert main(["feedback", "--database", database]) == 0
    assert "secret 意见" in capfd.readouterr().out
    assert ann.open().send("More").said[2] == "More"


def test_a_run_log_cut_at_any_byte_is_whole_or_says_that_it_is_not(tmp_path):
    whole, frames = (VERSION_1 / "run.log").read_bytes(), answer_frames("你好")
    path = folder_of(tmp_path, "guest:g") / "r.log"
    path.parent.mkdir()

    async def replay():
        log = await DiskStore(tmp_path, Limits()).find(RunKey("guest:g", "r"))
        text = b"".join([piece async for piece in log.read(0)]).decode() if log else ""
        return [frame.data for frame in SseParser().feed(text)]

    async def check():
        shutil.copy(VERSION_1 / "run.log", path)
        assert await replay() == frames
        for cut in range(whole.index(b"\n") + 1, len(whole)):
            path.write_bytes(whole[:cut])
            *kept, last = found = await replay()
            assert found == frames or (kept == frames[: len(kept)] and "booth.lost" in last), cut

    asyncio.run(check())
