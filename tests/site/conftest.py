import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from booth.site.build import build_site

ROOT = Path(__file__).parents[2]
LAZY = ["booth.lazy_probe", "booth.markdown.highlight", "booth.markdown.math"]
LAZY_MODULE = """
import sqlite3
from booth.browser.main import REGISTERED
REGISTERED.append(sqlite3.connect(":memory:").execute("select 1 + 1").fetchone()[0])
TEXT = "a lazy constant"
"""
LAZY_FONT = """@font-face {
  font-family: Probe;
  src: url("npm:@fontsource/stix-two-math/files/stix-two-math-latin-400-normal.woff2");
}"""


def copy_checkout(folder):
    """The project, with `probe.py` for the page's entry, a lazy package and a lazy font."""
    shutil.copytree(ROOT / "py", folder / "py", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("index.html", "pyscript.toml"):
        shutil.copy(ROOT / name, folder)
    shutil.copy(Path(__file__).with_name("probe.py"), folder / "py/booth/browser/main.py")
    (lazy := folder / "py/booth/lazy_probe").mkdir()
    (lazy / "__init__.py").touch()
    (lazy / "later.py").write_text(LAZY_MODULE)
    config = folder / "pyscript.toml"
    config.write_text(re.sub(r"modules = \[[^]]*]", f"modules = {LAZY}", config.read_text()))
    with (folder / "py/booth/site/static/base.css").open("a") as styles:
        styles.write(LAZY_FONT)
    return folder


@pytest.fixture
def checkout(tmp_path):
    return copy_checkout(tmp_path / "checkout")


@pytest.fixture(scope="session")
def probe_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probe")
    return shutil.copytree(build_site(copy_checkout(folder / "checkout")), folder / "site")


class FileHost(ThreadingHTTPServer):
    """`python -m http.server`, with the site under a sub-path, and faults on request."""

    def __init__(self, site):
        super().__init__(("127.0.0.1", 0), partial(Files, directory=site))
        self.url = f"http://127.0.0.1:{self.server_port}/some/where/"
        self.requests = []
        self.replaced = {}  # the start of a path to its bytes, or to None for a 404
        self.snapshot_may_go = threading.Event()
        self.snapshot_may_go.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.snapshot_may_go.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A page that reloads hangs up on its downloads."""


class Files(SimpleHTTPRequestHandler):
    def do_GET(self):
        host = self.server
        if not self.path.startswith("/some/where/"):
            return self.send_error(404)
        name = self.path.removeprefix("/some/where/")
        host.requests.append(name)
        if name.startswith("assets/memory."):
            host.snapshot_may_go.wait()
        for start, content in host.replaced.items():
            if name.startswith(start):
                self.send_response(404 if content is None else 200)
                self.end_headers()
                return self.wfile.write(content or b"")
        self.path = f"/{name}"
        return super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def serve_folder():
    hosts = []
    yield lambda folder: hosts.append(FileHost(folder)) or hosts[-1]
    for host in hosts:
        host.stop()


@pytest.fixture
def host(serve_folder, probe_site):
    return serve_folder(probe_site)


@pytest.fixture
def tab(browser):
    with browser.new_context(locale="en-US") as context:
        yield context.new_page()
