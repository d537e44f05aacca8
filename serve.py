#!/usr/bin/env python3
"""Runs Booth from a checkout: `python3 serve.py [OPTIONS]`. It needs only Python 3.14+."""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST = (3, 14)
ON_DEMAND = {"--embeddings": "embeddings", "postgres": "postgres"}
SERVE = "import sys, booth.cli; sys.exit(booth.cli.main(['serve', *sys.argv[1:]], checkout=True))"


def step(doing: str, *command: str) -> None:
    """Shows a dot for each download, and the command's own output only if it fails."""
    print(f"booth: {doing}", end="", file=sys.stderr, flush=True)
    said = []
    with subprocess.Popen(command, cwd=ROOT, stdout=PIPE, stderr=STDOUT) as running:
        for line in running.stdout or ():
            said.append(line)
            print("." * line.startswith(b"Collecting"), end="", file=sys.stderr, flush=True)
    print(file=sys.stderr, flush=True)
    if running.returncode:
        sys.stderr.buffer.writelines(said)
        sys.exit(f"booth: this step of the set-up failed: {' '.join(command)}")


def version_of(python: "str | Path") -> "tuple[int, ...]":
    """The major and minor version of an interpreter, or () if it is missing or does not run."""
    try:
        said = subprocess.run([python, "--version"], capture_output=True, text=True).stdout
    except OSError:
        return ()
    return tuple(int(number) for number in re.findall(r"\d+", said)[:2])


def venv_version() -> "tuple[int, ...]":
    """The version of the Python in `.venv`, or () if that cannot install packages.

    When the system's Python is upgraded, `.venv` still starts, but finds none of its packages.
    """
    version = version_of(PYTHON)
    library = "Lib" if os.name == "nt" else f"lib/python{dotted(version)}*"
    return version if any(VENV.glob(f"{library}/site-packages/pip")) else ()


def dotted(version: "tuple[int, ...]") -> str:
    return ".".join(map(str, version))


def make_venv(python: "str | Path") -> None:
    if (version := version_of(python)) < OLDEST:
        sys.exit(f"Booth needs Python 3.14 or later; this is {dotted(version)}.")
    step(f"making {VENV}", str(python), "-m", "venv", "--clear", str(VENV))


def set_up(*extras: str) -> None:
    """Installs the checkout into `.venv`, unless that was done for this `pyproject.toml`."""
    if venv_version() < OLDEST:
        make_venv(sys.executable)
    project = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamps = [VENV / f"booth-{extra}.stamp" for extra in extras]
    if all(stamp.exists() and stamp.read_text() == project for stamp in stamps):
        return
    wanted = f".[{','.join(extras)}]"
    step("installing Python packages", str(PYTHON), "-m", "pip", "install", "--editable", wanted)
    for stamp in stamps:
        stamp.write_text(project)


def become(*arguments: str) -> None:
    """Turns into the environment's Python, so that a signal to this process reaches it."""
    command = [str(PYTHON), *arguments]
    if os.name == "nt":  # where exec would start another process and return to the shell
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    # These extras are large, so each is installed only for the argument that needs it.
    wanted = [extra for word, extra in ON_DEMAND.items() if any(word in a for a in sys.argv[1:])]
    set_up("build", "desk", "redis", *wanted)
    become("-c", SERVE, *sys.argv[1:])
