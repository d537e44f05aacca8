"""The scripts that prepare a machine and judge a run of the tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import programs

ROOT = Path(__file__).parents[2]
VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
# tests/run's set-up, with a real environment but without pip's slow work.
SET_UP = f"""
import subprocess, pythons, serve

def step(doing, *command):
    print(doing.split()[0])
    if "venv" in command:
        subprocess.run([*command, "--without-pip"], check=True)
        (serve.VENV / "lib/python{VERSION}/site-packages/pip").mkdir()

serve.step = step
pythons.set_up_for_development()
"""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def clone(tmp_path):
    for name in ("serve.py", "pyproject.toml", "tests/support/pythons.py"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".python-version").write_text(VERSION)
    return tmp_path


def set_up(clone):
    done = subprocess.run([sys.executable, "-c", SET_UP], cwd=clone, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_venv_from_another_python_is_made_again(clone):
    venv = clone / ".venv"
    script(venv / "bin/python", "echo Python 3.99.0")
    (venv / "lib/python3.99/site-packages/pip").mkdir(parents=True)
    assert set_up(clone) == ["making", "installing"]
    assert not (venv / "lib/python3.99").exists()
    assert set_up(clone) == []

    # As after an upgrade of the system's Python, to which the environment only links.
    (venv / f"lib/python{VERSION}").rename(venv / "lib/python3.13")
    assert set_up(clone) == ["making", "installing"]


def test_a_skip_fails_ci_unless_it_is_for_an_absent_folder(tmp_path):
    def check(test):
        (tmp_path / "test_it.py").write_text(f"import pytest\n{test}")
        bare = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        subprocess.run([sys.executable, "-m", "pytest", "--junitxml=xml"], cwd=tmp_path, env=bare)
        command = sys.executable, ROOT / "tests/check_skips.py", "xml", "./shared"
        return subprocess.run(command, cwd=tmp_path).returncode

    needs_the_folder = "def test_it(): pytest.skip('./shared/cases is not here')"
    assert check(needs_the_folder) == 0
    assert check("pytest.importorskip('a_missing_module')") == 1
    (tmp_path / "shared").mkdir()
    assert check(needs_the_folder) == 1


def test_a_system_package_is_announced_then_installed_once(tmp_path, monkeypatch):
    log, tool = tmp_path / "log", tmp_path / "bin/some-tool"
    script(tmp_path / "bin/sudo", 'shift; exec "$@"')
    script(
        tmp_path / "bin/apt-get",
        f'echo "$2" >> {log}; [ "$2" = update ] || {{ touch {tool}; chmod +x {tool}; }}',
    )
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("BOOTH_CACHE", str(tmp_path))
    monkeypatch.setenv("SOME_TOOL", "")
    monkeypatch.setattr(programs, "_update_package_lists", lambda *apt: None)
    with log.open("a") as terminal:
        monkeypatch.setattr(programs, "terminal", terminal)
        sources = programs.on_path("some-tool"), programs.from_debian("some-tool", "its-package")
        assert programs.find("SOME_TOOL", *sources) == str(tool) == os.environ["SOME_TOOL"]
        assert sources[1]() == str(tool)
    announcement, call = log.read_text().strip().splitlines()
    assert announcement.endswith("apt-get: its-package")
    assert call == "install"


def test_a_missing_program_names_its_variable():
    with pytest.raises(RuntimeError, match="Set SOME_TOOL"):
        programs.find("SOME_TOOL", programs.on_path("a-program-that-nobody-has"))
