"""Sign-in with an OpenID provider: the authorization code flow, with PKCE."""

import hashlib
import json
import logging
import os
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urlsplit

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from booth.server.errors import SetupError
from booth.server.proxies import is_loopback
from booth.server.signin import pages
from booth.server.signin.allow_list import AllowList, Claims
from booth.server.signin.method import SIGNED_OUT, SignIn, home_of, origin_of
from booth.server.signin.sessions import Sessions
from booth.server.visitors import User

SIGN_IN, CALLBACK = "auth/sign-in", "auth/callback"
SESSION_COOKIE = "booth_session"
ATTEMPT_COOKIE = "booth_attempt_"  # one for each `state`, since two tabs may sign in at once
ASK_AGAIN_COOKIE = "booth_ask_again"  # or the provider would let the last user back in, unasked
ATTEMPT_SECONDS = 30 * 60
MAX_ATTEMPTS = 4  # their cookies must fit in the 8 kB that a proxy allows a header
MAX_BACK = 600  # characters
PROVIDER_ERRORS = (AuthlibBaseError, httpx2.HTTPError, ValueError)

logger = logging.getLogger("booth")


class OpenId(SignIn):
    def __init__(
        self, issuer: str, sessions: Sessions, seconds: int, logout_url: str | None
    ) -> None:
        super().__init__(logout_url)
        url = urlsplit(issuer)
        if url.scheme != "https" and not (url.scheme == "http" and is_loopback(url.hostname or "")):
            raise SetupError("--oidc must be the issuer's URL, which begins with https://.")
        if not (client_id := os.environ.get("BOOTH_OIDC_CLIENT_ID")):
            raise SetupError("--oidc needs BOOTH_OIDC_CLIENT_ID and BOOTH_OIDC_CLIENT_SECRET.")
        self._allowed = AllowList(os.environ.get("BOOTH_OIDC_ALLOW", ""))
        self._issuer, self._sessions, self._seconds = issuer.rstrip("/"), sessions, seconds
        self._provider: Any = OAuth().register(
            "provider",
            client_id=client_id,
            client_secret=os.environ.get("BOOTH_OIDC_CLIENT_SECRET") or None,
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={
                "scope": f"openid {os.environ.get('BOOTH_OIDC_SCOPES', 'profile email')}".strip(),
                "code_challenge_method": "S256",
                "timeout": 10,
                "trust_env": not is_loopback(url.hostname or ""),
            },
        )

    async def user(self, request: Request) -> User | None:
        claims = (await self._session(request)).get("claims")
        # Checked each time, so that taking someone off the list ends their sessions too.
        return _user_of(claims) if claims and self._allowed.admits(claims) else None

    def login_url(self, request: Request, back: str) -> str:
        return f"{home_of(request)}{SIGN_IN}?{urlencode({'next': back})}"

    async def close(self) -> None:
        await self._sessions.close()

    def routes(self) -> list[Route]:
        own = [Route(f"/{SIGN_IN}", self._begin), Route(f"/{CALLBACK}", self._finish)]
        return [*own, *super().routes()]

    async def sign_out(self, request: Request) -> Response:
        id_token = (await self._session(request)).get("id_token")
        await self._sessions.delete(self._key(request.cookies.get(SESSION_COOKIE, "")))
        url = self._logout_url or SIGNED_OUT
        if id_token and not self._logout_url:
            with suppress(*PROVIDER_ERRORS):  # this server's session has ended all the same
                if "end_session_endpoint" in await self._provider.load_server_metadata():
                    back = _url(request, SIGNED_OUT)
                    url = (await self._provider.create_logout_url(back, id_token))["url"]
        response = JSONResponse({"url": url})
        _set_cookie(response, request, SESSION_COOKIE, "", 0)
        _set_cookie(response, request, ASK_AGAIN_COOKIE, "1", 365 * 24 * 60 * 60)
        return response

    async def signed_out(self, request: Request) -> Response:
        return pages.message(request, pages.SIGNED_OUT, "../")

    async def _begin(self, request: Request) -> Response:
        prompt = {"prompt": "login"} if ASK_AGAIN_COOKIE in request.cookies else {}
        try:
            named = (await self._provider.load_server_metadata()).get("issuer", "")
            if named.rstrip("/") != self._issuer:
                raise ValueError(f"The provider calls itself {named!r}. Give that to --oidc.")
            begun = await self._provider.create_authorization_url(_url(request, CALLBACK), **prompt)
        except PROVIDER_ERRORS as error:
            return _failed(request, error, 502)
        response = RedirectResponse(begun["url"], 303, {"cache-control": "no-store"})
        attempt = [
            begun["nonce"],
            begun["code_verifier"],
            request.query_params.get("next", "")[:MAX_BACK],
        ]
        packed = urlsafe_b64encode(json.dumps(attempt).encode()).decode().rstrip("=")
        earlier = [name for name in request.cookies if name.startswith(ATTEMPT_COOKIE)]
        for name in earlier[: 1 - MAX_ATTEMPTS]:
            _set_cookie(response, request, name, "", 0, "auth/")
        name = ATTEMPT_COOKIE + begun["state"]
        _set_cookie(response, request, name, packed, ATTEMPT_SECONDS, "auth/")
        return response

    async def _finish(self, request: Request) -> Response:
        name = ATTEMPT_COOKIE + request.query_params.get("state", "")
        if name not in request.cookies:
            if await self.user(request):  # the Back button leads here
                return RedirectResponse(home_of(request), 303)
            detail = "It took too long, or began in another browser, or cookies are blocked."
            return pages.message(request, pages.FAILED, "../", 400, detail)
        try:
            nonce, verifier, back = json.loads(urlsafe_b64decode(request.cookies[name] + "=="))
            id_token, claims = await self._redeem(request, nonce, verifier)
        except PROVIDER_ERRORS as error:
            response = _failed(request, error, 400)
        else:
            response = await self._admit(request, id_token, claims, back)
        _set_cookie(response, request, name, "", 0, "auth/")
        return response

    async def _redeem(self, request: Request, nonce: str, verifier: str) -> tuple[str, Claims]:
        answer, provider = request.query_params, self._provider
        if "code" not in answer:
            raise ValueError(answer.get("error_description") or answer.get("error", "no code"))
        token = await provider.fetch_access_token(
            _url(request, CALLBACK), code=answer["code"], code_verifier=verifier
        )
        token["userinfo"] = claims = await provider.parse_id_token(token, nonce)
        if not claims:
            raise ValueError("The provider sent no ID token.")
        # Many providers keep the name and the email address out of the ID token.
        if "userinfo_endpoint" in await provider.load_server_metadata():
            claims = {**claims, **await provider.userinfo(token=token)}
        return token["id_token"], claims

    async def _admit(self, request: Request, id_token: str, claims: Claims, back: str) -> Response:
        home = home_of(request)
        if not self._allowed.admits(claims):
            who = claims.get("email") or _user_of(claims).name
            logger.warning("BOOTH_OIDC_ALLOW does not admit %r (sub=%r).", who, claims["sub"])
            refused = pages.message(request, pages.NOT_ALLOWED, home + SIGN_IN, 403, str(who))
            _set_cookie(refused, request, ASK_AGAIN_COOKIE, "1", ATTEMPT_SECONDS)
            return refused
        await self._sessions.delete(self._key(request.cookies.get(SESSION_COOKIE, "")))
        secret = secrets.token_urlsafe(32)
        session = json.dumps({"claims": claims, "id_token": id_token}).encode()
        await self._sessions.put(self._key(secret), session, self._seconds)
        # With the origin in front, no `next` can lead to another site.
        response = RedirectResponse(
            origin_of(request) + (back if back.startswith(home) else home), 303
        )
        _set_cookie(response, request, SESSION_COOKIE, secret, self._seconds)
        _set_cookie(response, request, ASK_AGAIN_COOKIE, "", 0)
        return response

    async def _session(self, request: Request) -> dict[str, Any]:
        secret = request.cookies.get(SESSION_COOKIE)
        stored = await self._sessions.get(self._key(secret)) if secret else None
        session: dict[str, Any] = json.loads(stored or "{}")
        return session

    def _key(self, secret: str) -> str:
        named = [self._issuer, self._provider.client_id, secret]
        return hashlib.sha256(json.dumps(named).encode()).hexdigest()


def _user_of(claims: Claims) -> User:
    names = (claims.get(each) for each in ("name", "preferred_username", "email", "sub"))
    return User(claims["sub"], str(next(filter(None, names))))


def _url(request: Request, path: str) -> str:
    return origin_of(request) + home_of(request) + path


def _failed(request: Request, error: Exception, status: int) -> Response:
    logger.warning("Signing in failed: %r", error)
    detail = "The provider could not be reached." if isinstance(error, httpx2.HTTPError) else error
    return pages.message(request, pages.FAILED, "../", status, str(detail))


def _set_cookie(
    response: Response, request: Request, name: str, value: str, seconds: int, folder: str = ""
) -> None:
    path, secure = home_of(request) + folder, request.url.scheme == "https"
    response.set_cookie(name, value, seconds, path=path, secure=secure, httponly=True)
