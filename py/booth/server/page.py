"""Serves the built site, and the files that are read anew for each visit."""

import asyncio
import hashlib
import json
import mimetypes
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from booth.server.errors import SetupError, refusal
from booth.settings import Settings, SettingsError, parse_settings
from booth.site import BuildError, ensure_site
from booth.site.extras import site_extras
from booth.site.unpacking import gzipped, unpacked

EXTRAS = re.compile(r"settings\.json|app\.py|packages\.zip|custom\.css|wording\.[\w-]+\.json")
ENCODINGS = {"br": ".br", "zstd": ".zst", "gzip": ".gz"}
FILE_NAME = re.compile(r"(assets/(\w[\w.@-]{0,200}/){0,4})?\w[\w.@-]{0,200}", re.ASCII)
# Browsers insist on these, and the system's own table may lack or mistake them.
MEDIA_TYPES = {
    ".wasm": "application/wasm",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".woff2": "font/woff2",
}
IMMUTABLE = "public, max-age=31536000, immutable"


@dataclass(frozen=True)
class Customization:
    """The owner's changes to the page."""

    settings: Settings | Path | None = None
    app: Path | None = None
    packages: Sequence[str] = ()

    def check(self) -> None:
        self.own_settings()
        if self.app and not self.app.is_file():
            raise SetupError(f"There is no file {self.app}")

    def own_settings(self) -> Settings:
        try:
            if isinstance(self.settings, Path):
                own = parse_settings(self.settings.read_text("utf-8-sig"))
                for key in ("stylesheet", "translations"):  # paths, from the settings' own folder
                    if key in own:
                        own[key] = str(self.settings.parent / own[key])
                return own
            return parse_settings(json.dumps(self.settings or {}))
        except OSError as error:
            raise SetupError(f"Cannot read {self.settings}: {error.strerror}") from None
        except (SettingsError, UnicodeDecodeError) as error:
            where = self.settings if isinstance(self.settings, Path) else "settings"
            raise SetupError(f"{where}: {error}") from None

    def extras(self, defaults: Settings, access: Settings | None = None) -> dict[str, bytes]:
        self.check()
        settings = defaults | self.own_settings()
        # The ids and `access` are the server's to give, whatever the settings file says.
        ids = {each["url"]: each["id"] for each in defaults.get("agents", [])}
        for agent in settings.get("agents", []):
            if served := ids.get(agent["url"].removeprefix("./")):
                agent["id"] = served
        settings.pop("owner", None)
        settings.pop("history", None)
        settings.pop("account", None)
        settings.pop("embedOrigins", None)
        return site_extras(settings | (access or {}), self.app, self.packages)


class _LargeFile(FileResponse):
    chunk_size = 1024 * 1024  # each chunk is a trip to a thread


class Page:
    def __init__(
        self, defaults: Settings, custom: Customization, access: Callable[[Request], Settings]
    ) -> None:
        """`access` gives the settings that depend on who is asking."""
        custom.check()
        self._access = access
        self._defaults = defaults
        self._custom = custom
        self._folder: Path | None = None
        self._building = asyncio.Lock()

    def routes(self) -> list[Route]:
        return [
            Route("/kb", _redirect_to("#/kb")),
            Route("/service", _redirect_to("#/service")),
            Route("/assets/{name:path}", self._asset),
            Route("/{name}", self._file),
            Route("/", self._file),
        ]

    async def _asset(self, request: Request) -> Response:
        return await self._built(request, "assets/" + request.path_params["name"])

    async def _file(self, request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if not EXTRAS.fullmatch(name):
            return await self._built(request, name)
        access = self._access(request)
        try:
            extras = await asyncio.to_thread(self._custom.extras, self._defaults, access)
        except (BuildError, SetupError) as error:
            return PlainTextResponse(str(error), 500)
        if name not in extras:
            raise refusal(404, f"This site has no {name}.")
        headers = {"content-type": _media_type(name)}
        if name == "settings.json" and "owner" in access:
            # It names the user, and the browser's cache would keep that past signing out.
            return Response(extras[name], headers={**headers, "cache-control": "no-store"})
        return _revalidated(request, extras[name], headers)

    async def _built(self, request: Request, name: str) -> Response:
        if self._folder is None or name == "index.html":
            try:
                async with self._building:
                    self._folder = await asyncio.to_thread(ensure_site)
            except BuildError as error:
                return PlainTextResponse(f"The site could not be built.\n\n{error}", 500)
        path = self._folder / name
        if not FILE_NAME.fullmatch(name):
            raise refusal(404, "This site has no such file.")
        headers = {"content-type": _media_type(name), "vary": "Accept-Encoding"}
        accepted = _accepted_encodings(request)
        for encoding in accepted:
            if (packed := path.with_name(path.name + ENCODINGS[encoding])).is_file():
                path, headers["content-encoding"] = packed, encoding
                break
        if not path.is_file():
            return await _from_other_copy(path, "gzip" in accepted, headers)
        if name.startswith("assets/"):
            return _LargeFile(path, headers={**headers, "cache-control": IMMUTABLE})
        return _revalidated(request, path.read_bytes(), headers)


async def _from_other_copy(path: Path, may_gzip: bool, headers: dict[str, str]) -> Response:
    """A wheel has only one compressed copy of an asset."""
    asset = path.with_name(path.name.removesuffix(".gz"))
    if not any(Path(f"{asset}{suffix}").is_file() for suffix in (".gz", ".zst")):
        raise refusal(404, "This site has no such file.")
    if may_gzip and asset == path:
        headers["content-encoding"] = "gzip"
    body = await asyncio.to_thread(gzipped if may_gzip or asset != path else unpacked, asset)
    return Response(body, headers={**headers, "cache-control": IMMUTABLE})


def _redirect_to(route: str) -> Callable[[Request], Response]:
    def redirect(request: Request) -> Response:
        query = request.scope["query_string"].decode("latin-1")
        # Relative, so that it holds under any prefix, even one that a proxy strips.
        return RedirectResponse(f"./?{query}{route}" if query else f"./{route}")

    return redirect


def _accepted_encodings(request: Request) -> list[str]:
    offers = request.headers.get("accept-encoding", "").lower().replace(" ", "").split(",")
    names = {offer.partition(";")[0] for offer in offers if not re.search(r";q=0\.?0*$", offer)}
    return [encoding for encoding in ENCODINGS if encoding in names]


def _media_type(name: str) -> str:
    if known := MEDIA_TYPES.get(Path(name).suffix):
        return known
    guessed, packed = mimetypes.guess_type(name)
    if packed or not guessed:
        return "application/octet-stream"
    return f"{guessed}; charset=utf-8" if guessed.startswith("text/") else guessed


def _revalidated(request: Request, body: bytes, headers: dict[str, str]) -> Response:
    tag = f'"{hashlib.sha256(body).hexdigest()[:20]}"'
    # Private, because these answers may carry the visitor's cookie.
    headers = {**headers, "etag": tag, "cache-control": "private, no-cache"}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers)
