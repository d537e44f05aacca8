"""One message's text as Markdown, kept up with the thread."""

from booth.chat.items import Entry
from booth.chat.text import Text
from booth.markdown import Document
from booth.markup import Box, Node
from booth.view.scene import Scene

SECTION = 12  # blocks; the browser skips a section that is out of sight


class Prose:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._start_over()

    def _start_over(self) -> None:
        self._document = Document(self._scene.markdown)
        self._text, self._finished = Text(), False
        self._revision = self._scene.revision
        self._blocks: tuple[Node, ...] = ()
        self._sections: tuple[Box, ...] = ()

    def draw(self, entry: Entry) -> Box:
        scene, text = self._scene, entry.text or Text()
        added = "" if text is self._text else text.after(self._text)
        if added is None or (added and self._finished):
            self._start_over()
            added = str(text)
        document, self._text = self._document, text
        document.feed(added)
        if not entry.streaming and not self._finished:
            self._finished = True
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
