"""The Boxes that are still being filled, or that hold something to be drawn again."""

from collections.abc import Callable

from booth.markup import Box, Markup, Node

DETAILS_END = "</details>"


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
        # Where each `<details>` opens or closes among the nodes: index, tag, depth after it.
        self.details: list[tuple[int, str, int]] = []
        self.is_complete = False
        self.changed: dict[Container, None] = parent.changed if parent else {}  # shared by the tree
        self._index = len(parent.nodes) if parent else 0
        self._opening = (f"{tag}{self._index}", tag, attributes)
        self._frame = frame
        if parent:
            parent.nodes.append(Markup())

    @property
    def details_depth(self) -> int:
        return self.details[-1][2] if self.details else 0

    def mark_details(self, tag: str) -> None:
        depth = self.details_depth + (-1 if tag == DETAILS_END else 1)
        self.details.append((len(self.nodes), tag, depth))

    def children(self) -> tuple[Node, ...]:
        """The nodes, with those between `<details>` and `</details>` put into that element."""
        if not self.details:
            return tuple(self.nodes)
        stack: list[tuple[str, str, list[Node]]] = [("", "", [])]

        def close(stays_open: bool) -> None:
            key, tag, nodes = stack.pop()
            attributes = ' open=""' if stays_open or "open" in tag else ""
            if nodes:
                stack[-1][2].append(Box(key, "details", attributes, tuple(nodes)))

        start = 0
        for number, (index, tag, _) in enumerate(self.details):
            stack[-1][2].extend(self.nodes[start:index])
            start = index
            if tag == DETAILS_END:
                close(False)
            else:
                stack.append((f"details{number}", tag, []))
        stack[-1][2].extend(self.nodes[start:])
        while len(stack) > 1:  # a tag that is never closed must not hide the rest of the answer
            close(self.is_complete)
        return tuple(stack[0][2])

    def publish(self) -> None:
        if self.parent:
            box = Box(*self._opening, self.children())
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
