import gzip
import json
import marshal
import subprocess
import sys
import time
import zipfile
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest

from booth.site import BuildError, export
from booth.site.build import build_site
from booth.site.cache import cached
from booth.site.config import Config
from booth.site.edits import edit_pyscript
from booth.site.extras import site_extras


def append(file, text):
    file.write_text(file.read_text("utf-8") + text, "utf-8")


def asset(site, name):
    stem, extension = name.split(".")
    (file,) = site.glob(f"assets/{stem}.??????????.{extension}")
    return file


@pytest.mark.slow
def test_only_an_edit_to_the_page_makes_a_new_build(checkout):
    first = build_site(checkout)
    append(checkout / "py/booth/server/__init__.py", "# not for the page\n")
    (checkout / "py/booth/markup.py").touch()
    assert build_site(checkout) == first

    append(checkout / "py/booth/browser/main.py", "EDIT = 'a new constant'\n")
    second = build_site(checkout)
    assert b"a new constant" in asset(second, "memory.bin").read_bytes()
    assert b"a new constant" not in asset(first, "memory.bin").read_bytes()
    assert asset(second, "python.wasm").name == asset(first, "python.wasm").name


def test_a_failed_import_gives_its_traceback(checkout):
    (checkout / "py/booth/browser/main.py").write_text("\nimport booth.server\n")
    with pytest.raises(BuildError, match=r"(?s)browser/main.py\", line 2.*named 'booth.server'"):
        build_site(checkout)


def test_the_compressed_copies_equal_their_files(probe_site):
    for file in (probe_site / "index.html", asset(probe_site, "memory.bin")):
        content = file.read_bytes()
        assert gzip.decompress(file.with_name(f"{file.name}.gz").read_bytes()) == content
        assert zstd.decompress(file.with_name(f"{file.name}.zst").read_bytes()) == content


def test_the_library_repeats_nothing_of_the_snapshot(probe_site):
    modules = marshal.loads(asset(probe_site, "library.bin").read_bytes())["code"]
    assert "statistics" in modules
    assert "asyncio" not in modules


def test_the_notices_cover_all_that_the_site_carries(probe_site):
    notices = (probe_site / "licenses.txt").read_text("utf-8")
    titles = {part.split()[0].lower().replace("_", "-") for part in notices.split("=" * 80)}
    config = Config.current()
    assert titles >= {pin.partition("==")[0] for pin in config.packages} | {*config.npm_files}
    assert titles >= {"pyodide", "cpython,", "@pyscript/core", "polyscript", "pyo3"}
    assert not titles & {"ws", "spdx-license-list"}
    for text in ("Mozilla Public License Version 2.0", "SIL OPEN FONT LICENSE", "Samuel Colvin"):
        assert text in notices


def test_an_edit_that_no_longer_fits_stops_the_build():
    with pytest.raises(BuildError, match="found it 0 times"):
        edit_pyscript("the next release")


def test_a_package_of_the_page_must_be_pinned():
    with pytest.raises(BuildError, match="must pin mdurl"):
        Config.parse('packages = ["mdurl"]')


def test_callers_at_the_same_time_share_one_whole_build(tmp_path, monkeypatch):
    monkeypatch.setenv("BOOTH_CACHE", str(tmp_path))
    made = []

    def make(folder):
        made.append(folder)
        time.sleep(0.05)  # a build takes a while
        (folder / "file").write_text("whole")

    with ThreadPoolExecutor(8) as pool:
        texts = pool.map(lambda _: (cached("kind", "key", make) / "file").read_text(), range(8))
    assert (list(texts), len(made)) == (["whole"] * 8, 1)


def test_old_builds_go_unless_a_live_process_has_one(tmp_path, monkeypatch):
    monkeypatch.setenv("BOOTH_CACHE", str(tmp_path))
    holder = "from booth.site.cache import cached; print(cached('kind', 'held', id)); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

    def after_building(keys):
        for key in keys:
            cached("kind", key, id, keep=1)
        return {path.name for path in (tmp_path / "kind").iterdir() if path.is_dir()}

    with subprocess.Popen([sys.executable, "-u", "-c", holder], **pipes) as server:
        server.stdout.readline()
        assert after_building("abc") == {"held", "b", "c"}
        server.kill()
    assert after_building("d") == {"c", "d"}


@pytest.fixture
def export_to(tmp_path, monkeypatch):
    site = tmp_path / "site"
    (site / "assets").mkdir(parents=True)
    (site / "index.html").write_text("page")
    (site / "assets/a.1.js").write_text("one")
    monkeypatch.setattr(export, "ensure_site", lambda: site)
    return tmp_path / "out"


def test_a_second_export_replaces_its_own_files_and_no_others(export_to):
    export.export_site(export_to, {"settings.json": b"1", "app.py": b"app"})
    (export_to / "assets/logo.png").write_text("mine")
    site = export.ensure_site()
    (site / "assets/a.1.js").rename(site / "assets/a.2.js")
    export.export_site(export_to, {"settings.json": b"2"})
    names = {file.name for file in export_to.rglob("[!.]*.*")}
    assert names == {"index.html", "settings.json", "a.2.js", "logo.png"}
    assert (export_to / "settings.json").read_text() == "2"


@pytest.mark.parametrize("name", ["index.html", "settings.json"])
def test_an_export_never_overwrites_what_a_person_wrote(export_to, name):
    export.export_site(export_to, {"settings.json": b"1"})
    (export_to / name).write_text("mine")
    with pytest.raises(BuildError, match=name):
        export.export_site(export_to, {"settings.json": b"2"})
    assert (export_to / name).read_text() == "mine"


@pytest.mark.parametrize("mistake", [b"def broken(:", b"return 1", b"lazy import json"])
def test_an_app_with_a_syntax_error_is_not_exported(export_to, mistake):
    with pytest.raises(BuildError, match="syntax error on line 2"):
        export.export_site(export_to, {"app.py": b"x = 1\n" + mistake})
    assert not export_to.exists()


def test_an_export_unpacks_what_a_wheel_carries_only_compressed(export_to):
    (export.ensure_site() / "assets/b.js.gz").write_bytes(gzip.compress(b"two"))
    export.export_site(export_to, {})
    assert (export_to / "assets/b.js").read_text() == "two"


def test_a_package_that_has_changed_is_packed_again(tmp_path, monkeypatch):
    def publish(version, code):
        wheel = tmp_path / f"mine-{version}-py3-none-any.whl"
        with zipfile.ZipFile(wheel, "w") as files:
            files.writestr("mine.py", code)
            info = f"mine-{version}.dist-info"
            metadata = f"Metadata-Version: 2.1\nName: mine\nVersion: {version}"
            files.writestr(f"{info}/METADATA", metadata)
            files.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0")
        return str(wheel)

    def packed(package, **options):
        archive = site_extras({}, None, [package], **options)["packages.zip"]
        return zipfile.ZipFile(BytesIO(archive)).read("mine.py").decode()

    monkeypatch.setenv("BOOTH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    assert packed(publish(1, "first")) == "first"
    assert packed(publish(1, "rebuilt")) == packed("mine") == "rebuilt"
    publish(2, "released")
    assert packed("mine", refresh=True) == "released"


def test_the_settings_name_the_app(tmp_path):
    (tmp_path / "mine.py").write_text("x = 1")
    extras = site_extras({"title": "展台"}, tmp_path / "mine.py", [])
    named = {"title": "展台", "app": "app.py", "appName": "mine.py"}
    assert json.loads(extras.pop("settings.json")) == named
    assert extras == {"app.py": b"x = 1"}


def test_a_package_with_compiled_code_is_refused():
    with pytest.raises(BuildError, match=r"(?s)psycopg2-binary.*pure.Python"):
        site_extras({}, None, ["psycopg2-binary"])
