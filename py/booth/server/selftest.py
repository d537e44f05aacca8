"""`SELFTEST=1`: one real conversation with the running server, over HTTP."""

import asyncio
import json
import sys
from uuid import uuid4

import aiohttp

from booth.chat.replay import replay
from booth.wire.gateway import CURSOR_HEADER
from booth.wire.sse import Frame, SseParser

SECONDS = 20


class _Broken(Exception):
    pass


async def selftest(url: str, token: str) -> bool:
    headers = {"authorization": f"Bearer {token}"} if token else {}
    cookies = aiohttp.CookieJar(unsafe=True)  # the safe one keeps none from an IP address
    try:
        async with (
            asyncio.timeout(SECONDS),
            aiohttp.ClientSession(url, headers=headers, cookie_jar=cookies) as http,
        ):
            frames = await _converse(http)
    except TimeoutError:
        problem = f"the run did not end within {SECONDS} s"
    except (_Broken, aiohttp.ClientError) as error:
        problem = str(error) or type(error).__name__
    else:
        print(
            f"Self-test passed: the page loads, and a run of {frames} events streams and resumes."
        )
        return True
    print(f"Self-test failed: {problem}", file=sys.stderr)
    return False


async def _converse(http: aiohttp.ClientSession) -> int:
    for path in ("", "settings.json"):
        await _body(await http.get(path))
    request = {
        "threadId": str(uuid4()),
        "runId": str(uuid4()),
        "messages": [{"id": str(uuid4()), "role": "user", "content": "Hello"}],
        "state": {},
        "tools": [],
        "context": [],
        "forwardedProps": {},
    }
    whole = await _body(await http.post("api/agent", json=request))
    thread = json.loads(replay(whole, json.dumps(request).encode()))
    if thread["outcome"] != "success":
        raise _Broken(f"the run's outcome is {thread['outcome']}: {thread['error']}")
    if not any(said["role"] == "assistant" and said.get("content") for said in thread["messages"]):
        raise _Broken("the agent said nothing")
    rest = await _body(await http.post("api/agent", json=request, headers={CURSOR_HEADER: "1"}))
    if _frames(rest) != _frames(whole)[1:]:
        raise _Broken("a resumed stream differs from the first")
    return len(_frames(whole))


def _frames(stream: bytes) -> list[Frame]:
    return SseParser().feed(stream.decode())


async def _body(response: aiohttp.ClientResponse) -> bytes:
    body = await response.read()
    if response.status != 200:
        said = body.decode(errors="replace")
        raise _Broken(f"{response.url.path} answered {response.status}: {said}")
    return body
