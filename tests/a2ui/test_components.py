import json
import random
import re
from itertools import pairwise
from pathlib import Path

import pytest

from a2ui.surfaces import (
    FORM,
    Screen,
    activity,
    at,
    calling,
    message,
    part,
    pressing,
    returning,
    showing,
    surface,
)
from booth.a2ui.catalog import BASIC, offer
from booth.app import Action, App, Bound, Markup, h
from booth.shell.registry import Component
from support.shared import cases

LABEL = part("label", "Text", text="Go")
SEND_ALL = part("send", "Button", child="label", action=pressing("send", all=at("/")))


def column(*components):
    return [
        part("root", "Column", children=[each["id"] for each in components]),
        *components,
        LABEL,
    ]


@pytest.mark.parametrize("path", cases("suites/a2ui/v*/*.json"))
def test_each_example_draws_and_fetches_nothing(path):
    example = json.loads(path.read_bytes())
    shown = Screen().reply(*returning(example["messages"])).shown
    assert shown.words
    assert not [each for each in shown.elements if "src" in each or "poster" in each]
    assert "${" not in shown.html
    assert ("cannot be shown" in shown.html) == ("customComponents" in example)
    for name in example.get("customComponents", ()):
        assert f"no component “{name}”" in shown.html


def test_each_input_writes_its_own_type():
    options = [{"label": each.upper(), "value": each} for each in "ab"]
    screen = showing(
        column(
            part("t", "TextField", label="T", variant="number", value=at("/t")),
            part("c", "CheckBox", label="C", value=at("/c")),
            part("one", "ChoicePicker", options=options, value=at("/one"), filterable=True),
            part(
                "many",
                "ChoicePicker",
                options=options,
                value=at("/many"),
                variant="multipleSelection",
            ),
            part("s", "Slider", max=10, steps=4, value=at("/s")),
            part("d", "DateTimeInput", enableDate=True, enableTime=True, value=at("/d")),
            part("day", "DateTimeInput", enableDate=True, value="2027-01-05T20:00:00Z"),
            SEND_ALL,
        ),
        {"one": ["a"], "many": ["a"], "d": "2027-01-05T20:00:00Z"},
    )
    assert screen.control("/d#value")["data-value"] == "2027-01-06T05:00"
    assert screen.control("day#value")["data-value"] == "2027-01-05"
    assert screen.control("/s#value")["step"] == "2.5"
    screen.enter("/t#value", "07").enter("/c#value").enter("one#1").enter("many#1")
    screen.enter("/s#value", "5").enter("/d#value", "2027-02-01T08:30").enter("one#filter", "b")
    assert (
        screen.enter("day#value", "2027-03-01").control("day#value")["data-value"] == "2027-03-01"
    )
    assert (screen.words.count("A"), screen.words.count("B")) == (1, 2)
    screen.press("send#action")
    chosen = {"one": ["b"], "many": ["a", "b"], "d": "2027-02-01T08:30:00+09:00"}
    assert screen.context["all"] == {"t": "07", "c": True, "s": 5, **chosen}


def test_a_failed_check_holds_a_button_and_says_why():
    checks = [{"condition": calling("required", value=at("/name")), "message": "Who?"}]
    screen = showing([*FORM, FORM[-1] | {"checks": checks}])
    assert "Who?" in screen.words
    assert screen.control("save#action")["aria-disabled"] == "true"
    assert screen.press("save#action") is None
    assert screen.enter("name#value", "Ada").press("save#action")
    assert "Who?" not in screen.words


def test_a_button_holds_no_other_control():
    shown = showing([*FORM, part("label", "Text", text="[A](https://a.example) ![](/b.png)")]).shown
    assert (len(shown.all("button")), shown.all("a")) == (1, [])


def rows(items):
    components = [
        part("root", "List", children={"componentId": "row", "path": "/items"}),
        part("row", "Row", children=["note", "send"]),
        part("note", "TextField", label=at("id"), value=at("note")),
        part("send", "Button", child="label", action=pressing("send", item=at(""))),
        LABEL,
    ]
    return surface(components, {"items": [{"id": each} for each in items]})


def test_a_copy_reads_and_writes_its_own_item():
    screen = Screen().reply(activity(rows("ab"))).enter("row:1/note#value", "hot")
    screen.press("row:1/send#action")
    assert screen.context == {"item": {"id": "b", "note": "hot"}}


def test_typing_survives_a_redraw_and_a_reload_but_never_changes_items():
    screen = Screen().reply(activity(rows("a"))).enter("row:0/note#value", "hot")
    screen.reply(activity(rows("ab"))).reload()
    assert [each["data-value"] for each in screen.shown.all("input")] == ["hot", ""]
    screen.reply(activity(rows("ba")))
    assert screen.control("row:0/note#value")["data-value"] == ""


def test_the_agent_can_change_a_field_and_can_clear_it_once_it_was_sent():
    def writing(name):
        return returning([message("updateDataModel", value={"name": name})])

    screen = showing(FORM, {"name": ""}).enter("name#value", "Ada")
    assert "Hello, Ada!" in screen.reply(*writing("")).words
    screen.press("save#action")
    assert "Hello, !" in screen.reply(*writing("")).words
    assert "Hello, Cy!" in screen.enter("name#value", "Bo").reply(*writing("Cy")).words


def test_a_password_is_not_stored():
    screen = showing([*FORM, FORM[1] | {"variant": "obscured"}]).enter("name#value", "hunter2")
    assert "Hello, hunter2!" in screen.words
    assert "hunter2" not in json.dumps(screen.stage.to_json())


def test_an_agents_text_and_addresses_stay_data():
    def link(name, url):
        return part(
            name, "Button", child="label", action={"functionCall": calling("openUrl", url=url)}
        )

    shown = showing(
        column(
            part("text", "Text", text="<script>x</script> ![a](https://a.example/i.png)"),
            part("image", "Image", url="javascript:x"),
            part("own", "Image", url="/api/x"),
            part("video", "Video", url="https://a.example/v", posterUrl="https://a.example/p"),
            part("icon", "Icon", name={"svgPath": '"><script>'}, weight="1;background:url(x)"),
            link("bad", " JavaScript:x"),
            link("good", "https://a.example/"),
        ),
        theme={"primaryColor": "url(https://a.example)"},
    ).shown
    assert not {"script", "img", "video"} & {each["tag"] for each in shown.elements}
    assert "url(" not in shown.html
    assert [each["href"] for each in shown.all("a") if "x" in each["href"]] == [
        "https://a.example/"
    ]


def chain(length, width=1):
    names = ["root", *map(str, range(length))]
    links = pairwise(names)
    return [*(part(a, "Row", children=[b] * width) for a, b in links), part(names[-1], "Divider")]


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


COPIES = [part("root", "List", children={"componentId": "label", "path": "/items"}), LABEL]
ECHO = [part("root", "Text", text=calling("formatString", value=at("/t")))]


@pytest.mark.parametrize(
    ("components", "data", "said"),
    [
        (chain(50), {}, "more than 50 levels"),
        (FORM, nested(60), "more than 50 levels"),
        ([part("root", "Card", child="root")], {}, "“root” contains itself"),
        (chain(40, width=2), {}, "more than 5,000 components"),
        (COPIES, {"items": [0] * 1001}, "more than 1,000 items"),
        (ECHO, {"t": "${formatString(value: ${/t})}"}, "more than 50 levels"),
        (ECHO, {"t": "${/}" * 2000}, "1,000,000 characters"),
    ],
)
def test_a_surface_past_a_limit_is_refused(components, data, said):
    assert said in " ".join(showing(components, data).words)


def test_a_surface_at_a_limit_is_drawn():
    assert showing(COPIES, {"items": [0] * 1000}).words == ["Go"] * 1000
    assert showing(chain(49)).shown.elements[-1]["role"] == "separator"


def test_no_property_of_the_wrong_type_raises():
    rng = random.Random(1)
    odd = [None, True, -1, 1e308, 10**400, "", "x", "label", "http://[", [], [None], [[]], {}]
    odd += [at("/"), at("/a/9"), {"path": 1}, {"componentId": [], "path": 1}, {"event": 1}]
    odd += [{"event": {"name": [], "context": 1}}, {"functionCall": {"call": {}}}, [{"child": {}}]]
    functions = "regex length numeric formatString formatNumber formatDate pluralize and @index"
    common = ["weight", "accessibility", "checks", "steps", "fit", "validationRegexp"]

    def value():
        if rng.random() < 0.7:
            return rng.choice(odd)
        arguments = ("value", "values", "pattern", "min", "decimals", "format", "other")
        return calling(rng.choice(functions.split()), **{a: rng.choice(odd) for a in arguments})

    for kind, (_, schema) in [*BASIC.items()] * 30:
        properties = {name: value() for name in [*schema["properties"], *common]}
        screen = showing([part("root", kind, **properties), LABEL], {"a": [1]})
        for control in [each for each in screen.shown.elements if "data-control" in each][-1:]:
            act = screen.enter if "data-input" in control else screen.press
            act(control["data-control"])
        assert screen.shown.elements


def test_an_app_adds_a_component():
    app = App()

    @app.component("Dial")
    def dial(title: str, value: Bound[int], children: list[Markup], done: Action | None = None):
        """A number to turn."""
        return h("div", title, children, h("input", bind=value), h("button", "OK", on_click=done))

    added = {
        name: Component(c.schema, c.kinds, lambda given, c=c: dial(**c.arguments(given)), c.read)
        for name, c in app.components.items()
    }
    given = {"value": at("/n"), "children": ["label"], "done": pressing("set", n=at("/n"))}
    components = [part("root", "Dial", title=at("/title"), **given), LABEL]
    screen = Screen(components=added).reply(
        activity(surface(components, {"title": "Heat", "n": 1}))
    )
    assert screen.words == ["Heat", "Go", "OK"]
    screen.enter("#value", "7").press("#done")
    assert screen.context == {"n": 7}
    screen.reply(activity(surface(components, {"title": []})))
    assert "Dial.title: Input should be a valid string" in " ".join(screen.words)

    (context,) = offer(added, is_invited=False)["context"]
    schema = json.loads(context["value"])["components"]["Dial"]
    assert schema["description"] == "A number to turn."
    assert schema["properties"]["value"] == {"type": "integer"}
    assert offer({}, is_invited=False) == {}


def test_the_documented_tool_and_component_work(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    manual, names = (Path(__file__).parents[2] / "docs/a2ui.md").read_text("utf-8"), {}
    for source in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(source, names)
    screen = Screen().reply(*returning(names["ask_for_name"]()["a2ui_operations"]))
    assert screen.enter("name#value", "Ada").press("save#action")["content"] in manual
    assert "★★★<" in names["rating"]("Tea", Bound(3), Action())


def test_a_check_that_cannot_be_made_says_why_and_sends_nothing():
    pattern = r"(.)\1"
    repeats = calling("regex", value=at("/name"), pattern=pattern)
    why = f"This page cannot check the pattern {pattern}"
    for condition in (repeats, calling("not", value=repeats)):
        checked = FORM[-1] | {"checks": [{"condition": condition, "message": "Wrong"}]}
        screen = showing([*FORM, checked], {"name": "Ada"})
        assert screen.words[3] == why and "Tell the agent" in screen.words
        assert screen.press("save#action") is None
    assert showing([*FORM, FORM[1] | {"validationRegexp": pattern}], {"name": "A"}).words[1] == why


def test_a_picture_of_another_host_is_never_offered_as_this_sites():
    def offers(url):
        shown = showing([part("root", "Image", url=url)]).shown
        return [each["aria-label"] for each in shown.all("button")]

    assert offers("/i.png") == ["Load images from this site"]
    assert offers("//other.example/i.png") == ["Load images from other.example"]
    assert offers("///other.example/i.png") == []
