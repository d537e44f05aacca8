"""Good answer and Bad answer, with an optional comment."""

import asyncio
from contextlib import suppress

from booth.browser.platform.bridge import Js, is_narrow, keyed, spawn
from booth.browser.platform.forms import value_of
from booth.browser.shell.page import FEATURES, Page
from booth.chat.items import Entry
from booth.features.history.api import Api
from booth.markup import Content, Markup, h
from booth.storage.store import ServerFailed, StorageFailed
from booth.storage.sync import MAX_COMMENT
from booth.view.controls import button, icon_button
from booth.view.handles import handle_of, key_of
from booth.wire.tolerance import JsonObject


class Feedback:
    """For the conversation on screen."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self.thread_id = ""
        self.verdicts: dict[str, JsonObject] = {}  # by message
        self.commenting = ""  # the message whose comment form is open
        self._sending = asyncio.Lock()

    def follow(self) -> None:
        page = self._page
        if page.current and page.live.id != self.thread_id:
            self.thread_id, self.verdicts = page.live.id, {}
            self.commenting = ""
            if page.current.is_stored:
                spawn(self._load(self.thread_id, self.verdicts))

    def offer_comment(self, message: str) -> None:
        self.commenting = message
        self._page.redraw()

    async def put(self, message: str, rating: str, comment: str = "") -> bool:
        page, verdicts, before = self._page, self.verdicts, self.verdicts.get(message, {})
        verdict = verdicts[message] = {"message": message, "rating": rating, "comment": comment}
        conversation = page.current
        assert conversation
        page.redraw()
        try:
            async with self._sending:  # in the order of the clicks
                await conversation.saved()
                await page.part(Api)("PUT", "feedback", verdict, thread=conversation.thread.id)
        except ServerFailed as error:
            if verdicts[message] is verdict:
                verdicts[message] = before
            page.complain(error.problem)
            page.redraw()
            return False
        return verdicts is self.verdicts and verdicts[message] is verdict

    async def _load(self, thread_id: str, verdicts: dict[str, JsonObject]) -> None:
        with suppress(StorageFailed):  # the buttons still work
            for each in await self._page.part(Api)("GET", "feedback", thread=thread_id):
                verdicts.setdefault(each["message"], each)
                self._page.redraw()


def buttons(page: Page, entry: Entry) -> Content:
    if entry.role != "assistant" or page.preview:
        return None
    given = page.part(Feedback).verdicts.get(entry.key, {}).get("rating")
    thumbs = [
        icon_button(
            rating,
            label,
            f"rate-{rating}",
            data_key=handle_of(entry.key),
            aria_pressed=str(rating == given).lower(),
        )
        for rating, label in (("good", page.t("Good answer")), ("bad", page.t("Bad answer")))
    ]
    is_open = page.part(Feedback).commenting == entry.key
    return thumbs, _comment_form(page, handle_of(entry.key)) if is_open else None


@FEATURES.handler("rate-good")
@FEATURES.handler("rate-bad")
async def rate(page: Page, pressed: Js) -> None:
    """A second press takes it back."""
    action, handle, feedback = pressed.dataset.action, pressed.dataset.key, page.part(Feedback)
    rating, key = action.removeprefix("rate-"), key_of(handle)
    if feedback.verdicts.get(key, {}).get("rating") == rating:
        rating = ""
    feedback.offer_comment("")
    page.focus(keyed(action, handle))
    if await feedback.put(key, rating) and rating:
        feedback.offer_comment(key)
        if not is_narrow() and not page.composer.field.value:
            page.focus(".feedback textarea")


def _comment_form(page: Page, handle: str) -> Markup:
    t = page.t
    field = h("textarea", name="comment", rows=2, maxlength=MAX_COMMENT, dir="auto")
    label = h("label", h("span", t("Thank you. Would you like to add a comment?")), field)
    about = h("p", t("The site's owner can read your question and this answer."), class_="hint")
    skip = button(t("No thanks"), "skip-comment")
    choices = h("div", skip, h("button", t("Send comment"), class_="primary"), class_="buttons")
    kind = {"class_": "card fields feedback", "data_submit": "comment", "data_message": handle}
    return h("form", label, about, choices, **kind)


@FEATURES.handler("comment")
async def comment(page: Page, pressed: Js) -> None:
    form, feedback = pressed.closest("form"), page.part(Feedback)
    handle = form.dataset.message
    rating = feedback.verdicts.get(key_of(handle), {}).get("rating")
    if rating and await feedback.put(key_of(handle), rating, value_of(form, "comment").strip()):
        close_comment(page, form)


@FEATURES.handler("skip-comment")
def close_comment(page: Page, pressed: Js) -> None:
    page.focus(keyed("rate-bad", pressed.closest("form").dataset.message))
    page.part(Feedback).offer_comment("")
