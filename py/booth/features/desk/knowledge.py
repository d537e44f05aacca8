"""The knowledge base page: its requests, and what they left on screen."""

from contextlib import suppress
from urllib.parse import quote

from pydantic import TypeAdapter

from booth.browser.net.requests import Client, RequestFailed, accepted, understood
from booth.browser.platform import bridge
from booth.browser.platform.bridge import Js
from booth.browser.platform.forms import value_of
from booth.browser.platform.upload import post_file
from booth.browser.shell.page import FEATURES, Page
from booth.chat import problems
from booth.chat.problems import Problem
from booth.features.desk.knowledge_view import KINDS, KnowledgeState, Upload, knowledge_page
from booth.markup import Node
from booth.wire import simple

MAX_UPLOAD = 50 * 2**20

WRONG_KIND = Problem("Only .txt, .md and .pdf files can be added.")
TOO_LARGE = Problem("The file is larger than the limit of 50 MB.")

_DOCUMENTS = TypeAdapter(list[simple.Document])
_INGESTED = TypeAdapter(simple.Ingested)
_ANSWER = TypeAdapter(simple.Answer)
_SAMPLES = TypeAdapter(list[dict[str, str]])


class Knowledge:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._state = KnowledgeState()
        self._samples: list[dict[str, str]] = []
        self._drawn: tuple[object, tuple[Node, ...]] = None, ()

    @property
    def _client(self) -> Client:
        assert self._page.threads
        return self._page.threads.client()

    def draw(self) -> tuple[Node, ...]:
        scene = self._page.scene
        if self._drawn[0] != (source := (self._state, scene.revision)):
            self._drawn = source, knowledge_page(self._state, scene)
        return self._drawn[1]

    def _set(self, **changes: object) -> None:
        self._state = self._state._replace(**changes)  # type: ignore[arg-type]
        self._page.repaint()

    async def refresh(self) -> None:
        """Raises RequestFailed."""
        self._set(documents=await self._client.ask(_DOCUMENTS, "kb/documents"))

    async def open(self) -> None:
        self._set(problem=None)
        try:
            await self.refresh()
        except RequestFailed as failure:
            return self._set(problem=failure.problem)
        if self._client.endpoint.is_scripted and not self._samples:
            with suppress(RequestFailed):
                self._samples = await self._client.ask(_SAMPLES, "kb/samples")
        return self._set(has_samples=bool(self._samples))

    async def upload(self, files: list[Js]) -> None:
        """One at a time, so that a bad file never holds up, or hides, the others."""
        self._set(uploads=tuple(each for each in self._state.uploads if each.is_going))
        for file in files:
            upload = Upload(bridge.new_id(), file.name)
            try:
                if not file.name.lower().endswith(KINDS):
                    raise RequestFailed(WRONG_KIND)
                if file.size > MAX_UPLOAD:
                    raise RequestFailed(TOO_LARGE)
                self._show(upload)
                stored = understood(_INGESTED, await self._post(file, upload))
            except RequestFailed as failure:
                self._show(upload._replace(problem=failure.problem))
            else:
                self._show(upload._replace(chunks=stored["chunks"]))
                await self.open()

    async def upload_samples(self) -> None:
        await self.upload([bridge.text_file(s["fileName"], s["text"]) for s in self._samples])

    async def delete(self, name: str) -> None:
        try:
            url = f"{self._client.endpoint.desk}kb/documents/{quote(name, safe='')}"
            await self._client.send("DELETE", url)
        except RequestFailed as failure:
            if failure.problem.code != "404":  # somebody else was first
                return self._set(problem=failure.problem, deleting="")
        unfinished = tuple(each for each in self._state.uploads if each.chunks is None)
        self._set(deleting="", uploads=unfinished)
        return await self.open()

    def confirm_deletion(self, name: str) -> None:
        self._set(deleting=name)

    async def ask(self, question: str) -> None:
        self._set(question=question, answer=None, failure=None)
        try:
            outcome: dict[str, object] = {
                "answer": await self._client.ask(_ANSWER, "kb/query", {"question": question})
            }
        except RequestFailed as failure:
            outcome = {"failure": failure.problem}
        if self._state.question == question:
            self._set(**outcome)

    def _show(self, upload: Upload) -> None:
        uploads = {each.id: each for each in self._state.uploads} | {upload.id: upload}
        self._set(uploads=tuple(uploads.values()))

    async def _post(self, file: Js, upload: Upload) -> str:
        client = self._client
        status, text = await post_file(
            f"{client.endpoint.desk}kb/ingest",
            await client.headers(),
            file,
            lambda sent: self._show(upload._replace(sent=sent)),
        )
        if not status:
            cause, detail = client.why_unreachable()
            raise RequestFailed(problems.FAILED[cause]._replace(said=detail))
        return accepted(status, text)


@FEATURES.handler("upload")
def choose_documents(page: Page, _: Js) -> None:
    bridge.choose_files("upload-files", ",".join(KINDS), multiple=True)


@FEATURES.handler("upload-files")
async def upload_files(page: Page, files: list[Js]) -> None:
    await page.part(Knowledge).upload(files)


@FEATURES.handler("upload-samples")
async def upload_samples(page: Page, _: Js) -> None:
    await page.part(Knowledge).upload_samples()


@FEATURES.handler("confirm-deletion")
def confirm_deletion(page: Page, button: Js) -> None:
    page.part(Knowledge).confirm_deletion(button.dataset.key)
    page.focus(".documents .danger" if button.dataset.key else "[data-action=upload]")


@FEATURES.handler("delete-document")
async def delete_document(page: Page, button: Js) -> None:
    await page.part(Knowledge).delete(button.dataset.key)
    page.focus("[data-action=upload]")


@FEATURES.handler("ask")
async def ask(page: Page, form: Js) -> None:
    if question := value_of(form, "question").strip():
        await page.part(Knowledge).ask(question)
