"""The files that make the site one deployment's own: its settings, its app and its packages."""

import io
import json
import re
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from booth.settings import Settings
from booth.site.cache import cached, digest
from booth.site.tools import BUNDLED_APART, PINS, BuildError, download_wheels, progress


def site_extras(settings: Settings, app: Path | None, packages: Sequence[str]) -> dict[str, bytes]:
    settings = settings.copy()
    files = {}
    if app:
        try:
            files["app.py"] = app.read_bytes()
        except OSError as error:
            raise BuildError(f"Cannot read the app {app}: {error.strerror}.") from None
        settings["app"], settings["appName"] = "app.py", app.name
    if packages:
        key = digest(PINS.read_bytes(), *sorted(packages))
        folder = cached("packages", key, lambda folder: _pack(packages, folder), keep=16)
        files["packages.zip"] = (folder / "packages.zip").read_bytes()
        settings["packages"] = "packages.zip"
    files["settings.json"] = json.dumps(settings, ensure_ascii=False, indent=2).encode()
    return files


def _pack(packages: Sequence[str], folder: Path) -> None:
    names = ", ".join(packages)
    progress(f"downloading {names} for the page")
    pinned = re.findall(r"^(\S+)==", PINS.read_text("utf-8"), re.MULTILINE)
    in_the_page = {name.replace("-", "_") for name in pinned} - {*BUNDLED_APART}
    failure = (
        f"Could not get {names} for the page. Each package, and all that it depends on, must be a"
        " pure-Python wheel that works with the page's own packages. pip said:"
    )
    packed = io.BytesIO()
    with (
        tempfile.TemporaryDirectory() as downloads,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        arguments = [f"--constraint={PINS}", "--", *packages]
        for wheel in download_wheels(Path(downloads), arguments, failure):
            name = wheel.name.partition("-")[0].lower()
            if name in in_the_page:
                continue
            if not wheel.name.endswith("-none-any.whl"):
                raise BuildError(f"{name} has compiled code; the page takes only pure Python.")
            with zipfile.ZipFile(wheel) as files:
                for member in files.infolist():
                    archive.writestr(member, files.read(member), zipfile.ZIP_DEFLATED)
    (folder / "packages.zip").write_bytes(packed.getvalue())
