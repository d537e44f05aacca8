"""Runs the self-test on another Python, from a checkout and from the wheel: `selftest_on.py 3.15`.

Both start from a copy of the project with no `.venv`, as a new user's would.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from support.pythons import find_python  # noqa: E402

# pip takes PIP_NO_COMPILE=0 to mean --no-compile, which installs sooner.
SELFTEST = {**os.environ, "MOCK": "1", "SELFTEST": "1", "PYTHONPATH": "", "PIP_NO_COMPILE": "0"}


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, env=SELFTEST, check=True)


def copy_project(folder):
    shutil.copytree(ROOT / "py", folder / "py", ignore=shutil.ignore_patterns("__pycache__"))
    for file in filter(Path.is_file, ROOT.glob("[!.]*")):
        shutil.copy(file, folder)
    # So that this Python builds the page too, and does not just find it in the cache.
    with (folder / "py/booth/__init__.py").open("a") as source:
        source.write("\n")


def main(version):
    python = find_python(version)
    with tempfile.TemporaryDirectory() as folder:
        checkout, installed = Path(folder, "checkout"), Path(folder, "installed")
        copy_project(checkout)
        run(python, "serve.py", "--port", "0", cwd=checkout)
        run(python, "-m", "venv", installed, cwd=folder)
        run(installed / "bin/pip", "install", "--quiet", checkout, cwd=folder)
        shutil.rmtree(checkout)
        run(installed / "bin/booth", "serve", "--port", "0", cwd=folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
