"""The outside programs that a build runs, and how it reports on them."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

STEPS = Path(__file__).with_name("steps")
# Packages of which the page has only the parts that it uses.
BUNDLED_APART = ("latex2mathml", "pygments")


class BuildError(Exception):
    pass


def progress(message: str) -> None:
    print(f"booth: {message}", file=sys.stderr, flush=True)


def run(
    command: Sequence[str | Path],
    failure: str,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> None:
    done = subprocess.run(
        command,
        cwd=cwd,
        env=env,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise BuildError(f"{failure}\n{done.stderr.strip()}")


def deno(folder: Path, arguments: Sequence[str | Path], failure: str) -> None:
    from deno import find_deno_bin  # in the `build` extra only

    # A company's proxy is trusted through the system's certificates, which Deno skips by default.
    defaults = {
        "DENO_TLS_CA_STORE": "system,mozilla",
        "DENO_NO_UPDATE_CHECK": "1",
        "NO_COLOR": "1",
    }
    run([find_deno_bin(), *arguments], failure, folder, defaults | os.environ)
