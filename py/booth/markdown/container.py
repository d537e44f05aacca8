"""The Boxes that are still being filled, or that hold something to be drawn again."""

from collections.abc import Callable

from booth.markup import Box, Markup, Node


class Container:
    """Is appended to its parent's nodes. `frame` puts fixed markup around its Box."""

    def __init__(
        self,
        parent: Container | None,
        tag: str,
        attributes: str = "",
        frame: Callable[[Box], Box] | None = None,
    ) -> None:
        self.parent = parent
        self.nodes: list[Node] = []
        self.pending = ""  # text that does not fill a run yet
        self.changed: dict[Container, None] = parent.changed if parent else {}  # shared by the tree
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
            containers = list(self.changed)
            self.changed.clear()
            for container in containers:
                container.publish()
                if container.parent:
                    self.changed[container.parent] = None
