"""A thread's surfaces as the person meets them: drawn, typed in, and pressed."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from booth.a2ui.actions import message_for
from booth.a2ui.board import Slot
from booth.a2ui.edits import Edits
from booth.a2ui.expressions import Evaluator
from booth.a2ui.limits import OverLimit
from booth.a2ui.model import as_text, read
from booth.a2ui.painter import Painter, Setting
from booth.a2ui.surfaces import Surface
from booth.chat.problems import Problem
from booth.markup import Box, Node, box, h
from booth.view.controls import button
from booth.view.handles import handle_of
from booth.wire.messages import UserMessage
from booth.wire.tolerance import JsonObject

MAX_PROBLEMS = 5  # that are listed
_COLOR = re.compile("#[0-9a-fA-F]{6}")


class Drawn(NamedTuple):
    painter: Painter
    slot: Slot
    revision: int  # of the edits
    node: Box


class Stage:
    def __init__(self, setting: Setting, stored: JsonObject, is_live: bool = True) -> None:
        self._setting, self._is_live = setting, is_live
        self._edits = {handle: Edits.from_json(each) for handle, each in stored.items()}
        self.drawn: dict[str, Drawn] = {}  # by the handle in `data-surface`

    def to_json(self) -> JsonObject:
        return {handle: e.to_json() for handle, e in self._edits.items() if e.values or e.local}

    def draw(self, slot: Slot) -> Box | None:
        t = self._setting.t
        surfaces = [self._surface(each, slot) for each in slot.surfaces if not each.is_deleted]
        notes = {
            t("Building the interface…"): slot.progress == "building",
            t("Building the interface again…"): slot.progress == "retrying",
            t("The agent changed this interface. It is now further down."): slot.has_moved,
            t("The agent removed this interface."): len(surfaces) < len(slot.surfaces),
        }
        said = [h("p", words, class_="hint") for words, is_so in notes.items() if is_so]
        problems = slot.problems if slot.progress == "done" else ()
        parts = [*surfaces, *said, self._notice(problems, is_partial=bool(surfaces))]
        return box("div", "a2ui", *parts, class_="a2ui") if any(parts) else None

    def _surface(self, surface: Surface, slot: Slot) -> Box:
        handle = handle_of(surface.key)
        edits, last = self._edits.setdefault(handle, Edits()), self.drawn.get(handle)
        is_same = last and (last.slot, last.revision) == (slot, edits.revision)
        if last and is_same and not last.painter.is_volatile:
            return last.node
        is_done = slot.progress == "done"
        painter = Painter(surface, edits, self._setting, can_act=self._is_live and is_done)
        painter.last_prose = last.painter.prose if last else {}
        try:
            root = painter.draw()
            notice = self._notice(painter.problems if is_done else (), is_partial=bool(root))
        except OverLimit as refusal:
            root, notice = None, self._notice([refusal.problem], is_partial=False)
        author = as_text(surface.theme.get("agentDisplayName"))[:100]
        color = as_text(surface.theme.get("primaryColor"))
        node = box(
            "div",
            handle,
            h("p", author, class_="label") if author else None,
            root,
            notice,
            class_="a2-surface",
            style=f"--a2-primary:{color}" if _COLOR.fullmatch(color) else None,
            data_surface=handle,
        )
        self.drawn[handle] = Drawn(painter, slot, edits.revision, node)
        return node

    def _notice(self, problems: Iterable[Problem], is_partial: bool) -> Node | None:
        t = self._setting.t
        if not (lines := [t.problem(each)[0] for each in [*problems][:MAX_PROBLEMS]]):
            return None
        title = t(
            "Part of this interface cannot be shown."
            if is_partial
            else "This interface cannot be shown."
        )
        words = h("div", h("p", title), h("p", "\n".join(lines), class_="hint"))
        report = "\n".join([title, *lines])
        tell = button(t("Tell the agent"), "a2ui-report", data_report=report)
        return h("div", words, tell if self._is_live else None, class_="notice error")

    def enter(self, handle: str, control: str, text: str, is_ticked: bool) -> None:
        painter = self.drawn[handle].painter
        if not (field := painter.fields.get(control)):
            return
        edits, surface, place = painter.edits, painter.surface, field.place
        if isinstance(place, str):
            held = edits.local.get(place, field.initial)
        else:
            held = read(edits.model_of(surface), place)
        if field.is_secret:
            edits.secrets.add(place)
        edits.enter(surface, place, field.read(held, text, is_ticked))

    def press(self, handle: str, control: str, message_id: str, at: float) -> UserMessage | None:
        """What the agent is to be told, if anything. Raises OverLimit."""
        painter, slot, _, _ = self.drawn[handle]
        if not (press := painter.presses.get(control)):
            return None
        edits, surface = painter.edits, painter.surface
        # Anew, since the last key may have come after the last paint.
        evaluator = Evaluator(edits.model_of(surface), surface.version, self._setting.locale)
        if press.event and evaluator.failures(press.component, press.scope):
            return None
        for place, value in press.sets:
            edits.enter(surface, place, value)
        if not press.event or not painter.can_act:
            return None
        return message_for(surface, press, evaluator, message_id, at, slot.is_relayed)

    def mark_sent(self, handle: str) -> None:
        painter = self.drawn[handle].painter
        painter.edits.mark_sent(painter.surface)
