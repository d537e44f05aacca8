"""Components that show something: text, icons, pictures, video and sound."""

import re
from urllib.parse import urlsplit

from booth.a2ui.components.icons import ICONS
from booth.a2ui.model import as_object, as_text
from booth.a2ui.painter import Part
from booth.markdown import Options, render_whole
from booth.markdown.links import is_embedded, normalize
from booth.markup import Box, Markup, h, to_html
from booth.wire.tolerance import JsonObject

TEXTS = "body caption h1 h2 h3 h4 h5"
IMAGES = "mediumFeature icon avatar smallFeature largeFeature header"

# With no mark that Markdown reads; or a bare "1." or "-", which it would take for an empty list.
_PLAIN = re.compile(r"(?![-+] |\d+[.)] )[^\n\\`*_~#>\[<&|@/]*|\s*(?:\d+[.)]|[*#>+-])\s*")
# What is drawn otherwise after a click, or once a module has loaded.
_LATE = re.compile(r"!\[|```|~~~|\$[^$]+\$|\\[(\[]")
_HEADING = re.compile(r"<h([1-6])")
_HEADING_END = re.compile(r"</h[1-6]>")
# Not `///host`, in which a browser finds a host and `urlsplit` finds none.
_WEB = re.compile(r"(?!///)(?:https?://[^/]|/|[^:]*$)", re.IGNORECASE)
_EMBEDDED_MEDIA = re.compile(r"data:(?:audio|video)/[\w.+-]+;base64,[\w+/=]*", re.ASCII)


def text(part: Part) -> Box:
    words, variant = part.text("text"), part.option("variant", TEXTS)
    drawn, options = h("p", words, dir="auto"), part.painter.setting.markdown
    if _LATE.search(words):
        drawn, part.painter.is_volatile = _markdown(words, options), True
    elif not _PLAIN.fullmatch(words):
        drawn = part.painter.prose[words] = part.painter.last_prose.get(words) or _markdown(
            words, options
        )
    is_heading = variant.startswith("h") and "<h2" not in drawn and not part.is_in_button
    heading: JsonObject = (
        {"role": "heading", "aria_level": 2} if is_heading and words.strip() else {}
    )
    return part.box("div", f"text prose a2-{variant}", h("div", drawn), **heading)


def _markdown(words: str, options: Options) -> Markup:
    """Agents pick a heading's level for its size, so all get the same one in the page's outline."""
    html = to_html(render_whole(words, options))
    return Markup(_HEADING_END.sub("</h2>", _HEADING.sub(r'<h2 data-size="\1"', html)))


def icon(part: Part) -> Box:
    given = part.value("name")
    drawn = part.painter.evaluator.counted(as_text(as_object(given).get("svgPath")))
    name = "" if drawn else as_text(given)[:50]
    shape = _svg(drawn, "a2-filled") if drawn else named_icon(name)
    # Inside a button it may be all that names it.
    label = part.label or (_spelled_out(name) if part.is_in_button else "")
    named: JsonObject = {"role": "img", "aria_label": label} if label else {}
    return part.box("span", "icon", shape, is_named=True, **named)


def _spelled_out(name: str) -> str:
    return "".join(f" {each.lower()}" if each.isupper() else each for each in name)


def named_icon(name: str) -> Markup:
    """Models also write `arrow_back`, and names from outside the catalog."""
    first, *rest = name.split("_")
    name = first + "".join(map(str.capitalize, rest))
    kind = "a2-solid" if name in ("star", "favorite") else None
    return _svg(ICONS.get(name, "M12 10a2 2 0 1 0 0 4 2 2 0 0 0 0-4z"), kind)


def _svg(path: str, kind: str | None) -> Markup:
    return h("svg", h("path", d=path), viewBox="0 0 24 24", class_=kind, aria_hidden="true")


def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _url(part: Part, name: str) -> str:
    """Empty unless it is one that may be loaded, now or after a click."""
    url = part.text(name)
    if is_embedded(url) or _EMBEDDED_MEDIA.fullmatch(url):
        return url
    return url if _WEB.match(url := normalize(url)) else ""


def _is_held(part: Part, url: str) -> bool:
    """The agent chose the URL, and could carry data to another host in it."""
    if url.startswith("data:") or part.painter.setting.markdown.may_load_image(url):
        return False
    part.painter.is_volatile = True
    return True


def _offer(part: Part, url: str, icon: str, label: str, about: str, action: str) -> Markup:
    title = f"{about}\n{label}".strip()
    if part.is_in_button:
        return h("span", named_icon(icon), class_="a2-held", role="img", aria_label=about or label)
    inside = named_icon(icon), h("span", label)
    named = {"aria_label": f"{label}: {about}" if about else label, "title": title}
    return h(
        "button", inside, type="button", class_="a2-held", data_action=action, data_url=url, **named
    )


def image(part: Part) -> Box:
    variant = part.option("variant", IMAGES)
    url, about = _url(part, "url"), part.text("description") or part.label
    if not url:
        shown = h("span", named_icon("photo"), class_="a2-held", title=about or None)
    elif _is_held(part, url):
        part.painter.held.append(url)
        label = part.t("Load images from {host}", host=host_of(url) or part.t("this site"))
        shown = _offer(part, url, "photo", label, about, "a2ui-images")
    else:
        fit = part.option("fit", "fill contain cover none scaleDown").replace("D", "-d")
        loading = {"loading": "lazy", "referrerpolicy": "no-referrer"}
        shown = h("img", src=url, alt=about, style=f"object-fit:{fit}", **loading)
    return part.box("div", f"image a2-{variant}", shown, is_named=True)


def video(part: Part) -> Box:
    return _player(part, "video", "play", part.t("Load video from {host}"))


def audio(part: Part) -> Box:
    return _player(part, "audio", "volumeUp", part.t("Load audio from {host}"))


def _player(part: Part, tag: str, icon: str, label: str) -> Box:
    url, about = _url(part, "url"), part.text("description")
    if not url:
        shown = h("span", named_icon(icon), class_="a2-held")
    elif _is_held(part, url):
        label = label.replace("{host}", host_of(url) or part.t("this site"))
        shown = _offer(part, url, icon, label, "", "load-image")
    else:
        poster = _url(part, "posterUrl")
        is_allowed = poster and (
            host_of(poster) == host_of(url) != "" or not _is_held(part, poster)
        )
        named = part.label or about or None
        shown = h(
            tag, src=url, controls=True, poster=poster if is_allowed else None, aria_label=named
        )
    caption = h("p", about, class_="hint") if about else None
    return part.box("div", tag, shown, caption, is_named=True)
