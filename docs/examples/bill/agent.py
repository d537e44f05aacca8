"""A script in place of a model. In this folder: uvicorn agent:server"""

import asyncio
import re
from pathlib import Path

from booth.server import create_app


async def agent(request, visitor):
    run, last = request["runId"], request["messages"][-1]
    yield {"type": "RUN_STARTED", "threadId": request["threadId"], "runId": run}
    if last["role"] == "tool":
        yield {"type": "TEXT_MESSAGE_CHUNK", "messageId": run, "delta": f"So: {last['content']}"}
    else:
        numbers = re.findall(r"\d+(?:\.\d+)?", str(last["content"]))
        total, people = numbers if len(numbers) == 2 else (84, 3)
        call = {"type": "TOOL_CALL_CHUNK", "toolCallId": f"{run}-1", "toolCallName": "split_bill"}
        for piece in (f'{{"total": {total}, ', f'"people": {people}', "}"):
            yield {**call, "delta": piece}
            await asyncio.sleep(0.4)  # slow enough to watch the card fill in
    yield {"type": "RUN_FINISHED", "threadId": request["threadId"], "runId": run}


server = create_app(agent, identify=None, app=Path(__file__).with_name("app.py"))
