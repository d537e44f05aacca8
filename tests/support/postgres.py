"""A real PostgreSQL on loopback, started once for all the tests that a process runs."""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from uuid import uuid4

import psycopg

from support import programs
from support.keeping import until


def new_database():
    """The URL of an empty one."""
    name = f"test_{uuid4().hex}"
    with psycopg.connect(f"{_server()}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{_server()}/{name}"


@cache
def _server():
    program, folder = Path(programs.postgres()).resolve(), tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    options = {"cwd": folder, "user": "nobody" if os.geteuid() == 0 else None}
    if options["user"]:
        shutil.chown(folder, "nobody")
    setup = ["--no-sync", "--auth=trust", "--username=booth", "--encoding=UTF8", "--locale=C"]
    initdb = [program.with_name("initdb"), *setup, folder]
    subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = tempfile.NamedTemporaryFile("w+")  # noqa: SIM115 - open for as long as the server runs
    command = [program, "-D", folder, "-F", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
    process = subprocess.Popen(command, stderr=log, **options)
    atexit.register(lambda: (process.send_signal(signal.SIGQUIT), process.wait(), log.close()))
    until(lambda: process.poll() is not None or "ready to accept" in Path(log.name).read_text())
    assert process.poll() is None, Path(log.name).read_text()
    return f"postgresql://booth@127.0.0.1:{port}"
