"""One message's text as Markdown, kept up with the thread."""

from dataclasses import replace

from booth.chat.items import Entry
from booth.chat.text import Text
from booth.markdown import Document, Options
from booth.markup import Box, Node, box
from booth.view.controls import disclosure
from booth.view.handles import handle_of
from booth.view.scene import Scene
from booth.view.words import Words
from booth.wire.think_tags import ThinkSplitter

SECTION = 12  # blocks; the browser skips a section that is out of sight


def alert_labels(t: Words) -> dict[str, str]:
    return {
        "note": t("Note"),
        "tip": t("Tip"),
        "important": t("Important"),
        "warning": t("Warning"),
        "caution": t("Caution"),
    }


class Prose:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._key = ""
        self._start_over()

    def _start_over(self) -> None:
        self._text, self._finished = Text(), False
        self._splitter = ThinkSplitter()
        self._answer = _Sections(self._scene, self._options())
        self._reasoning: _Sections | None = None

    def _options(self) -> Options:
        options = self._scene.markdown
        if not (cite := options.citation_in):
            return options
        return replace(options, citation=lambda number: cite(self._key, number))

    def draw(self, entry: Entry) -> Box:
        self._key, text = entry.key, entry.text or Text()
        added = "" if text is self._text else text.after(self._text)
        if added is None or (added and self._finished):
            self._start_over()
            added = str(text)
        self._text = text
        self._finished |= not entry.streaming
        reasoning, added = self._splitter.feed(added, self._finished)
        answer = self._answer.draw(added, self._finished)
        if not self._reasoning and (reasoning := reasoning.lstrip()):
            self._reasoning = _Sections(self._scene, self._scene.markdown)
        if not self._reasoning:
            return answer
        thought = self._reasoning.draw(reasoning, self._finished or not self._splitter.is_thinking)
        if entry.role == "reasoning" or entry.owner:  # it is in a panel of work already
            return box("div", "thinking", thought._replace(key="thought"), answer)
        return box("div", "thinking", self._panel(entry, thought), answer, class_="thinking")

    def _panel(self, entry: Entry, thought: Box) -> Box:
        key = f"think {handle_of(entry.key)}"
        is_open = self._scene.opened.get(key, True)
        head = disclosure(key, is_open, "work-head", self._scene.t("Reasoning"))
        said = box("div", "said", thought)
        scroller = box("div", "thought", said, class_="thought", data_role="reasoning", tabindex=0)
        rail = box("div", "rail", scroller, class_="rail") if is_open else None
        return box("div", "reasoning", head, rail, class_="work")


class _Sections:
    """One Markdown document, with its blocks in sections."""

    def __init__(self, scene: Scene, options: Options) -> None:
        self._scene = scene
        self._document = Document(options)
        self._revision = scene.revision
        self._blocks: tuple[Node, ...] = ()
        self._sections: tuple[Box, ...] = ()

    def draw(self, added: str, is_finished: bool) -> Box:
        scene, document = self._scene, self._document
        document.feed(added)
        if is_finished:
            document.finish()
        if self._revision != scene.revision:
            self._revision = scene.revision
            document.refresh()
        blocks = document.render(scene.out_of_time)
        scene.behind |= document.unfinished
        if blocks is not self._blocks:
            self._blocks, self._sections = blocks, self._in_sections(blocks)
        return Box("prose", "div", ' class="prose"', self._sections)

    def _in_sections(self, blocks: tuple[Node, ...]) -> tuple[Box, ...]:
        sections = list(self._sections[: -(-len(blocks) // SECTION)])
        for number, start in enumerate(range(0, len(blocks), SECTION)):
            children = blocks[start : start + SECTION]
            if number == len(sections) or sections[number].children != children:
                sections[number : number + 1] = [Box(str(number), "div", "", children)]
        return tuple(sections)
