"""Which addresses may be linked or loaded, and their markup."""

import re
from html import escape

import mdurl
from markdown_it.common.normalize_url import normalizeLink

from booth.markdown.options import Options
from booth.markup import Markup, h

_NORMAL = re.compile(r"https?://[a-z0-9.-]+(?:/[\w/.?=&#~+-]*)?", re.ASCII)
_SCHEME = re.compile(r"([^/?#:]*):")
# No SVG: opened in a tab of its own, it runs scripts.
_EMBEDDED = re.compile(r"data:image/(?:png|jpeg|gif|webp|avif);base64,[a-z0-9+/=]*", re.I | re.A)


def normalize(url: str) -> str:
    """Percent-encoded, so that no space, control character or backslash hides a scheme or host."""
    return url if _NORMAL.fullmatch(url) or is_embedded(url) else normalizeLink(url)


def is_embedded(url: str) -> bool:
    return _EMBEDDED.fullmatch(url) is not None


def _has_scheme(url: str, *allowed: str) -> bool:
    scheme = _SCHEME.match(url)
    return scheme is None or scheme[1].lower() in allowed


def may_link(url: str) -> bool:
    return _has_scheme(url, "http", "https", "mailto", "tel")


def link_tag(url: str, title: str) -> str:
    titled = f' title="{escape(title)}"' if title else ""
    return f'<a href="{escape(url)}"{titled} target="_blank" rel="noopener noreferrer">'


def image(url: str, alt: str, options: Options, title: str = "") -> Markup:
    """The image, or a button that asks before any request is made. Other schemes stay text."""
    url = normalize(url)
    if not is_embedded(url):
        if not url or not _has_scheme(url, "http", "https"):
            return h("span", alt or url)
        if not options.may_load_image(url):
            host = mdurl.parse(url, slashes_denote_host=True).hostname or url
            return h(
                "button",
                options.load_image_label.replace("{host}", host),
                type="button",
                class_="remote-image",
                data_action="load-image",
                data_url=url,
                title=alt or None,
            )
    return h(
        "img", src=url, alt=alt, title=title or None, loading="lazy", referrerpolicy="no-referrer"
    )
