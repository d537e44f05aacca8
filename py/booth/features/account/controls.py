"""The user's row in the sidebar, and the notices of signing in and out."""

import json

from booth.browser.platform.bridge import Js, now, spawn
from booth.browser.session import account
from booth.browser.shell.page import FEATURES, Page
from booth.chat import actions
from booth.chat.problems import Problem
from booth.markup import Markup, h
from booth.storage.store import StorageFailed
from booth.view.controls import button, notice

EXPIRED, CONFIRM = "session", "sign-out"
SIGNED_OUT = "auth/signed-out"
CHECK_EVERY = 5  # seconds, while a run cannot be rejoined

NOT_SIGNED_OUT = Problem(
    "You are still signed in: the server could not be reached.",
    "Check your connection, then try again.",
)
NOT_ERASED = Problem(
    "Your conversations could not be removed from this browser ({said}).",
    "Clear this site's data in the browser's settings.",
)
ROW = "display: flex; align-items: center; gap: 0.5rem; padding-inline-start: 0.55rem"
NAME = "flex: 1; overflow: hidden; text-overflow: ellipsis; white-space: nowrap"


class Account:
    def __init__(self, page: Page) -> None:
        self._page, self._settings = page, page.settings["account"]
        self._owner = page.settings.get("owner", "")
        self._is_back = account.arrive(self._owner)
        self._is_guest = not self._owner
        self._is_leaving = False
        self._troubles: object = None

    def register(self) -> None:
        FEATURES.sidebar_items.append(self._row)
        FEATURES.handlers["sign-in"] = self._sign_in
        if self._owner:
            FEATURES.handlers |= {"sign-out": self._ask, "confirm-sign-out": self._sign_out}
            FEATURES.on_access.append(self._send_again)
            FEATURES.after_paint.append(self._check_if_troubled)
            account.on_return(lambda: spawn(self._check()))
            account.on_sign_out(self._owner, lambda: spawn(self._erase_and_leave(SIGNED_OUT)))

    def _row(self, page: Page) -> Markup | None:
        t = page.t
        if not self._owner:
            return button(t("Sign in"), "sign-in", "quiet") if "signIn" in self._settings else None
        name = self._settings["name"]
        label = t("Signed in as {name}", name=name)
        who = h("b", name, title=label, dir="auto", style=NAME)
        leave = button(t("Sign out"), "sign-out", "quiet")
        return h("div", who, leave, role="group", aria_label=label, style=ROW)

    # An expired session

    def _check_if_troubled(self, page: Page) -> None:
        """A proxy may answer in any way, so after any failure the server is asked directly."""
        run, ending = page.live.run, page.live.ending
        troubles = (
            now() // CHECK_EVERY if run and run.link in ("reconnecting", "lost") else None,
            ending.key if ending and ending.problem else None,
            page.shell.notices.keys() - {EXPIRED, CONFIRM},
        )
        if troubles != self._troubles and (any(troubles) or EXPIRED in page.shell.notices):
            spawn(self._check())
        self._troubles = troubles

    async def _check(self) -> None:
        page, t = self._page, self._page.t
        try:
            # Where guests may enter, an ended session is answered as a guest's.
            self._is_guest = (
                json.loads(await account.fetch_settings({})).get("owner") != self._owner
            )
            if self._is_guest:
                raise account.NotSignedIn
        except account.NotSignedIn, ValueError:  # a proxy may answer with its login page
            if EXPIRED not in page.shell.notices and not self._is_leaving:
                hint = t("Your draft is kept, and an answer that has begun goes on.")
                again = button(t("Sign in"), "sign-in", "primary")
                page.notify(EXPIRED, notice("error", t("Your session has ended."), hint, again))
        except OSError:
            return
        else:
            if EXPIRED in page.shell.notices:  # they have signed in in another tab
                page.dismiss(EXPIRED)
                page.network.nudge()

    def _sign_in(self, page: Page, _: Js) -> None:
        account.leave_to_sign_in(self._settings.get("signIn", "") if self._is_guest else "")

    def _send_again(self, page: Page) -> None:
        problem = page.live.ending and page.live.ending.problem
        if self._is_back and problem and problem.code == "401":
            page.act(actions.Retried())
        self._is_back = False

    # Signing out

    async def _ask(self, page: Page, element: Js) -> None:
        if not await account.has_conversations(self._owner):
            return await self._sign_out(page, element)
        t = page.t
        warning = t("Signing out deletes the conversations that only this browser holds.")
        hint = t("To keep one, export it from its menu first.")
        buttons = h(
            "div",
            button(t("Cancel"), "dismiss", data_key=CONFIRM),
            button(t("Delete and sign out"), "confirm-sign-out", "danger"),
            class_="buttons",
        )
        parts = h("p", warning), h("p", hint, class_="hint"), buttons
        page.notify(CONFIRM, h("div", parts, class_="card", role="alertdialog", aria_label=warning))
        return page.focus(f"[data-key={CONFIRM}]")

    async def _sign_out(self, page: Page, _: Js) -> None:
        if self._is_leaving:
            return
        self._is_leaving = True
        page.dismiss(CONFIRM)
        try:
            url = await account.end_session(self._settings["signOut"])
        except account.NotSignedIn:  # a proxy's session has ended already
            url = "./"
        except OSError:
            self._is_leaving = False
            page.complain(NOT_SIGNED_OUT)
            return
        account.announce_sign_out(self._owner)
        await self._erase_and_leave(url)

    async def _erase_and_leave(self, url: str) -> None:
        self._is_leaving = True
        try:
            await account.erase(self._owner)
        except StorageFailed as error:
            self._is_leaving = False
            self._page.complain(NOT_ERASED._replace(said=error.reason))
        else:
            account.leave(url)
