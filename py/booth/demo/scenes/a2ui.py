"""A form that the agent describes in A2UI, and what it does when the form is sent."""

import json
import re

from booth.demo.language import language_of_conversation
from booth.demo.scenes.turn import Scene, Script, Turn, as_json, literal, new_call, result
from booth.wire.a2ui import OPERATIONS
from booth.wire.tolerance import Json, JsonObject

SURFACE = "tasting"
PRICE = 18
REPORT = re.compile(rf'action "book_tasting" on surface "{SURFACE}".*? Context: (\{{.*)')


def _part(name: str, kind: str, /, **properties: Json) -> JsonObject:
    return {"id": name, "component": kind, **properties}


def _bound(name: str) -> JsonObject:
    return {"path": f"/{name}"}


def _form(turn: Turn) -> list[JsonObject]:
    pick = turn.pick
    teas = [pick("Green", "绿茶"), pick("Oolong", "乌龙"), pick("Pu'er", "普洱")]
    has_name = {"call": "required", "args": {"value": _bound("name")}}
    summary = pick(
        "${/guests} ${pluralize(value: ${/guests}, one: 'guest', other: 'guests')},"
        " ${formatCurrency(value: ${/price}, currency: 'USD')} each",
        "${/guests} 位，每位 ${formatCurrency(value: ${/price}, currency: 'CNY')}",
    )
    context = {name: _bound(name) for name in ("name", "guests", "teas")}
    return [
        _part("root", "Card", child="body"),
        _part("body", "Column", children=["title", "name", "teas", "guests", "foot"]),
        _part("title", "Text", text=pick("Book a tea tasting", "预约品茶"), variant="h3"),
        _part("name", "TextField", label=pick("Your name", "你的名字"), value=_bound("name")),
        _part(
            "teas",
            "ChoicePicker",
            label=pick("Teas", "茶"),
            options=[{"label": tea, "value": tea} for tea in teas],
            value=_bound("teas"),
            variant="multipleSelection",
            displayStyle="chips",
        ),
        _part(
            "guests", "Slider", label=pick("Guests", "人数"), min=1, max=8, value=_bound("guests")
        ),
        _part("foot", "Row", children=["summary", "book"], justify="spaceBetween", align="start"),
        _part("summary", "Text", text={"call": "formatString", "args": {"value": summary}}),
        _part("label", "Text", text=pick("Book", "预约")),
        _part(
            "book",
            "Button",
            child="label",
            variant="primary",
            checks=[{"condition": has_name, "message": pick("Enter a name", "请填写名字")}],
            action={"event": {"name": "book_tasting", "context": context}},
        ),
    ]


def _show(turn: Turn, tool: str, **bodies: JsonObject) -> Script:
    call = new_call(tool)
    yield from turn.call(call)
    messages = [
        {"version": "v0.9", kind: {"surfaceId": SURFACE, **body}} for kind, body in bodies.items()
    ]
    yield result(call.id, as_json({OPERATIONS: messages}))


def _booking(turn: Turn) -> JsonObject | None:
    try:
        booking: JsonObject | None = (
            json.loads(found[1]) if (found := REPORT.search(turn.text)) else None
        )
    except ValueError:  # the person has edited the message
        return None
    return booking


def play(turn: Turn) -> Script:
    if (booking := _booking(turn)) is None:
        yield from turn.say(
            "This form is A2UI: I send it as data, and the page draws it.",
            "这张表单是 A2UI：我只发送数据，由页面来绘制。",
        )
        yield from _show(
            turn,
            "show_booking_form",
            createSurface={"catalogId": "https://a2ui.org/specification/v0_9/basic_catalog.json"},
            updateComponents={"components": _form(turn)},
            updateDataModel={"value": {"name": "", "guests": 2, "teas": [], "price": PRICE}},
        )
        return
    # By the button's label: the rest of the message is English, or the person's name.
    turn.language = language_of_conversation(turn.text.splitlines()[:1])
    name, guests = literal(booking.get("name")), literal(booking.get("guests"))
    words = turn.pick(
        f"Booked for **{name}**, party of {guests}.", f"已为 **{name}** 预约 {guests} 位。"
    )
    confirmation = [
        _part("body", "Row", children=["icon", "title"], align="center"),
        _part("icon", "Icon", name="check"),
        _part("title", "Text", text=words),
    ]
    yield from _show(turn, "book_tasting", updateComponents={"components": confirmation})
    yield from turn.say(
        "I got your answers and changed the form. This is a demo, so nothing was really booked.",
        "我收到了你的选择，并更新了表单。这只是演示，并没有真的预约。",
    )


SCENE = Scene(
    play,
    ("Book a tea tasting", "预约一次品茶"),
    follows=lambda turn: _booking(turn) is not None,
)
