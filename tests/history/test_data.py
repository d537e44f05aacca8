"""The server's files and Redis: what Git sees of them, and what `booth forget` reaches."""

import asyncio
import json
import subprocess

import pytest
from redis import Redis

from booth.cli import main
from booth.server import Limits
from booth.server.gateway.disk import DiskStore
from booth.server.gateway.redis_streams import RedisStore
from booth.server.gateway.store import RunKey
from booth.server.history.database import Database
from booth.server.signin.sessions import FileSessions, RedisSessions
from booth.server.visitors import user_id


def session_of(user):
    return json.dumps({"claims": {"sub": user}}).encode()


WRITERS = {
    "history": lambda data: Database(data / "history.db").close(),
    "sessions": lambda data: asyncio.run(FileSessions(data / "sessions").put("a", b"{}", 9)),
    "runs": lambda data: asyncio.run(DiskStore(data / "runs", Limits()).stop(RunKey("v", "r"))),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_git_ignores_the_default_folder_and_no_other(writer, tmp_path):
    def untracked():
        return subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path)

    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    WRITERS[writer](tmp_path / ".booth")
    assert not untracked()
    WRITERS[writer](tmp_path)
    assert untracked()


def test_forget_says_when_it_found_no_history(tmp_path, capfd):
    asyncio.run(FileSessions(tmp_path / "sessions").put("a", session_of("ann"), 60))
    assert main(["forget", "ann", "--data", str(tmp_path)]) == 0
    assert "again with --database" in capfd.readouterr().err
    assert [*tmp_path.rglob("*.json")] == []


def test_forget_erases_one_users_logs_and_sessions_in_redis(redis_url, tmp_path):
    async def store_for(user):
        store, sessions = RedisStore(redis_url, Limits()), RedisSessions(redis_url)
        await store.stop(RunKey(user_id(user), "run"))
        await sessions.put(user.encode().hex(), session_of(user), 60)
        await asyncio.gather(store.close(), sessions.close())

    with Redis.from_url(redis_url) as redis:

        def keys_made_for(user):
            before = {*redis.keys()}
            asyncio.run(store_for(user))
            return {*redis.keys()} - before

        hers, his = keys_made_for("ann"), keys_made_for("a*")
        assert len(hers) == len(his) >= 2
        command = ["forget", "a*", "--data", str(tmp_path), "--redis", redis_url]
        assert main(command) == 0
        assert {*redis.keys()} & (hers | his) == hers
        assert main(command) == 1
