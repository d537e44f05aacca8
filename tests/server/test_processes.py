"""Several gateway processes on one Redis."""

import pytest

from server.rig import FINISHED, STARTED, Visitor, error_code, frames_of, numbered
from support.servers import BoothProcess


def test_any_process_resumes_and_stops_a_run_and_reports_its_owners_death(
    upstream, redis_url, stack
):
    arguments = ("--agent", upstream.url, "--redis", redis_url)
    env = {"BOOTH_LIMITS": '{"heartbeat_seconds": 0.4}'}
    owner, other = (stack.enter_context(BoothProcess(*arguments, env=env)) for _ in range(2))
    here = stack.enter_context(Visitor(owner.url))
    here.get("settings.json")
    there = stack.enter_context(Visitor(other.url, cookies=here.cookies))

    def start(run):
        upstream.send(STARTED)
        with here.watch(run) as frames:
            assert next(frames).data == STARTED

    start("resumed")
    with there.watch("resumed", after=1) as frames:
        upstream.end(FINISHED)
        assert numbered(frames) == [(2, FINISHED)]

    start("stopped")
    assert there.stop("stopped").status_code == 204
    assert upstream.hung_up.wait(3)
    assert error_code(frames_of(here.run("stopped", after=1))) == "booth.stopped"

    start("orphaned")
    with there.watch("orphaned") as frames:
        assert next(frames).data == STARTED
        owner.kill()
        assert error_code(frames) == "booth.lost"
    assert len(upstream.requests) == 3


def test_losing_redis_cancels_the_run_and_says_so(gateway, upstream, redis_server):
    url, process = redis_server
    visitor = gateway(url)
    upstream.send(STARTED)
    with visitor.watch() as frames:
        next(frames)
        process.kill()
        assert list(frames) == []
    assert upstream.hung_up.wait(15)
    assert visitor.run(after=1).json()["code"] == "booth.store"
    assert visitor.get("api/health").status_code == 503


def test_serve_refuses_to_start_without_its_redis(upstream, redis_server):
    url, process = redis_server
    process.kill()
    with pytest.raises(AssertionError, match="booth: Redis does not answer"):
        BoothProcess("--agent", upstream.url, "--redis", url).__enter__()


def test_without_redis_an_unread_answer_survives_a_kill(upstream, stack, tmp_path):
    arguments = ("--agent", upstream.url, "--data", tmp_path)
    first = stack.enter_context(BoothProcess(*arguments))
    before = stack.enter_context(Visitor(first.url))
    before.get("settings.json")
    upstream.end(STARTED, FINISHED)
    before.run("whole")
    upstream.send(STARTED)
    with before.watch("cut") as frames:
        next(frames)
        second = stack.enter_context(BoothProcess(*arguments))
        after = stack.enter_context(Visitor(second.url, cookies=before.cookies))
        assert after.run("cut", after=0).status_code == 503  # its process is still alive
        first.kill()
    assert numbered(frames_of(after.run("whole", after=0))) == [(1, STARTED), (2, FINISHED)]
    assert error_code(frames_of(after.run("cut"))) == "booth.lost"
    assert stack.enter_context(Visitor(second.url)).run("whole", after=0).status_code == 410
    assert len(upstream.requests) == 2
    assert not (tmp_path / "history.db").exists()
