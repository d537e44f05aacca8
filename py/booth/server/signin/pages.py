"""The few pages that a person sees while not signed in."""

from html import escape
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response


class Wording(NamedTuple):
    title: str
    text: str
    link: str


type Message = dict[str, Wording]  # by language

SIGNED_OUT = {
    "en": Wording(
        "You are signed out", "Your conversations are no longer in this browser.", "Sign in"
    ),
    "zh": Wording("你已退出登录", "此浏览器中已不再保存你的对话。", "登录"),
}
ERASED = {
    "en": Wording(
        "Your conversations are no longer in this browser",
        "You are still signed in to the site around this chat. Sign out there too.",
        "Back to the chat",
    ),
    "zh": Wording(
        "此浏览器中已不再保存你的对话", "你仍登录着此聊天所在的网站，请同时在那里退出。", "返回聊天"
    ),
}
NOT_SIGNED_IN = {
    "en": Wording("You are not signed in", "Sign in to this site, then come back.", "Try again"),
    "zh": Wording("你尚未登录", "请先登录本网站，然后再回来。", "重试"),
}
NOT_ALLOWED = {
    "en": Wording(
        "This account may not use this chat", "Ask its owner to let you in.", "Use another account"
    ),
    "zh": Wording("此账号无权使用该聊天", "请联系其所有者为你开通。", "使用其他账号"),
}
FAILED = {
    "en": Wording(
        "Signing in did not work", "If it happens again, tell this site's owner.", "Try again"
    ),
    "zh": Wording("登录未成功", "如果再次出现，请告知本网站的所有者。", "重试"),
}

_HEADERS = {"cache-control": "no-store", "referrer-policy": "no-referrer"}
_PAGE = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<style>
body {{ margin: 0; background: light-dark(#fdfdfc, #1a1b1b); color: light-dark(#1c1f1e, #e9ebe9) }}
main {{ max-width: 28rem; margin: 28vh auto 0; padding: 0 1.5rem; text-align: center }}
main {{ font: 1rem/1.6 system-ui, sans-serif; overflow-wrap: anywhere }}
h1 {{ font-size: 1.35rem; font-weight: 600; line-height: 1.3 }}
a {{ display: inline-block; padding: 0.6rem 1.2rem; border-radius: 0.6rem; text-decoration: none }}
a {{ background: light-dark(#0f6b62, #62cfc0); color: light-dark(#fff, #000) }}
</style>
<main><h1>{title}</h1><p>{text}</p><p>{detail}</p><a href="{url}">{link}</a></main>
"""
# A server never sees the fragment, which names the conversation. features/account reads this key.
_DETOUR = """<!doctype html>
<meta name="color-scheme" content="light dark">
<a href="{url}" hidden></a>
<script>
try {{ if (location.hash) sessionStorage.setItem("booth return to", location.hash) }} catch {{}}
location.replace(document.links[0].href);
</script>
"""


def message(
    request: Request, wordings: Message, url: str, status: int = 200, detail: str = ""
) -> Response:
    asked = request.query_params.get("lang") or request.headers.get("accept-language", "")
    language = asked[:2] if asked[:2] in wordings else "en"
    fields = {**wordings[language]._asdict(), "url": url, "detail": detail, "language": language}
    page = _PAGE.format_map({name: escape(text) for name, text in fields.items()})
    return HTMLResponse(page, status, _HEADERS)


def to_login(request: Request, url: str) -> Response:
    is_browser = {"sec-fetch-site", "upgrade-insecure-requests"} & {*request.headers}
    if is_browser:
        return HTMLResponse(_DETOUR.format(url=escape(url)), 401, _HEADERS)
    return RedirectResponse(url, 303, _HEADERS)
