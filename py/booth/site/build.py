"""Turns a checkout's `index.html`, `pyscript.toml` and `py/` into the site."""

import html
import json
import re
from collections.abc import Mapping
from pathlib import Path

from booth.site.assets import Assets, compress
from booth.site.cache import cached, digest
from booth.site.python import build_python
from booth.site.runtime import (
    EXTENSIONS,
    PYSCRIPT_TOML_PARSER,
    SCRIPTS,
    ensure_runtime,
    replace_once,
)
from booth.site.tools import BuildError, progress

STATIC = "py/booth/site/static/"
NOT_FOR_THE_PAGE = {"__main__", "cli", "demo", "server", "site", "testing"}
POLICY = {
    "default-src": "'self'",
    # blob: is for the one large script, which a plain file host can only send as a .gz file.
    "script-src": "'self' blob: 'wasm-unsafe-eval'",
    "worker-src": "'self'",
    "style-src": "'self'",
    "style-src-attr": "'unsafe-inline'",
    "connect-src": "http: https: data: blob:",
    "img-src": "'self' data: blob: http: https:",
    "media-src": "data: blob: http: https:",
    "base-uri": "'none'",
    "object-src": "'none'",
    "form-action": "'none'",
}
STYLESHEET = re.compile(rf'<link rel="stylesheet" href="({STATIC}[^"]+)">\s*')


def build_site(checkout: Path) -> Path:
    # Read once: a file that is saved during the build must not end up under the older key.
    inputs = _read_inputs(checkout)
    return cached("site", digest(*inputs, *inputs.values()), lambda site: _build(inputs, site))


def _read_inputs(checkout: Path) -> dict[str, bytes]:
    package = checkout / "py/booth"
    files = [checkout / "index.html", checkout / "pyscript.toml"]
    files += [file for file in package.rglob("*.py") if _is_for_the_page(file.relative_to(package))]
    for folder in ("site", "site/static", "site/steps"):
        files += filter(Path.is_file, (package / folder).glob("[!.]*"))
    return {file.relative_to(checkout).as_posix(): file.read_bytes() for file in sorted(files)}


def _is_for_the_page(module: Path) -> bool:
    # Editors keep files such as ".#main.py" beside the real ones.
    return module.stem.isidentifier() and Path(module.parts[0]).stem not in NOT_FOR_THE_PAGE


def _build(inputs: Mapping[str, bytes], site: Path) -> None:
    def text(path: str) -> str:
        if path not in inputs:
            raise BuildError(f"The page needs {path}, which does not exist.")
        return inputs[path].decode("utf-8-sig")

    runtime = ensure_runtime()
    sources = {
        path: content
        for path, content in inputs.items()
        if path.endswith(".py") and not path.startswith("py/booth/site/")
    }
    python = build_python(runtime, sources)

    progress("packing the site")
    assets = Assets(site)
    for name, content in python.items():
        assets.add(name, content)
    for module in EXTENSIONS:
        assets.add(f"{module}.wasm", (runtime / f"{module}.wasm").read_bytes())

    def add_script(name: str, script: str, imports: Mapping[str, str]) -> None:
        for written, target in imports.items():
            script = script.replace(f'"./{written}"', f'"./{Path(assets.urls[target]).name}"')
        assets.add(name, script)

    vendored = {name: (runtime / name).read_text("utf-8") for name in SCRIPTS}
    for name in ("emscripten.js", "pyodide.js", "toml.js"):
        assets.add(name, vendored[name])
    add_script("pyscript.js", vendored["pyscript.js"], {PYSCRIPT_TOML_PARSER: "toml.js"})
    for name in ("downloads.js", "entry.py", "icon.svg", "loader.js", "machine.js"):
        assets.add(name, text(STATIC + name))
    imports = {name: name for name in ("machine.js", "pyodide.js")}
    add_script("interpreter.js", text(f"{STATIC}interpreter.js"), imports)
    interpreter = f"{STATIC}interpreter.js", assets.urls["interpreter.js"]
    assets.add("pyscript.toml", replace_once(text("pyscript.toml"), *interpreter))
    assets.add("booth.css", "\n".join(map(text, STYLESHEET.findall(text("index.html")))))

    page = _rewrite_page(text("index.html"), assets.urls)
    for name, content in {
        "index.html": page.encode(),
        "sw.js": inputs[f"{STATIC}sw.js"],
    }.items():
        (site / name).write_bytes(content)
        compress(content, site / name)


def _rewrite_page(page: str, urls: Mapping[str, str]) -> str:
    policy = "; ".join(f"{directive} {sources}" for directive, sources in POLICY.items())
    charset = '<meta charset="utf-8">'
    meta = f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    page = replace_once(STYLESHEET.sub("", page), charset, f"{charset}\n{meta}")
    page = replace_once(page, f"{STATIC}icon.svg", urls["icon.svg"])
    manifest = html.escape(json.dumps(urls, separators=(",", ":")), quote=False)
    head = [
        f'<link rel="stylesheet" href="{urls["booth.css"]}">',
        f"<script defer src=\"{urls['loader.js']}\" data-files='{manifest}'></script>",
        f'<link rel="preload" as="fetch" crossorigin href="{urls["head.bin"]}">',
    ]
    return replace_once(page, f'<script defer src="{STATIC}loader.js"></script>', "\n".join(head))
