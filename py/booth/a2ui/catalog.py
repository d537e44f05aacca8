"""The components that the page draws, and how a model is told about them."""

from collections.abc import Mapping
from functools import partial

from booth.a2ui.components import button, content, inputs, layout
from booth.a2ui.components.custom import custom
from booth.a2ui.components.icons import ICONS
from booth.a2ui.painter import Draw
from booth.chat.thread import Offer
from booth.shell.registry import Component
from booth.wire.a2ui import RENDER
from booth.wire.jsontext import dump_json
from booth.wire.messages import Context, Tool
from booth.wire.tolerance import JsonObject

CATALOG_ID = "https://a2ui.org/specification/v0_9/basic_catalog.json"
# Servers find the catalog by these exact words.
DESCRIPTION = (
    "A2UI Component Schema — available components for generating UI surfaces."
    " Use these component names and properties when creating A2UI operations."
)
GUIDE = """\
To show a form, a card or a list, call render_a2ui. Components are a flat list, such as \
{"id":"root","component":"Card","child":"t"},{"id":"t","component":"Text","text":"Hi"}. \
One must have the id "root". A child is named by its id, and never written in place.
A value may be a binding to `data`: {"path":"/name"}. An input writes to its binding.
`children` is a list of ids, or {"componentId":"row","path":"/items"} for a copy of "row" for each \
item. In a copy, {"path":"title"} with no slash is the item's.
A Button's child is the id of a Text. Its action is \
{"event":{"name":"save","context":{"name":{"path":"/name"}}}}. You are told when it is pressed.
Inputs and buttons take checks: \
[{"condition":{"call":"required","args":{"value":{"path":"/name"}}},"message":"Enter a name"}]."""


def _schema(required: str, optional: str = "", **choices: str) -> JsonObject:
    """Names and choices only, since each word is paid for in every request."""
    properties: JsonObject = {name: {} for name in f"{required} {optional}".split()}
    properties |= {name: {"enum": words.split()} for name, words in choices.items()}
    return {"properties": properties, "required": required.split()}


def _listing(name: str, item: str, schema: JsonObject) -> JsonObject:
    schema["properties"][name] = {"type": "array", "items": _schema(item)}
    return schema


_LINE = _schema("children", justify=layout.JUSTIFY, align=layout.ALIGN)
_PICKER = _schema(
    "options value", "label filterable checks", variant=inputs.PICKERS, displayStyle=inputs.STYLES
)
BASIC: dict[str, tuple[Draw, JsonObject]] = {
    "Text": (content.text, _schema("text", variant=content.TEXTS)),
    "Image": (content.image, _schema("url", "description", variant=content.IMAGES)),
    "Icon": (content.icon, _schema("name", name=" ".join(ICONS))),
    "Video": (content.video, _schema("url")),
    "AudioPlayer": (content.audio, _schema("url", "description")),
    "Row": (layout.row, _LINE),
    "Column": (layout.column, _LINE),
    "List": (layout.list_, _schema("children", direction="vertical horizontal")),
    "Card": (layout.card, _schema("child")),
    "Tabs": (layout.tabs, _listing("tabs", "title child", _schema("tabs"))),
    "Modal": (layout.modal, _schema("trigger content")),
    "Divider": (layout.divider, _schema("", axis="horizontal vertical")),
    "Button": (button.button, _schema("child action", "checks", variant=button.BUTTONS)),
    "TextField": (inputs.text_field, _schema("label", "value checks", variant=inputs.FIELDS)),
    "CheckBox": (inputs.check_box, _schema("label value", "checks")),
    "ChoicePicker": (inputs.choice_picker, _listing("options", "label value", _PICKER)),
    "Slider": (inputs.slider, _schema("value max", "min label checks")),
    "DateTimeInput": (
        inputs.date_time_input,
        _schema("value", "label enableDate enableTime min max checks"),
    ),
}
RENDER_TOOL: Tool = {
    "name": RENDER,
    "description": "Shows the user an interface, made of components from the A2UI catalog.",
    "parameters": {
        "type": "object",
        "properties": {
            "surfaceId": {"type": "string", "description": "A name for this interface."},
            "components": {"type": "array", "items": {"type": "object"}},
            "data": {"type": "object", "description": "What the bindings read."},
        },
        "required": ["surfaceId", "components"],
    },
}


def catalog_with(added: Mapping[str, Component]) -> dict[str, Draw]:
    basic = {name: draw for name, (draw, _) in BASIC.items()}
    return basic | {name: partial(custom, component) for name, component in added.items()}


def offer(added: Mapping[str, Component], is_invited: bool) -> Offer:
    """`is_invited`: the model may write surfaces of its own, as the `a2ui` setting says."""
    if not added and not is_invited:
        return {}
    schemas = {name: schema for name, (_, schema) in BASIC.items()}
    schemas |= {name: component.schema for name, component in added.items()}
    value = dump_json({"catalogId": CATALOG_ID, "components": schemas})
    catalog: Context = {"description": DESCRIPTION, "value": value}
    if not is_invited:
        return {"context": [catalog]}
    return {
        "tools": [RENDER_TOOL],
        "context": [catalog, {"description": "How to write A2UI", "value": GUIDE}],
        "forwardedProps": {"injectA2UITool": True},
    }
