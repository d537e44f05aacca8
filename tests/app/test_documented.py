"""The code in the manual."""

import asyncio
import sys
from types import SimpleNamespace

import pytest

from booth.app import Chat, ToolError
from booth.app.source import MODULE, run_app
from booth.chat.items import Entry, Signal
from booth.settings import Settings, parse_settings
from support.listings import DOCS, listings


@pytest.fixture
def app():
    return run_app("\n\n".join(listings("extending.md", "python")).encode(), "my_app.py")


def test_the_shopping_list_does_what_the_manual_says(app, monkeypatch):
    chat = Chat()
    asyncio.run(app.call_tool("add_item", {"name": "rice", "unit": "kg"}, chat))
    with pytest.raises(ToolError, match="already"):
        asyncio.run(app.call_tool("add_item", {"name": "rice"}, chat))
    assert [each.call(chat) for each in app.contexts.values()] == [1]
    asyncio.run(app.actions["remove_item"].run({"name": "rice"}, {}, chat))
    assert chat.state == {"items": {}}
    chat = Chat({"items": {"tea": "kg"}})
    asyncio.run(app.call_tool("clear_list", {}, chat))
    assert chat.state == {"items": {}}

    upload = Entry("u", "activity", {"content": {"done": 1, "total": 4}})
    assert 'value="1" max="4"' in app.activity_cards["upload"].draw(upload, chat)
    form = app.event_cards["ask_budget"].draw(Signal("s", "", "ask_budget", "Budget?"), chat)
    assert 'data-function="set_budget"' in form and 'step="any"' in form  # or 12.5 is refused
    storage = SimpleNamespace(getItem={"token": "t"}.get)
    monkeypatch.setitem(sys.modules, "js", SimpleNamespace(localStorage=storage))
    assert asyncio.run(app.header_sources[0].finish(chat)) == {"Authorization": "Bearer t"}


def test_the_unit_test_in_the_manual_passes(app, monkeypatch):
    monkeypatch.setitem(sys.modules, "my_app", sys.modules[MODULE])
    names = {}
    exec(listings("testing.md", "python")[1], names)
    names["test_the_shopping_list"]()


def test_the_settings_in_the_manual_are_valid_and_each_key_is_described():
    assert parse_settings(listings("extending.md", "json")[0])["imageHosts"]
    manual = (DOCS / "extending.md").read_text("utf-8")
    assert [key for key in Settings.__annotations__ if f"`{key}`" not in manual] == []


def test_the_mounting_lines_are_those_of_the_tested_example():
    example = (DOCS / "examples/mounted/shop.py").read_text("utf-8").splitlines()
    (listing,) = listings("deploying.md", "python")
    assert set(listing.splitlines()) <= set(example)
