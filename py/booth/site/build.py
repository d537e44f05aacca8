"""Turns a checkout's `index.html`, `pyscript.toml` and `py/` into the site."""

import html
import json
import re
from collections.abc import Mapping
from pathlib import Path

from booth.site.assets import Assets, compress
from booth.site.cache import cached, digest
from booth.site.config import Config
from booth.site.edits import edit_npm_files, replace_once
from booth.site.notices import gather_notices
from booth.site.packages import ensure_npm, npm_files
from booth.site.python import build_python
from booth.site.runtime import EXTENSIONS, PYSCRIPT_FILES, ensure_runtime, pyscript_files
from booth.site.tools import BuildError, progress
from booth.site.wording import compile_catalogue, language_of

STATIC, NPM = "py/booth/site/static/", "py/booth/site/npm/"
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
IMPORT = re.compile(r'(?<=from "\./)[^"]+')
NPM_URL = re.compile(r'(?<=url\(")npm:(?P<package>(?:@[^/]+/)?[^/]+/)(?P<path>[^"]+)')


def build_site(checkout: Path) -> Path:
    # Read once: a file that is saved during the build must not end up under the older key.
    inputs = _read_inputs(checkout)
    return cached("site", digest(*inputs, *inputs.values()), lambda site: _build(inputs, site))


def _read_inputs(checkout: Path) -> dict[str, bytes]:
    package = checkout / "py/booth"
    files = [checkout / "index.html", checkout / "pyscript.toml"]
    files += [file for file in package.rglob("*.py") if _is_for_the_page(file.relative_to(package))]
    for folder in ("site", "site/locales", "site/npm", "site/static", "site/steps"):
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

    config = Config.parse(text("pyscript.toml"))
    npm = ensure_npm({name: inputs[NPM + name] for name in ("deno.json", "deno.lock")})
    runtime = ensure_runtime(npm, config.packages)
    sources = {
        path: content
        for path, content in inputs.items()
        if path.endswith(".py") and not path.startswith("py/booth/site/")
    }
    python = build_python(runtime, sources, config.lazy_modules)

    progress("packing the site")
    assets = Assets(site)
    for name, content in python.items():
        assets.add(name, content)
    for name in ("emscripten.js", "pyodide.js", *(f"{module}.wasm" for module in EXTENSIONS)):
        assets.add(name, (runtime / name).read_bytes())
    assets.add_folder("pyscript", pyscript_files(npm))
    for package, patterns in config.npm_files.items():
        assets.add_folder(package, edit_npm_files(package, npm_files(npm / package, patterns)))

    for name in ("downloads.js", "entry.py", "icon.svg", "loader.js", "machine.js", "pictures.js"):
        assets.add(name, text(STATIC + name))
    assets.add("sandbox.html", text(f"{STATIC}sandbox.html"))
    assets.add("interpreter.js", _link_imports(text(f"{STATIC}interpreter.js"), assets))
    assets.add("pyscript.toml", config.for_the_page(assets.urls["interpreter.js"]))
    linked = STYLESHEET.findall(text("index.html"))
    assets.add("booth.css", _link_npm_files("\n".join(map(text, linked)), assets))
    for path in inputs:
        if path.endswith(".css") and path not in linked:  # for `bundles.load_styles`
            assets.add(path.removeprefix(STATIC), _link_npm_files(text(path), assets))

    for path, content in inputs.items():
        if path.endswith(".po"):
            name = Path(path).name
            assets.add(f"wording.{language_of(name)}.json", compile_catalogue(name, content))

    for name, document in {
        "index.html": _rewrite_page(text("index.html"), assets.urls),
        "embed.js": text(f"{STATIC}embed.js"),
        "sw.js": text(f"{STATIC}sw.js"),
        "licenses.txt": gather_notices(npm, config.npm_files, runtime / "packages"),
    }.items():
        (site / name).write_bytes(document.encode())
        compress(document.encode(), site / name)


def _link_imports(script: str, assets: Assets) -> str:
    return IMPORT.sub(lambda found: assets.urls[found[0]].removeprefix("assets/"), script)


def _link_npm_files(styles: str, assets: Assets) -> str:
    def link(found: re.Match[str]) -> str:
        folder, path = assets.urls.get(found["package"]), found["path"]
        if not (folder and (assets.site / folder / path).is_file()):
            raise BuildError(f"A style sheet uses {found[0]}, which pyscript.toml does not list.")
        return folder.removeprefix("assets/") + path

    return NPM_URL.sub(link, styles)


def _rewrite_page(page: str, urls: Mapping[str, str]) -> str:
    policy = "; ".join(f"{directive} {sources}" for directive, sources in POLICY.items())
    charset = '<meta charset="utf-8">'
    meta = f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    page = replace_once(STYLESHEET.sub("", page), charset, f"{charset}\n{meta}")
    page = replace_once(page, f"{STATIC}icon.svg", urls["icon.svg"])
    manifest = html.escape(json.dumps(urls, separators=(",", ":")), quote=False)
    data = f"data-files='{manifest}' data-pyscript='{' '.join(PYSCRIPT_FILES)}'"
    head = [
        f'<link rel="stylesheet" href="{urls["booth.css"]}">',
        f'<script defer src="{urls["loader.js"]}" {data}></script>',
        f'<link rel="preload" as="fetch" crossorigin href="{urls["head.bin"]}">',
        '<link rel="license" href="licenses.txt">',
    ]
    return replace_once(page, f'<script defer src="{STATIC}loader.js"></script>', "\n".join(head))
