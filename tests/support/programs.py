"""The outside programs that tests need. Each is found, or installed, when a test first asks for it.

To add one, write a function like those at the end, and call it from a fixture.
"""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import FileLock

from booth.site.cache import cache_root, cached, digest
from booth.site.tools import deno

AXE = "axe-core@4.14.2"
OPENID_PROVIDER = "oidc-provider@9.13.3"
MCP_APPS = (
    "@ag-ui/client@1.0.5",
    "@ag-ui/mcp-apps-middleware@0.1.3",
    "@modelcontextprotocol/server-basic-vanillajs@2.0.3",
    "@modelcontextprotocol/server-budget-allocator@2.0.3",
)
# pytest hides what a test prints. tests/conftest.py puts the real terminal here.
terminal = sys.stderr


def find(variable, *sources):
    """The path in this environment variable, or else from the first source that has one.

    The variable is then set, for the processes that a test starts.
    """
    for source in (lambda: os.environ.get(variable), *sources):
        if path := source():
            os.environ[variable] = str(path)
            return str(path)
    raise RuntimeError(f"A test needs a program that is missing. Set {variable} to its path.")


def on_path(*names):
    return lambda: next(filter(None, map(shutil.which, names)), None)


def from_debian(program, *packages):
    """Installs these packages (by default, the one named as the program) with apt-get."""

    def install():
        if not shutil.which("apt-get"):
            return None
        names = packages or (program,)
        sudo = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
        apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        with _one_at_a_time("apt"):
            if not shutil.which(program):
                how = "sudo apt-get" if sudo else "apt-get"
                _say(f"installing system packages with {how}: {' '.join(names)}")
                _update_package_lists(*apt)
                _run(*apt, "install", "--no-install-recommends", *names)
        return shutil.which(program)

    return install


def from_conda_forge(program, package=None, root=None):
    """Installs the package into a folder of its own, in Booth's cache."""

    def install():
        name = package or program
        prefix = (root or cache_root()) / name
        conda = on_path("micromamba", "conda")()
        with _one_at_a_time("conda"):
            if conda and not (prefix / "bin" / program).exists():
                _say(f"installing {name} from conda-forge in {prefix}")
                channel = ["--override-channels", "--channel=conda-forge"]
                _run(conda, "create", "--yes", "--quiet", f"--prefix={prefix}", *channel, name)
        return shutil.which(program, path=prefix / "bin")

    return install


def from_playwright(browser):
    def install():
        # In another process, since this one may be running Playwright already.
        ask = f"""if True:
            from playwright.sync_api import sync_playwright
            with sync_playwright() as playwright: print(playwright.{browser}.executable_path)"""
        program = Path(subprocess.check_output([sys.executable, "-c", ask], text=True).strip())
        with _one_at_a_time("playwright"):
            if not program.exists():
                _say(f"downloading Playwright's {browser}")
                _run(sys.executable, "-m", "playwright", "install", browser)
        return program if program.exists() else None

    return install


def from_npm(package, file):
    return lambda: node_modules(package) / package.rpartition("@")[0] / file


def node_modules(*packages):
    def download(folder):
        names = ", ".join(packages)
        _say(f"downloading {names}")
        (folder / "deno.json").write_text('{"nodeModulesDir": "auto"}')
        wanted = [f"npm:{package}" for package in packages]
        deno(folder, ["install", *wanted], f"Could not download {names}.")

    return cached("tools", digest(*packages), download) / "node_modules"


@contextmanager
def _one_at_a_time(installer):
    """pytest's workers are processes, and two may want the same installer at once."""
    cache_root().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_root() / f"{installer}.lock"):
        yield


@cache
def _update_package_lists(*apt):
    _run(*apt, "update")


def _say(message):
    print(f"\nbooth: {message}", file=terminal, flush=True)


def _run(*command):
    """A failure is shown, and then the next source is tried."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        _say(f"that failed:\n{done.stderr.strip()}")


def chromium():
    # The headless shell opens a page at about half the cost of the whole browser.
    return find(
        "BOOTH_CHROMIUM",
        on_path("chromium-headless-shell", "chromium", "google-chrome"),
        from_debian("chromium-headless-shell"),
        from_playwright("chromium"),
    )


def firefox():
    return find(
        "BOOTH_FIREFOX",
        on_path("firefox-esr", "firefox"),
        from_debian("firefox-esr"),
        from_playwright("firefox"),
    )


def webkit_driver():
    return find(
        "BOOTH_WEBKIT_DRIVER",
        on_path("WebKitWebDriver"),
        from_debian("WebKitWebDriver", "webkit2gtk-driver"),
    )


def xvfb():
    return find("BOOTH_XVFB", on_path("Xvfb"), from_debian("Xvfb", "xvfb"))


def redis_server():
    # conda-forge first: Debian's package also starts a service.
    return find(
        "BOOTH_REDIS_SERVER",
        on_path("valkey-server", "redis-server"),
        from_conda_forge("valkey-server"),
        from_debian("redis-server"),
    )


def nginx():
    # conda-forge first: Debian's package also starts a service.
    return find("BOOTH_NGINX", on_path("nginx"), from_conda_forge("nginx"), from_debian("nginx"))


def openid_provider():
    return find("BOOTH_OPENID_PROVIDER", from_npm(OPENID_PROVIDER, "lib/index.js"))


def postgres():
    # It refuses to run as root, and no other user can enter root's home.
    is_open = all(each.stat().st_mode & 1 for each in cache_root().parents if each.exists())
    root = Path("/opt/booth") if os.geteuid() == 0 and not is_open else None
    return find(
        "BOOTH_POSTGRES", on_path("postgres"), from_conda_forge("postgres", "postgresql", root)
    )


def axe():
    return find("AXE_SCRIPT", from_npm(AXE, "axe.min.js"))


def node():
    return find("BOOTH_NODE", on_path("node"), from_conda_forge("node", "nodejs"))


def mcp_apps():
    """A `node_modules` with two example servers of MCP Apps, and AG-UI's middleware for them."""
    return Path(find("BOOTH_MCP_APPS", lambda: node_modules(*MCP_APPS)))
