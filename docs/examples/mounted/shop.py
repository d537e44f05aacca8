"""Booth behind a FastAPI app's own sign-in. In this folder: SHOP_PASSWORD=… uvicorn shop:app"""

import os
import secrets
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBasic, HTTPBasicCredentials

from booth.server import create_app

PASSWORD = os.environ["SHOP_PASSWORD"].encode()
app = FastAPI()
sessions: dict[str, str] = {}


@app.get("/")
def sign_in(person: Annotated[HTTPBasicCredentials, Depends(HTTPBasic())]):
    if not secrets.compare_digest(person.password.encode(), PASSWORD):
        raise HTTPException(401, headers={"WWW-Authenticate": "Basic"})
    sessions[key := secrets.token_urlsafe()] = person.username
    response = RedirectResponse("/chat/")
    response.set_cookie("session", key, httponly=True)
    return response


def signed_in_user(request: Request) -> str | None:
    return sessions.get(request.cookies.get("session", ""))


async def agent(request, visitor):
    ids = {"threadId": request["threadId"], "runId": request["runId"]}
    yield {"type": "RUN_STARTED", **ids}
    yield {"type": "TEXT_MESSAGE_CHUNK", "messageId": ids["runId"], "delta": f"You are {visitor}."}
    yield {"type": "RUN_FINISHED", **ids}


app.mount("/chat", create_app(agent, identify=signed_in_user, settings={"title": "Shop"}))
