"""The other clients: installed by name and built outside the repository, then served."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from race import servers

SOURCES = Path(__file__).parents[1] / "peers"
FOLDER = Path(os.environ.get("PEERS_DIR", "~/.cache/agui-peers")).expanduser()
PAGES = {
    "assistant-ui": "assistant-ui/index.html",
    "copilotkit": "copilotkit/index.html",
    "lean": "lean/index.html",
    "lean-raw": "lean/index.html?raw",
}
FULL_PRODUCTS = ("assistant-ui", "copilotkit")
NO_TELEMETRY = {
    "SCARF_ANALYTICS": "false",
    "DO_NOT_TRACK": "1",
    "COPILOTKIT_TELEMETRY_DISABLED": "true",
}
STEPS = (
    "npm install --ignore-scripts --no-audit --no-fund --loglevel=error",
    "node_modules/.bin/vite build --base=./ --logLevel=error",
)


def builds_of(targets):
    return sorted({PAGES[target].partition("/")[0] for target in targets if target in PAGES})


def versions(targets):
    return {
        build: json.loads((SOURCES / build / "package.json").read_text())["dependencies"]
        for build in builds_of(targets)
    }


def node_version():
    return int(subprocess.check_output(["node", "--version"], text=True)[1:].partition(".")[0])


def install(build):
    """Gives the built files' folder. Does nothing if they were built from these sources."""
    source, folder = SOURCES / build, FOLDER / build
    if (folder / "dist/index.html").exists() and all(
        (copy := folder / file.name).exists() and copy.read_bytes() == file.read_bytes()
        for file in source.iterdir()
    ):
        return folder / "dist"
    if not shutil.which("npm") or node_version() < 26:
        sys.exit("The peers need Node 26 or later, with npm. Or run with --targets booth.")
    print(f"Installing {build} in {folder}", file=sys.stderr)
    shutil.rmtree(folder / "dist", ignore_errors=True)
    shutil.copytree(source, folder, dirs_exist_ok=True)
    env = os.environ | NO_TELEMETRY | {"NODE_ENV": "production"}
    for step in STEPS:
        if subprocess.call(step.split(), cwd=folder, env=env, stdout=sys.stderr):
            sys.exit(f"This failed in {folder}: {step}")
    return folder / "dist"


def serve(targets):
    """The URL of each peer's page."""
    files = {}
    for build in builds_of(targets):
        built = install(build)
        files |= {f"/{build}/{path.relative_to(built)}": path for path in built.rglob("*.*")}
    for path in files.values():
        servers.gzipped(path)  # now, not while being timed
    static = servers.serve(servers.Static, files=files)
    return {target: f"{static.url}/{PAGES[target]}" for target in targets if target in PAGES}
