"""Walks a surface from its root. Each component is drawn by its entry in the catalog."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from booth.a2ui import limits
from booth.a2ui.edits import Edits
from booth.a2ui.expressions import Evaluator, Scope
from booth.a2ui.formats import Locale
from booth.a2ui.limits import OverLimit
from booth.a2ui.model import Pointer, as_list, as_number, as_object, as_text, pointer_of, read
from booth.a2ui.surfaces import Surface
from booth.chat.problems import Problem
from booth.markdown import Options
from booth.markup import Box, Markup, Node, box
from booth.view.handles import handle_of
from booth.view.words import Words
from booth.wire.tolerance import Json, JsonObject

UNKNOWN_COMPONENT = Problem("This page has no component “{said}”.")
MISSING_COMPONENT = Problem("The component “{said}” was not sent.")

type Draw = Callable[[Part], Box]


class Setting(NamedTuple):
    """What a drawing depends on, besides the surface and what was entered in it."""

    t: Words
    locale: Locale
    markdown: Options
    catalog: Mapping[str, Draw]


class Field(NamedTuple):
    place: Pointer | str  # see `Edits.enter`
    # Given what is there now, the element's text, and whether it is ticked.
    read: Callable[[Json, str, bool], Json]
    initial: Json = None  # of a place that is not in the model
    is_secret: bool = False


class Press(NamedTuple):
    component: JsonObject
    scope: Scope
    event: JsonObject  # empty if the agent is not told
    label: str = ""
    sets: tuple[tuple[str, Json], ...] = ()  # components' own state, such as an open dialog


class Painter:
    def __init__(self, surface: Surface, edits: Edits, setting: Setting, can_act: bool) -> None:
        self.surface, self.edits, self.setting, self.can_act = surface, edits, setting, can_act
        self.evaluator = Evaluator(edits.model_of(surface), surface.version, setting.locale)
        self.problems = self.evaluator.problems
        self.fields: dict[str, Field] = {}
        self.presses: dict[str, Press] = {}
        self.held: list[str] = []  # URLs that wait for a click
        self.is_volatile = False  # it may look different next time, with the same data
        self.prose: dict[str, Markup] = {}  # by its Markdown, which is slow to parse at each key
        self.last_prose: Mapping[str, Markup] = {}
        self._count = 0

    def draw(self) -> Box | None:
        """Raises OverLimit."""
        return self.draw_part("root", Scope(), None, "")

    def draw_part(self, name: str, scope: Scope, parent: Part | None, key: str) -> Box | None:
        self.count()
        if not (component := self.surface.components.get(name)):
            self.complain(MISSING_COMPONENT, name)
            return None
        part = Part(self, component, scope, parent, key)
        kind = as_text(component.get("component"))
        if draw := self.setting.catalog.get(kind):
            return draw(part)
        self.complain(UNKNOWN_COMPONENT, kind)
        return part.box("div", "unknown", part.child("child"), *part.children())

    def count(self) -> None:
        self._count += 1
        if self._count > limits.MAX_COMPONENTS:
            raise OverLimit(limits.TOO_MANY_COMPONENTS, f"{limits.MAX_COMPONENTS:,}")

    def complain(self, problem: Problem, said: str) -> None:
        self.problems[problem._replace(said=said[:200])] = None


class Part:
    """One component in one place. Its key is the same at each drawing."""

    def __init__(
        self, painter: Painter, component: JsonObject, scope: Scope, parent: Part | None, key: str
    ) -> None:
        self.painter, self.component, self.scope, self.key = painter, component, scope, key
        self.t = painter.setting.t
        self.lineage: tuple[tuple[str, Pointer], ...] = parent.lineage if parent else ()
        # A template may hold itself, for a tree: each copy then has another item.
        if (component["id"], scope.pointer) in self.lineage:
            raise OverLimit(limits.CIRCULAR, component["id"])
        self.lineage += ((component["id"], scope.pointer),)
        if len(self.lineage) > limits.MAX_DEPTH:
            raise OverLimit(limits.TOO_DEEP, limits.MAX_DEPTH)
        self.is_in_button: bool = parent.is_in_button if parent else False
        # What a button at or below here does besides its own action.
        self.sets: tuple[tuple[str, Json], ...] = parent.sets if parent else ()
        self.access = as_object(component.get("@accessibility") or component.get("accessibility"))

    def resolve(self, value: Json) -> Json:
        return self.painter.evaluator.value(value, self.scope)

    def text_of(self, value: Json) -> str:
        return self.painter.evaluator.text(value, self.scope) if value is not None else ""

    def value(self, name: str) -> Json:
        return self.resolve(self.component.get(name))

    def text(self, name: str) -> str:
        return self.text_of(self.component.get(name))

    def option(self, name: str, choices: str) -> str:
        """One of the words in `choices`, of which the first is the default."""
        words, given = choices.split(), self.component.get(name)
        return given if given in words else words[0]

    def state(self, name: str, default: Json = None) -> Json:
        return self.painter.edits.local.get(f"{self.key}#{name}", default)

    def failures(self, *more_checks: JsonObject) -> list[str]:
        evaluator, t = self.painter.evaluator, self.t
        failed = evaluator.failures(self.component, self.scope)
        failed += evaluator.failures({"checks": [*more_checks]}, self.scope)
        messages = (t.problem(each)[0] if isinstance(each, Problem) else each for each in failed)
        return [message or t("This is not filled in correctly.") for message in messages]

    @property
    def label(self) -> str:
        """The name that the agent gave it for screen readers."""
        return self.text_of(self.access.get("label"))

    @property
    def description(self) -> str | None:
        return self.text_of(self.access.get("description")) or None

    def element_id(self, name: str) -> str:
        return f"a2-{hash((self.painter.surface.key, self.key, name)):x}"

    def child(self, name: str) -> Box | None:
        return self.draw(self.component.get(name))

    def draw(self, name: Json, scope: Scope | None = None, suffix: str = "") -> Box | None:
        if not isinstance(name, str):
            return None
        key = f"{self.key}/{handle_of(name)}{suffix}"
        return self.painter.draw_part(name, scope or self.scope, self, key)

    def children(self, name: str = "children") -> list[Box]:
        given = self.component.get(name)
        if not isinstance(given, dict):
            return [drawn for each in as_list(given) if (drawn := self.draw(each))]
        pointer = pointer_of(as_text(given.get("path")), self.scope.pointer)
        count = len(as_list(read(self.painter.evaluator.model, pointer)))
        if count > limits.MAX_COPIES:
            raise OverLimit(limits.TOO_MANY_COPIES, f"{limits.MAX_COPIES:,}")
        scopes = (Scope((*pointer, str(at)), at) for at in range(count))
        copies = (self.draw(given.get("componentId"), s, f":{s.position}") for s in scopes)
        return [*filter(None, copies)]

    def place_of(self, name: str) -> Pointer | str:
        """Where an input writes. With no binding, it keeps its own value."""
        pointer = self.painter.evaluator.binding(self.component.get(name), self.scope)
        return pointer or f"{self.key}#{name}"

    def entered(self, name: str) -> Json:
        return self.state(name, self.value(name))

    def field(self, name: str, field: Field) -> JsonObject:
        """The attributes that tie an element to the field."""
        self.painter.fields[key := f"{self.key}#{name}"] = field
        return {"data_input": "a2ui-enter", "data_control": key}

    def press(self, name: str, press: Press) -> JsonObject:
        self.painter.presses[key := f"{self.key}#{name}"] = press
        return {"type": "button", "data_action": "a2ui-press", "data_control": key}

    def setter(self, name: str, state: str, value: Json) -> JsonObject:
        """For a button that only changes this component's own state."""
        sets = ((f"{self.key}#{state}", value),)
        return self.press(name, Press(self.component, self.scope, {}, sets=sets))

    def box(
        self, tag: str, kind: str, *children: Node | None, is_named: bool = False, **more: Json
    ) -> Box:
        """Its outer element. `is_named`: an element inside has its label and description."""
        if (weight := as_number(self.component.get("weight"))) and weight > 0:
            more["style"] = f"flex:{weight:g} 1 0%"
            kind += " a2-weighted"
        if self.access:
            if not is_named and (self.label or self.description):
                role = "group" if tag == "div" else None
                named = {"aria_label": self.label or None, "aria_description": self.description}
                more = {"role": role, **named} | more
            if self.access.get("live") in ("polite", "assertive"):
                more["aria_live"] = self.access["live"]
            if self.resolve(self.access.get("hidden")) is True:
                more["aria_hidden"] = "true"
        return box(tag, self.key.rpartition("/")[2], *children, class_=f"a2-{kind}", **more)
