"""The panel of what the agent did: thought, action and observation, with subagents nested."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from booth.chat.items import Call, Entry, Item, Step, Subagent
from booth.markup import Box, Node, box, h
from booth.view.activities import Activity
from booth.view.controls import disclosure
from booth.view.handles import handle_of, place_of
from booth.view.prose import Prose
from booth.view.scene import Scene
from booth.view.tools import ToolCard, status_badge
from booth.view.values import as_text, listing, media_of

MAX_NESTING = 8  # deeper subagents stand side by side


class WorkPanel:
    def __init__(self, key: str, scene: Scene) -> None:
        self._key, self._scene = key, scene
        self._proses: dict[str, Prose] = {}
        self._activities: dict[str, Activity] = defaultdict(lambda: Activity(scene))
        self._cards: dict[tuple[str, int], ToolCard] = {}

    def draw(self, items: Sequence[Item], introduced: bool) -> Box:
        """`introduced`: the agent's own words come just before, and explain its first action."""
        scene, t = self._scene, self._scene.t
        keys = {item.key for item in items}
        self._proses = {key: each for key, each in self._proses.items() if key in keys}
        self._cards = {place: each for place, each in self._cards.items() if place[0] in keys}
        self._outputs: list[Node] = []
        self._sort_by_owner(items)
        rows = tuple(self._rows("", introduced))
        calls = sum(len(item.calls) for item in items if isinstance(item, Entry))
        has_detail = any(not isinstance(item, Step) for item in items)
        is_open = scene.opened.get(f"work {handle_of(self._key)}", has_detail)
        thinks = any(isinstance(item, Entry) and item.role == "reasoning" for item in items)
        count = t("1 tool call") if calls == 1 else t("{n} tool calls", n=calls) if calls else ""
        title = " · ".join(filter(None, (t("Reasoning") if thinks else t("Steps"), count)))
        head = disclosure(f"work {handle_of(self._key)}", is_open, "work-head", title)
        rail = Box("rail", "div", ' class="rail"', rows) if is_open else None
        return box("div", self._key, head, rail, *self._outputs, class_="work")

    def _sort_by_owner(self, items: Sequence[Item]) -> None:
        self._owned: dict[str, list[Item]] = defaultdict(list)
        self._started_by: dict[str, list[Subagent]] = defaultdict(list)
        depths = {"": 0}
        call_owners: dict[str, str] = {}
        for item in items:
            owner = item.owner if depths.get(item.owner, MAX_NESTING) < MAX_NESTING else ""
            if isinstance(item, Subagent) and item.id not in depths:
                if depths[parent := call_owners.get(item.call_id, owner)] < MAX_NESTING:
                    depths[item.id] = depths[parent] + 1
                if item.call_id in call_owners:
                    self._started_by[item.call_id].append(item)
                    continue
            elif isinstance(item, Entry):
                call_owners.update({call.id: owner for call in item.calls})
            self._owned[owner].append(item)

    def _rows(self, owner: str, explained: bool) -> Iterator[Node]:
        t, latest = self._scene.t, None
        for item in self._owned.pop(owner, ()):
            if isinstance(item, Step):
                label = h("span", item.name), status_badge(item.status, t)
                yield box("div", item.key, *label, class_="step")
            elif isinstance(item, Subagent):
                yield self._subagent(item)
            elif isinstance(item, Entry):
                if said := self._said(item, owner):
                    explained = True
                    yield said
                if not item.calls:
                    continue
                if not explained and not (latest and _overlap(latest, item.calls[0])):
                    note = h("p", t("No reasoning was given for this step."), class_="unsaid")
                    yield box("div", f"unsaid {item.key}", note)
                explained, latest = False, item.calls[-1]
                yield from self._calls(item)

    def _said(self, entry: Entry, owner: str) -> Box | None:
        scene = self._scene
        if entry.role == "activity":
            return self._activities[entry.key].draw(entry)
        if entry.role != "reasoning" and not entry.owner:
            return None  # its text stands in the transcript itself
        words: Node | None = media_of(entry.fields.get("content"), scene)
        if entry.text and entry.text.size:
            if entry.key not in self._proses:
                self._proses[entry.key] = Prose(scene)
            words = self._proses[entry.key].draw(entry)
        if not words:
            return None
        owner_label = h("p", entry.owner, class_="label") if entry.owner != owner else None
        inner = box("div", "said", owner_label, words)
        return box("div", entry.key, inner, class_="thought", data_role=entry.role, tabindex=0)

    def _calls(self, entry: Entry) -> Iterator[Node]:
        for position, call in enumerate(entry.calls):
            if not (card := self._cards.get((entry.key, position))):
                card = ToolCard(place_of(entry.key, position), self._scene)
                self._cards[entry.key, position] = card
            card.update(call)
            self._outputs += card.outputs
            yield card.card
            if call.id in self._started_by:
                yield from map(self._subagent, self._started_by.pop(call.id))

    def _subagent(self, subagent: Subagent) -> Box:
        t = self._scene.t
        head = h(
            "div",
            h("b", subagent.name),
            h("span", subagent.description, class_="about"),
            status_badge(subagent.status, t),
            class_="subagent-head",
        )
        result = as_text(subagent.result)
        return box(
            "div",
            subagent.key,
            head,
            Box("rail", "div", ' class="rail"', tuple(self._rows(subagent.id, False))),
            h("p", subagent.error, class_="complaint") if subagent.error else None,
            listing("result", result, t("Result")) if result else None,
            class_="subagent",
        )


def _overlap(earlier: Call, later: Call) -> bool:
    """Calls made at once are one step, though a server may give each a message of its own."""
    return earlier.result is None or earlier.ended > later.began > 0
