"""Components that an `--app` file adds."""

from functools import partial

from booth.a2ui.components.button import pressing
from booth.a2ui.painter import Field, Part
from booth.chat.problems import Problem
from booth.markup import Box, Markup, to_html
from booth.shell.registry import Component
from booth.wire.tolerance import JsonObject

BAD_PROPERTY = Problem("A component has a wrong property: {said}")


def custom(component: Component, part: Part) -> Box:
    part.painter.is_volatile = True  # it may show the app's own variables
    given: JsonObject = {}
    for name, kind in component.kinds.items():
        if kind == "bound":
            field = Field(part.place_of(name), partial(component.read, name))
            given[name] = part.entered(name), part.field(name, field)
        elif name not in part.component:
            continue
        elif kind == "child":
            given[name] = Markup(to_html(part.child(name)))
        elif kind == "children":
            given[name] = [Markup(to_html(child)) for child in part.children(name)]
        elif kind == "action":
            given[name] = pressing(part, name, "", is_blocked=bool(part.failures()))
        elif (value := part.value(name)) is not None:
            given[name] = value
    try:
        drawn = component.draw(given)
    except ValueError as error:
        part.painter.complain(BAD_PROPERTY, f"{part.component['component']}.{error}")
        return part.box("div", "custom")
    part.painter.evaluator.counted(drawn)
    return part.box("div", "custom", drawn)
