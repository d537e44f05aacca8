"""The Boxes that are still being filled, or that hold something to be drawn again."""

from collections.abc import Callable

from booth.markup import Box, Markup, Node


class Branch:
    """Takes the next place among its parent's nodes. `frame` puts fixed markup around its Box."""

    def __init__(
        self,
        parent: Branch | None,
        tag: str,
        attributes: str = "",
        frame: Callable[[Box], Box] | None = None,
    ) -> None:
        self.parent = parent
        self.nodes: list[Node] = []
        self.pending = ""  # text that does not fill a run yet
        self.changed: dict[Branch, None] = parent.changed if parent else {}  # one for the tree
        self._index = len(parent.nodes) if parent else 0
        self._opening = (f"{tag}{self._index}", tag, attributes)
        self._frame = frame
        if parent:
            parent.nodes.append(Markup())

    def publish(self) -> None:
        if self.parent:
            box = Box(*self._opening, tuple(self.nodes))
            self.parent.nodes[self._index] = self._frame(box) if self._frame else box

    def replace(self, index: int, node: Node) -> None:
        if self.nodes[index] != node:
            self.nodes[index] = node
            self.changed[self] = None

    def publish_changes(self) -> None:
        while self.changed:
            branches = list(self.changed)
            self.changed.clear()
            for branch in branches:
                branch.publish()
                if branch.parent:
                    self.changed[branch.parent] = None
