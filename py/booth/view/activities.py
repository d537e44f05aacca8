"""Activities: progress, a missing MCP server, and any other kind as its data."""

from booth.chat.items import Entry
from booth.markup import Box, Markup, Node, box, h
from booth.view.controls import disclosure, notice
from booth.view.handles import handle_of
from booth.view.scene import Scene, Throttled
from booth.view.values import as_text, listing, pretty
from booth.view.words import Words
from booth.wire.tolerance import JsonObject


class Activity:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._data: Throttled[Box] = Throttled()

    def draw(self, entry: Entry) -> Box:
        return box("div", entry.key, self._card(entry), data_role="activity")

    def _card(self, entry: Entry) -> Node:
        scene, kind, content = self._scene, entry.fields["activityType"], entry.fields["content"]
        if scene.renderers.knows(entry):
            return scene.renderers.draw(entry)
        if kind == "progress" and (drawn := _progress(content, scene.t)):
            return drawn
        if kind == "MCP server unavailable" and content.keys() == {"servers"}:
            said = scene.t("MCP server unavailable: {servers}", servers=as_text(content["servers"]))
            return notice("info", said, scene.t("The chat goes on without those tools."))
        key, details = f"activity {handle_of(entry.key)}", None
        if is_open := scene.opened.get(key, True):
            data = self._data.get(
                content, lambda: listing("content", pretty(content), scene.t("Details")), False
            )
            scene.behind |= self._data.stale
            details = box("div", "details", data, class_="tool-details")
        head = disclosure(key, is_open, "tool-head", h("code", kind))
        return box("div", "card", head, details, class_="tool")


def _progress(content: JsonObject, t: Words) -> Markup | None:
    done, total = content.get("done"), content.get("total")
    if not isinstance(done, int) or not isinstance(total, int) or content.keys() - _PROGRESS:
        return None
    title = as_text(content.get("title")) or t("Progress")
    head = h("div", h("b", title), h("span", f"{done} / {total}"), class_="card-head")
    return h("div", head, h("progress", value=done, max=total, aria_label=title), class_="card")


_PROGRESS = {"title", "done", "total"}
