"""What the person has entered in a surface. It lies over the agent's data, and is kept apart."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from booth.a2ui.limits import Invalid
from booth.a2ui.model import Pointer, as_object, read, written
from booth.a2ui.surfaces import Surface
from booth.wire.tolerance import Json, JsonObject


class Edit(NamedTuple):
    value: Json
    base: Json  # what the agent had there
    sent_at: int | None = None  # how many writes the agent had made, when an action took this


@dataclass
class Edits:
    """An edit stands until the agent puts another value in its place. Once an action has sent it,
    any write there ends it, so that the agent can clear a form.
    """

    values: dict[Pointer, Edit] = field(default_factory=dict)
    local: JsonObject = field(default_factory=dict)  # open tabs and the like, by component
    secrets: set[Pointer | str] = field(default_factory=set)  # never stored
    revision: int = 0

    def model_of(self, surface: Surface) -> Json:
        model = surface.model
        for pointer, edit in self._standing(surface).items():
            with suppress(Invalid):  # the agent has put a list where an object was
                model = written(model, pointer, edit.value)
        return model

    def enter(self, surface: Surface, place: Pointer | str, value: Json) -> None:
        """A place is a pointer into the model, or the key of a component's own state."""
        self.revision += 1
        if isinstance(place, str):
            self.local[place] = value
            return
        self.values = {at: edit for at, edit in self._standing(surface).items() if at != place}
        self.values[place] = Edit(value, _base(surface.model, place))

    def mark_sent(self, surface: Surface) -> None:
        count, standing = len(surface.writes), self._standing(surface)
        self.values = {at: edit._replace(sent_at=count) for at, edit in standing.items()}

    def _standing(self, surface: Surface) -> dict[Pointer, Edit]:
        def stands(pointer: Pointer, edit: Edit) -> bool:
            since = () if edit.sent_at is None else surface.writes[edit.sent_at :]
            is_overwritten = any(pointer[: len(write)] == write for write in since)
            return not is_overwritten and _base(surface.model, pointer) == edit.base

        return {pointer: edit for pointer, edit in self.values.items() if stands(pointer, edit)}

    def to_json(self) -> JsonObject:
        return {
            "values": [[at, *edit] for at, edit in self.values.items() if at not in self.secrets],
            "local": {key: value for key, value in self.local.items() if key not in self.secrets},
        }

    @staticmethod
    def from_json(stored: JsonObject) -> Edits:
        values = {tuple(at): Edit(*edit) for at, *edit in stored.get("values", ())}
        return Edits(values, stored.get("local", {}))


def _base(model: Json, pointer: Pointer) -> Json:
    """With the list item that it is in: when a list is sorted, an edit must not change items."""
    for length in range(len(pointer) - 1, 0, -1):
        if isinstance(read(model, pointer[: length - 1]), list):
            item = read(model, pointer[:length])
            return [read(model, pointer), as_object(item).get("id", item)]
    return [read(model, pointer)]
