"""Serving the site's files, from a small folder that stands for a build."""

import gzip
from unittest.mock import ANY

import pytest

from booth.server import create_app, page
from booth.server.errors import SetupError
from booth.site import BuildError
from server.rig import Visitor
from support.servers import serve_asgi


@pytest.fixture
def site(tmp_path, monkeypatch):
    folder = tmp_path / "site"
    (folder / "assets").mkdir(parents=True)
    (folder / "index.html").write_text("first")
    (folder / "assets/core.1a.wasm").write_bytes(b"plain")
    (folder / "assets/core.1a.wasm.gz").write_bytes(gzip.compress(b"packed"))
    monkeypatch.setattr(page, "ensure_site", lambda: folder)
    return folder


@pytest.fixture
def visitor(site, tmp_path):
    (tmp_path / "settings.json").write_text('\ufeff{"title": "One"}\r\n')
    (tmp_path / "app.py").write_text("one = 1")
    files = {"settings": tmp_path / "settings.json", "app": tmp_path / "app.py"}
    app = create_app("http://127.0.0.1:1/", identify=None, **files)
    with serve_asgi(app) as url, Visitor(url) as visitor:
        yield visitor


def test_assets_are_immutable_and_come_in_an_accepted_encoding(visitor):
    for accepted, body in [("zstd, gzip", b"packed"), ("br", b"plain"), ("gzip;q=0", b"plain")]:
        asset = visitor.get("assets/core.1a.wasm", headers={"Accept-Encoding": accepted})
        assert (asset.content, asset.headers["content-type"]) == (body, "application/wasm")
        assert "immutable" in asset.headers["cache-control"]
        assert "set-cookie" not in asset.headers
    for path in ("assets/missing.js", "assets/%2e%2e", "assets", "%00", "x" * 999):
        assert visitor.get(path).status_code == 404


def test_an_asset_in_a_folder_is_unpacked_if_it_has_only_a_compressed_copy(visitor, site):
    (site / "assets/lib.2b").mkdir()
    (site / "assets/lib.2b/core.js.gz").write_bytes(gzip.compress(b"code"))
    asset = visitor.get("assets/lib.2b/core.js", headers={"Accept-Encoding": "identity"})
    assert (asset.content, asset.headers.get("content-encoding")) == (b"code", None)


def test_the_page_is_revalidated_so_an_edit_shows(visitor, site):
    first = visitor.get("")
    assert "no-cache" in first.headers["cache-control"] and first.cookies["booth_visitor"]
    held = {"If-None-Match": first.headers["etag"]}
    assert visitor.get("", headers=held).status_code == 304
    (site / "index.html").write_text("second")
    assert visitor.get("", headers=held).text == "second"


def test_a_failed_build_shows_as_plain_text(visitor, monkeypatch):
    def fail():
        raise BuildError("<b>line 3</b>")

    monkeypatch.setattr(page, "ensure_site", fail)
    answer = visitor.get("")
    assert answer.status_code == 500 and "<b>line 3</b>" in answer.text
    assert answer.headers["content-type"].startswith("text/plain")


def test_the_owners_files_are_read_anew_and_override_by_key(visitor, tmp_path):
    agents = [{"url": "api/agent", "id": ANY, "gateway": True}]
    assert visitor.get("settings.json").json() == {
        "agents": agents,
        "title": "One",
        "app": "app.py",
        "appName": "app.py",
    }
    (tmp_path / "app.py").write_text("two = 2")
    (tmp_path / "settings.json").write_text('{"agents": [{"url": "elsewhere"}]}')
    assert visitor.get("app.py").text == "two = 2"
    assert visitor.get("settings.json").json()["agents"] == [{"url": "elsewhere"}]
    (tmp_path / "settings.json").write_text('{"titel": "x"}')
    assert "titel" in visitor.get("settings.json").text


def test_a_typo_in_settings_given_as_a_dict_is_named_at_start():
    with pytest.raises(SetupError, match="settings: titel"):
        create_app("http://127.0.0.1:1/", identify=None, settings={"titel": "x"})
