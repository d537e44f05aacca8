import asyncio
import json
from datetime import date
from functools import partial
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from booth.app import App, Chat, ToolCall, ToolError, h
from booth.app.registry import checked_headers
from booth.app.source import explain, run_app
from booth.app.values import copied, with_changes
from booth.chat.items import Call, Signal
from booth.chat.text import Text


class Place(BaseModel):
    city: str


@pytest.fixture
def app():
    return App()


def call(app, name, **arguments):
    return asyncio.run(app.call_tool(name, arguments))


def test_the_schema_comes_from_annotations_and_the_docstring(app):
    @app.tool(name="book-trip")
    def book(
        to: Place,
        chat: Chat,
        nights: Annotated[int, Field(gt=0, description="How long")] = 1,
        *,
        json: Literal["a", "b"] = Field("a"),
    ):
        """Book a trip.

        Args:
            to (Place): Where to go,
                by name: a city.
            json: A name that models reserve.

        Returns:
            Nothing.
        """

    spec = app.tools["book-trip"].spec
    assert spec["description"] == "Book a trip.\n\nReturns:\n    Nothing."
    schema = spec["parameters"]
    assert (schema["required"], [*schema["$defs"]]) == (["to"], ["Place"])
    assert schema["properties"] == {
        "to": {"$ref": "#/$defs/Place", "description": "Where to go, by name: a city."},
        "nights": {
            "type": "integer",
            "exclusiveMinimum": 0,
            "default": 1,
            "description": "How long",
        },
        "json": {
            "type": "string",
            "enum": ["a", "b"],
            "default": "a",
            "description": "A name that models reserve.",
        },
    }


def test_a_sphinx_docstring_describes_parameters_too(app):
    @app.tool
    def find(word: str):
        """Find it.

        :param str word: What to
            look for.
        """

    spec = app.tools["find"].spec
    assert spec["description"] == "Find it."
    assert spec["parameters"]["properties"]["word"]["description"] == "What to look for."


def test_a_numpy_docstring_does_too_and_loses_no_other_text(app):
    @app.tool
    def find(word: str):
        """Find it.

        Parameters
        ----------
        word : str
            What to look for.

        Notes
        -----
        Never call it twice.
        """

    spec = app.tools["find"].spec
    assert spec["description"] == "Find it.\n\nNotes\n-----\nNever call it twice."
    assert spec["parameters"]["properties"]["word"]["description"] == "What to look for."


def test_arguments_arrive_typed_and_results_leave_as_json(app):
    @app.tool
    async def plan(to: Place, on: date):
        return {"to": to, "weekday": on.weekday(), "on": on, "cost": float("nan")}

    result = json.loads(call(app, "plan", to={"city": "上海"}, on="2030-01-01"))
    assert result == {"to": {"city": "上海"}, "weekday": 1, "on": "2030-01-01", "cost": None}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "n: Field required"),
        ('{"n": "x"}', "n: Input should be a valid integer"),
        ('{"n": 1, "chat": {}}', "chat: Extra inputs"),
        ('{"n": 1', "arguments: Invalid JSON"),
        ("[1]", "arguments: Input should be an object"),
    ],
)
def test_bad_arguments_never_reach_the_tool(app, arguments, complaint):
    @app.tool
    def count(n: int, chat: Chat):
        pytest.fail("it ran")

    with pytest.raises(ToolError, match=complaint):
        asyncio.run(app.tools["count"].run(arguments, Chat()))


def test_a_wrong_registration_says_what_is_wrong(app):
    async def slow(value): ...

    app.tool(slow)
    for mistake, said in [
        (lambda: app.tool(slow), "twice"),
        (lambda: app.tool(name="two words")(slow), "name is 1 to 64"),
        (lambda: app.tool(lambda *rest: 0), "by name"),
        (lambda: app.event_card("e")(slow), "cannot be async"),
        (lambda: app.tool_card("t")(lambda: 0), "one parameter"),
        (lambda: app.context(slow), "a string first"),
        (lambda: app.data_card("t", colums={}), "colums"),
        (lambda: h("button", on_click=slow), "@app.action"),
        (lambda: Chat().send(" "), "something in it"),
        (lambda: checked_headers({"A": "b\r\nC: d"}), "pattern"),
        (lambda: checked_headers(None), "dictionary"),
    ]:
        with pytest.raises((TypeError, ValueError), match=said):
            mistake()


@pytest.mark.parametrize(
    "url",
    [
        "javascript:a()",
        " JavaScript:a()",
        "java\nscript:a()",
        "\0javascript:a()",
        "data:text/html,a",
    ],
)
def test_a_url_that_could_run_code_is_left_out(url):
    assert "href" not in h("a", "x", HREF=url)
    assert h("img", src=url) == "<img>"


@pytest.mark.parametrize("css", ["URL(//a.example)", "image-set('//a.example')", r"u\72l(//a)"])
def test_a_style_that_would_fetch_is_left_out(css):
    assert h("p", style=f"background: {css}") == "<p></p>"


@pytest.mark.parametrize("url", ["https://a.example/b:c", "/a:b", "a?b:c", "#a", "mailto:a@b.c"])
def test_an_ordinary_url_stays(url):
    assert f'href="{url}"' in h("a", "x", href=url)


@pytest.mark.parametrize(
    "name",
    ["onclick", 'a="b" onload', "data-action", "data_role", "id", "name", "form", "aria-a b"],
)
def test_an_attribute_that_could_act_on_the_page_is_refused(name):
    with pytest.raises(ValueError, match="cannot have"):
        h("img", **{name: "x"})


@pytest.mark.parametrize("tag", ["script", "iframe", "style", "meta", "img src=x"])
def test_an_element_that_could_act_on_the_page_is_refused(tag):
    with pytest.raises(ValueError, match="cannot hold"):
        h(tag)


def test_a_button_is_the_same_markup_each_time_it_is_drawn(app):
    @app.action
    def go(to: Place): ...

    drawn = {h("button", "<", on_click=partial(go, to=Place(city='"'))) for _ in range(3)}
    assert drawn == {
        '<button data-action="app" data-function="go" data-arguments="{&quot;to&quot;:'
        '{&quot;city&quot;:&quot;\\&quot;&quot;}}" type="button">&lt;</button>'
    }


def test_a_forms_fields_become_typed_arguments(app):
    seen = []

    @app.action
    def save(key: str, sizes: list[int], gift: bool, wrap: bool, age: int | None = None):
        seen.append((key, sizes, gift, wrap, age))

    fields = {"key": ["typed"], "sizes": ["1", "2"], "wrap": ["on"], "age": [""], "other": ["x"]}
    asyncio.run(app.actions["save"].run({"key": "bound"}, fields, Chat()))
    assert seen == [("bound", [1, 2], False, True, None)]


def test_a_card_sees_every_prefix_of_the_arguments_and_fails_only_on_the_whole(app):
    @app.tool_card("t")
    def card(call: ToolCall):
        return call.args["city"]

    def draw(text, status):
        return app.tool_cards["t"].draw(Call("c", "t", Text.of(text), {}, "", status), Chat())

    whole = '{"city": "a<b"}'
    drawn = [draw(whole[:cut], "arriving") for cut in range(len(whole) + 1)]
    assert [*dict.fromkeys(drawn)] == ["", "a", "a&lt;", "a&lt;b"]
    with pytest.raises(KeyError):
        draw("{}", "done")


def test_a_card_cannot_change_the_thread(app):
    app.event_card("e")(lambda value: value["items"].pop())
    signal = Signal("s", "", "e", {"items": [1, 2]})
    assert [app.event_cards["e"].draw(signal, Chat()) for _ in range(2)] == ["2", "2"]


def test_a_functions_changes_keep_those_that_the_agent_made_meanwhile():
    before = {"mine": 1, "gone": 1, "theirs": 1, "dropped": 1, "both": {"a": 1, "b": 1}}
    after = {"mine": True, "new": 1, "theirs": 1, "dropped": 1, "both": {"a": 2, "b": 1}}
    current = {"mine": 1, "gone": 1, "theirs": 2, "added": 1, "both": {"a": 1, "b": 2}}
    merged = with_changes(current, before, after)
    assert merged == {"mine": True, "theirs": 2, "added": 1, "both": {"a": 2, "b": 2}, "new": 1}
    assert merged["mine"] is True
    assert with_changes([1, 2], [1], [1]) == [1, 2]


def test_deeply_nested_state_can_be_lent():
    state = json.loads("[" * 400 + "]" * 400)
    assert copied(state) == state


def test_a_traceback_keeps_the_users_frames_and_the_libraries_that_they_called():
    source = b"""\
import json
from booth.app import h
try:
    json.loads("{")
except ValueError:
    h("script")
"""
    with pytest.raises(ValueError) as caught:
        run_app(source, "mine.py")
    text = explain(caught.value, "mine.py")
    assert 'File "mine.py", line 6, in <module>\n    h("script")' in text
    assert 'File "mine.py", line 4' in text and "decoder.py" in text
    assert "elements.py" not in text and "source.py" not in text


def test_a_file_must_make_one_app():
    with pytest.raises(LookupError, match="makes 0"):
        run_app(b"", "mine.py")
