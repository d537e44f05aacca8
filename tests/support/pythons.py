"""Finds or installs a given version of Python. It runs before any package is installed."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import serve

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "booth-pythons"


def set_up_for_development():
    """Gives `.venv` the Python of `.python-version`, and all that the tests import."""
    version = (serve.ROOT / ".python-version").read_text().strip()
    if serve.dotted(serve.venv_version()) != version:
        serve.make_venv(find_python(version))
    serve.set_up("dev", "build", "desk", "redis")


def find_python(version):
    """The path of an interpreter of this version, such as "3.14"."""
    for source in (_running, _on_path, _from_conda_forge, _from_uv):
        if (python := source(version)) and serve.dotted(serve.version_of(python)) == version:
            return Path(python).resolve()
    sys.exit(f"booth: could not get Python {version}. Put python{version} on PATH, and try again.")


def _running(version):
    return sys.executable


def _on_path(version):
    if not (command := shutil.which(f"python{version}")):
        return None
    # The command may be a version manager's shim, which picks by the current folder.
    return _output(command, "-c", "import sys; print(sys.executable)")


def _from_conda_forge(version):
    prefix = HOME / version
    conda = shutil.which("micromamba") or shutil.which("conda")
    if conda and not (prefix / "bin/python").exists():
        print(f"booth: installing Python {version} from conda-forge in {prefix}", file=sys.stderr)
        channel = ["--override-channels", "--channel=conda-forge"]
        create = [conda, "create", "--yes", "--quiet", f"--prefix={prefix}", *channel]
        subprocess.call([*create, f"python={version}"], stdout=sys.stderr)
    return prefix / "bin/python"


def _from_uv(version):
    """uv finds one that is not on PATH, or else downloads one."""
    with tempfile.TemporaryDirectory() as folder:
        scripts = Path(folder, serve.PYTHON.parent.name)
        serve.step("preparing uv", sys.executable, "-m", "venv", folder)
        serve.step("installing uv", str(scripts / "python"), "-m", "pip", "install", "uv")
        find = [scripts / "uv", "python", "find", "--system", "--no-project", version]
        if not _output(*find):
            print(f"booth: installing Python {version} with uv", file=sys.stderr)
            subprocess.call([scripts / "uv", "python", "install", "--no-bin", version])
        return _output(*find)


def _output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()
