"""Each framework's own environment, on the newest Python that it accepts, and its server."""

import hashlib
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

from support.pythons import HOME, find_python
from support.servers import BoothProcess

AGENTS = Path(__file__).with_name("agents")
CACHE = HOME.with_name("booth-frameworks")
# docs/backends.md gives these versions.
FRAMEWORKS = {
    "pydantic_ai": ("3.15", "pydantic-ai-slim[ag-ui]==2.85.0"),
    "langgraph": ("3.14", "ag-ui-langgraph==0.0.47", "langgraph==1.3.6", "langchain==1.7.1"),
    "deepagents": ("3.14", "ag-ui-langgraph==0.0.47", "deepagents==0.7.59"),
    "agno": ("3.15", "agno[os,agui]==3.3.7"),
    "agent_framework": ("3.15", "agent-framework-ag-ui==1.9.0", "agent-framework-core==1.29.0"),
    "adk": ("3.15", "ag-ui-adk==0.11.0", "google-adk==2.17.1"),
    "strands": ("3.14", "ag-ui-strands==1.0.2", "strands-agents==1.72.0"),
    "crewai": ("3.13", "ag-ui-crewai==1.0.0", "crewai==1.15.56"),
}
NO_TELEMETRY = {
    "AGNO_TELEMETRY": "false",
    "ANONYMIZED_TELEMETRY": "false",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    "OTEL_SDK_DISABLED": "true",
}


def python_for(name):
    version, *packages = FRAMEWORKS[name]
    folder = CACHE / f"{name}-{hashlib.sha256(str(FRAMEWORKS[name]).encode()).hexdigest()[:8]}"
    python, ready, uv = folder / "bin/python", folder / "ready", find_uv_bin()
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (ready.exists() and python.exists()):
            print(f"booth: installing {' '.join(packages)} in {folder}", file=sys.stderr)
            subprocess.run(
                [uv, "venv", "-q", "--clear", "-p", find_python(version), folder], check=True
            )
            install = [uv, "pip", "install", "-q", "--system-certs", "-p", python]
            subprocess.run([*install, *packages, "fastapi", "uvicorn"], check=True)
            ready.touch()
    return python


@contextmanager
def serve(name, folder):
    """Gives the server's URL at once: a request waits on the socket until the server is up."""
    settings = {"BOOTH_TEST_LOG": str(folder / "log"), "CREWAI_STORAGE_DIR": str(folder)}
    command = [python_for(name), "-m", "uvicorn", f"on_{name}:app", "--app-dir", AGENTS]
    with socket.create_server(("127.0.0.1", 0)) as listener, open(folder / "output", "w") as output:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        process = subprocess.Popen(
            [*command, "--fd", str(listener.fileno()), "--log-level", "warning"],
            env=os.environ | NO_TELEMETRY | settings,
            cwd=folder,
            pass_fds=[listener.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        yield url
    finally:
        if process.poll() is not None:
            print((folder / "output").read_text(), file=sys.stderr)
        process.kill()
        process.wait()


@contextmanager
def serve_in_booth(name, folder):
    """`booth serve mine.py:agent`: the framework's own object, behind the gateway."""
    settings = {"BOOTH_TEST_LOG": str(folder / "log"), "PYTHONPATH": str(AGENTS)}
    with BoothProcess(f"{AGENTS}/on_{name}.py:agent", env=NO_TELEMETRY | settings) as booth:
        yield booth.url
