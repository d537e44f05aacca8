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

SELFTEST = {**os.environ, "MOCK": "1", "SELFTEST": "1", "PYTHONPATH": ""}


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, env=SELFTEST, check=True)


def main(version):
    python = find_python(version)
    with tempfile.TemporaryDirectory() as folder:
        checkout, installed = Path(folder, "checkout"), Path(folder, "installed")
        shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        run(python, "serve.py", "--port", "0", cwd=checkout)
        run(python, "-m", "venv", installed, cwd=folder)
        run(installed / "bin/pip", "install", "--quiet", checkout, cwd=folder)
        shutil.rmtree(checkout)
        run(installed / "bin/booth", "serve", "--port", "0", cwd=folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
