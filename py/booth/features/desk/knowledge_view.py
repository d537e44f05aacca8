"""The knowledge base page."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from booth.chat.problems import Problem
from booth.markdown import render_whole
from booth.markup import Box, Markup, Node, box, h
from booth.view.controls import button, icon_button, notice
from booth.view.scene import Scene
from booth.view.shell.access import ask_for_token
from booth.view.words import Words
from booth.wire.gateway import TOKEN_CODE
from booth.wire.simple import Answer, Document

KINDS = (".txt", ".md", ".pdf")


class Upload(NamedTuple):
    id: str
    name: str
    sent: float = 0  # from 0 to 1
    chunks: int | None = None
    problem: Problem | None = None

    @property
    def is_going(self) -> bool:
        return self.chunks is None and not self.problem


class KnowledgeState(NamedTuple):
    documents: Sequence[Document] | None = None
    uploads: tuple[Upload, ...] = ()
    has_samples: bool = False
    deleting: str = ""  # the document that waits for a confirmation
    problem: Problem | None = None
    question: str = ""
    answer: Answer | None = None
    failure: Problem | None = None  # of the question


def knowledge_page(state: KnowledgeState, scene: Scene) -> tuple[Node, ...]:
    t = scene.t
    troubles = [state.problem, state.failure, *(upload.problem for upload in state.uploads)]
    needs_token = any(each and each.code == TOKEN_CODE for each in troubles)
    field = h(
        "input",
        name="question",
        required=True,
        aria_label=t("Question"),
        placeholder=t("Ask your documents"),
        autocomplete="off",
    )
    asking = h(
        "form", field, h("button", t("Ask"), class_="primary"), class_="ask", data_submit="ask"
    )
    samples = button(t("Add the sample FAQ"), "upload-samples") if state.has_samples else None
    drop = h(
        "div",
        h("p", t("Drop .txt, .md or .pdf files here, up to 50 MB each.")),
        h("div", button(t("Upload"), "upload", "i-upload"), samples, class_="buttons"),
        class_="drop",
    )
    return (
        box(
            "div",
            "knowledge",
            box("div", "token", ask_for_token(t) if needs_token else None),
            h("h2", t("Ask a question")),
            asking,
            box("div", "answer", *_answer(state, scene), aria_live="polite"),
            h("h2", t("Documents")),
            drop,
            box(
                "div", "uploads", *(_upload(each, t) for each in state.uploads), aria_live="polite"
            ),
            box("div", "problem", state.problem and notice("error", *t.failure(state.problem))),
            _documents(state, t),
            class_="knowledge",
        ),
    )


def _answer(state: KnowledgeState, scene: Scene) -> Iterator[Node]:
    t, answer = scene.t, state.answer
    if state.failure:
        yield notice("error", *t.failure(state.failure))
    elif state.question and not answer:
        yield h("p", h("span", class_="pulse"), t("Searching…"), class_="aside")
    if not answer:
        return
    degraded = h("span", t("Degraded"), class_="badge warning") if answer["degraded"] else None
    why = answer.get("hint") or (t("No model wrote this answer.") if degraded else "")
    cited = [
        h(
            "li",
            h("b", f"[{c['no']}] {c['title']}"),
            _excerpt(c["excerpt"]) if "excerpt" in c else None,
        )
        for c in answer["citations"]
    ]
    yield h(
        "div",
        h("div", h("b", state.question), degraded, class_="card-head"),
        h("div", h("div", render_whole(answer["answer"], scene.markdown)), class_="prose"),
        h("ol", cited, class_="citations", aria_label=t("Sources")) if cited else None,
        h("p", why, class_="hint") if why else None,
        class_="card",
    )


def _excerpt(text: str) -> list[Markup]:
    """As plain lines, without the marks of Markdown's headings."""
    return [h("p", re.sub(r"^#{1,6}\s+", "", line)) for line in text.splitlines()]


def _upload(upload: Upload, t: Words) -> Box:
    state: Markup
    if upload.problem:
        message, hint = t.problem(upload.problem)
        return box("div", upload.id, notice("error", f"{upload.name}: {message}", hint))
    if upload.chunks is not None:
        stored = (
            t("1 chunk stored") if upload.chunks == 1 else t("{n} chunks stored", n=upload.chunks)
        )
        # One short line, so that it does not look like a second row of the list below.
        return box("div", upload.id, h("span", f"{upload.name} · {stored}", class_="status done"))
    if upload.sent < 1:
        state = h("progress", value=f"{upload.sent:.2f}", aria_label=t("Uploading"))
    else:
        state = h("span", t("Indexing…"), class_="status running")
    return box("div", upload.id, h("span", upload.name), state, class_="upload")


def _documents(state: KnowledgeState, t: Words) -> Node:
    if not state.documents:
        empty = "" if state.documents is None else t("There are no documents yet.")
        return h("p", empty, class_="hint")
    rows = []
    for document in state.documents:
        name, title, count = document["docId"], document["title"], document["chunks"]
        size = h("small", t("1 chunk") if count == 1 else t("{n} chunks", n=count))
        controls = [
            icon_button(
                "trash", t("Delete {title}", title=title), "confirm-deletion", data_key=name
            )
        ]
        if name == state.deleting:
            keep = button(t("Cancel"), "confirm-deletion", data_key="")
            controls = [keep, button(t("Delete"), "delete-document", "danger", data_key=name)]
        rows.append(box("li", name, h("b", title), size, *controls))
    return box("ul", "documents", *rows, class_="documents")
