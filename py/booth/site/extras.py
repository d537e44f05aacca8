"""The files that make the site one deployment's own: its settings, wording, styles and app."""

import io
import json
import os
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from booth.settings import Settings
from booth.site.cache import cached, digest
from booth.site.config import Config
from booth.site.packages import download_wheels
from booth.site.tools import BUNDLED_APART, BuildError, progress


def site_extras(
    settings: Settings, app: Path | None, packages: Sequence[str], refresh: bool = False
) -> dict[str, bytes]:
    """With `refresh`, the packages are looked up again, in case they have newer releases."""
    settings = settings.copy()
    files = {}
    if app:
        files["app.py"] = _read(app, "the app")
        settings["app"], settings["appName"] = "app.py", app.name
    if stylesheet := settings.get("stylesheet"):
        files["custom.css"] = _read(Path(stylesheet), "the stylesheet")
        settings["stylesheet"] = "custom.css"
    if folder := settings.pop("translations", None):
        catalogues = _catalogues(Path(folder))
        files |= {f"wording.{code}.json": text.encode() for code, text in catalogues.items()}
        settings["languages"] = [*catalogues]
    if packages:
        pins = Config.current().packages
        files["packages.zip"] = (_pack if refresh else _pack_once)(packages, pins)
        settings["packages"] = "packages.zip"
    files["settings.json"] = json.dumps(settings, ensure_ascii=False, indent=2).encode()
    return files


def _read(file: Path, what: str) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise BuildError(f"Cannot read {what} {file}: {error.strerror}.") from None


def _catalogues(folder: Path) -> dict[str, str]:
    from booth.site.wording import compile_catalogue, language_of  # Babel is slow to import

    if not (files := sorted(folder.glob("[!.]*.po", case_sensitive=False))):
        raise BuildError(f"There is no .po file in {folder}.")
    return {
        language_of(file.name): compile_catalogue(file.name, _read(file, "the catalogue"))
        for file in files
    }


def _pack_once(packages: Sequence[str], pins: Sequence[str]) -> bytes:
    def make(folder: Path) -> None:
        (folder / "packages.zip").write_bytes(_pack(packages, pins))

    # A wheel on disk may be built again under the same name.
    wheels = [Path(name).read_bytes() for name in packages if os.path.isfile(name)]
    folder = cached("packages", digest(*pins, *sorted(packages), *wheels), make, keep=16)
    return (folder / "packages.zip").read_bytes()


def _pack(packages: Sequence[str], pins: Sequence[str]) -> bytes:
    names = ", ".join(packages)
    progress(f"downloading {names} for the page")
    in_the_page = {pin.partition("==")[0].replace("-", "_") for pin in pins} - {*BUNDLED_APART}
    failure = (
        f"Could not get {names} for the page. Each package, and all that it depends on, must be a"
        " pure-Python wheel that works with the page's own packages. pip said:"
    )
    packed = io.BytesIO()
    with (
        tempfile.TemporaryDirectory() as downloads,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        constraints = Path(downloads, "constraints.txt")
        constraints.write_text("\n".join(pins))
        arguments = [f"--constraint={constraints}", "--", *packages]
        for wheel in download_wheels(Path(downloads), arguments, failure):
            name = wheel.name.partition("-")[0].lower()
            if name in in_the_page:
                continue
            if not wheel.name.endswith("-none-any.whl"):
                raise BuildError(f"{name} has compiled code; the page takes only pure Python.")
            with zipfile.ZipFile(wheel) as files:
                for member in files.infolist():
                    archive.writestr(member, files.read(member), zipfile.ZIP_DEFLATED)
    return packed.getvalue()
