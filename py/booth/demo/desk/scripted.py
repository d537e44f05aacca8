"""A stand-in for a model. Its words are scripted; the tools that it calls are the real ones."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Generator
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import uuid4

from pydantic_ai.messages import ModelMessage, ToolReturnPart, UserPromptPart
from pydantic_ai.models.function import (
    AgentInfo,
    DeltaThinkingCalls,
    DeltaThinkingPart,
    DeltaToolCall,
    DeltaToolCalls,
    FunctionModel,
)

from booth.demo.desk.intents import Intent, intent_of, order_number, route_by_words
from booth.demo.desk.knowledge import Passage, quote
from booth.demo.desk.mind import Routing
from booth.demo.desk.wording import language_of, say, shorten

TOKEN_SECONDS = 0.012
HANDOFF_SECONDS = 0.6  # long enough to see the route before the ticket


class Call(NamedTuple):
    thought: str
    tool: str
    arguments: dict[str, str]


# Yields each call, is sent its result, and returns the answer.
type Script = Generator[Call, dict[str, Any], str]


@dataclass
class Scene:
    message: str
    order: str | None  # the last one that the customer named

    def say(self, english: str, chinese: str) -> str:
        return say(language_of(self.message), english, chinese)


def _order(scene: Scene) -> Script:
    if not scene.order:
        return scene.say(
            "Which order? Give me its number, such as A-1024.", "请告诉我订单号，例如 A-1024。"
        )
    number = scene.order
    thought = scene.say(f"I need the record of order {number}.", f"需要先查订单 {number}。")
    order = yield Call(thought, "lookup_order", {"order_id": number})
    if "status" not in order:
        return scene.say(
            f"I found no order {number}. Please check the number.",
            f"没有找到订单 {number}，请核对订单号。",
        )
    return scene.say(
        f"Order {number} ({order['item']}) is **{order['status']}**.",
        f"订单 {number}（{order['item']}）目前**{order['status']}**。",
    )


def _orders(scene: Scene) -> Script:
    result = yield Call(scene.say("I will list the orders.", "列出全部订单。"), "list_orders", {})
    count = len(result["orders"])
    return scene.say(f"There are {count} orders in the table.", f"共有 {count} 个订单，见表格。")


def _knowledge(scene: Scene) -> Script:
    thought = scene.say("The knowledge base may cover this.", "到知识库里找找。")
    result = yield Call(thought, "search_knowledge", {"query": scene.message[:500]})
    return _cite(scene, result)


def _refund(scene: Scene) -> Script:
    order = (yield from _order(scene)) + "\n\n" if scene.order else ""
    thought = scene.say("I should check the rules on refunds.", "再看看退款规定。")
    result = yield Call(thought, "search_knowledge", {"query": scene.say("refund", "退款")})
    if result["passages"]:
        rules = _cite(scene, result)
    else:
        rules = scene.say("The knowledge base has no rules on refunds.", "知识库里没有退款规定。")
    offer = scene.say(
        'To ask for a refund, say "Open a ticket for me".', "如需申请退款，请说“帮我建个工单”。"
    )
    return f"{order}{rules}\n\n{offer}"


def _ticket(scene: Scene) -> Script:
    subject = scene.say("Support request", "客户求助")
    result = yield Call(
        scene.say("Opening a ticket needs approval.", "创建工单需要先获得批准。"),
        "open_ticket",
        {
            "subject": f"{subject} ({scene.order})" if scene.order else subject,
            "details": shorten(scene.message, 500),
        },
    )
    if number := result.get("ticketId"):
        return scene.say(f"I opened ticket **{number}**.", f"已创建工单 **{number}**。")
    return scene.say("I did not open a ticket. ", "没有创建工单。") + str(result.get("reason", ""))


def _tickets(scene: Scene) -> Script:
    result = yield Call(scene.say("I will list the tickets.", "列出工单。"), "list_tickets", {})
    if numbers := ", ".join(ticket["ticketId"] for ticket in result["tickets"]):
        return scene.say(f"Your tickets: {numbers}.", f"您的工单：{numbers}。")
    return scene.say("You have no tickets.", "您还没有工单。")


def _cite(scene: Scene, result: dict[str, Any]) -> str:
    found = [Passage(each["title"], each["text"], each["score"]) for each in result["passages"]]
    source = f"\n\n[1] `{found[0].title.replace('`', '')}`" if found else ""
    return quote(found, language_of(scene.message)) + source


_SCRIPTS: dict[Intent | None, Callable[[Scene], Script]] = {
    "order": _order,
    "orders": _orders,
    "refund": _refund,
    "ticket": _ticket,
    "tickets": _tickets,
    "human": _ticket,  # the chat line cannot hand off, and a ticket does reach a person
    "knowledge": _knowledge,
    None: _knowledge,
}


def _next_move(messages: list[ModelMessage]) -> Call | str:
    """Plays the turn's script again, up to the first call that has no result yet."""
    scene, results = Scene("", None), list[dict[str, Any]]()
    for part in (part for message in messages for part in message.parts):
        if isinstance(part, UserPromptPart):
            pieces = [part.content] if isinstance(part.content, str) else part.content
            text = "\n".join(piece for piece in pieces if isinstance(piece, str))
            scene, results = Scene(text, order_number(text) or scene.order), []
        elif isinstance(part, ToolReturnPart):
            results.append(_read(part.content))
    script = _SCRIPTS[intent_of(scene.message)](scene)
    try:
        move = next(script)
        for result in results:
            move = script.send(result)
    except StopIteration as end:
        return str(end.value)
    return move


def _read(result: object) -> dict[str, Any]:
    """A denial is JSON text; a tool's complaint about edited arguments is plain text."""
    if isinstance(result, str) and result.startswith("{"):
        result = json.loads(result)
    return result if isinstance(result, dict) else {}


async def _tokens(text: str) -> AsyncIterator[str]:
    for token in re.findall(r"\s*[!-~]{1,12}|.{1,2}", text, re.S):
        await asyncio.sleep(TOKEN_SECONDS)
        yield token


async def _stream(
    messages: list[ModelMessage], _: AgentInfo
) -> AsyncIterator[str | DeltaToolCalls | DeltaThinkingCalls]:
    move = _next_move(messages)
    if isinstance(move, str):
        async for token in _tokens(move):
            yield token
        return
    async for token in _tokens(move.thought):
        yield {0: DeltaThinkingPart(content=token)}
    yield {1: DeltaToolCall(move.tool, tool_call_id=f"call_{uuid4().hex}")}
    async for token in _tokens(json.dumps(move.arguments, ensure_ascii=False)):
        yield {1: DeltaToolCall(json_args=token)}


class ScriptedMind:
    model = FunctionModel(stream_function=_stream, model_name="scripted")

    async def route(self, message: str, transcript: str) -> Routing:
        return route_by_words(message)

    async def brief(self, message: str, transcript: str) -> str:
        await asyncio.sleep(HANDOFF_SECONDS)
        asked = re.findall(r"^user: (.*)", transcript, re.M)
        return say(language_of(message), "The customer wrote: ", "用户说：") + " / ".join(asked)

    async def summarise(self, earlier: str | None, questions: list[str], transcript: str) -> str:
        """Quotes what was asked, and says that it only quotes."""
        label = say(
            language_of(questions[-1]), "Earlier questions, shortened: ", "此前的提问（节选）："
        )
        kept = re.split("[:：] ?", earlier, maxsplit=1)[1].split(" / ") if earlier else []
        asked = dict.fromkeys([*kept, *(shorten(question, 40) for question in questions)])
        return label + " / ".join(list(asked)[-24:])

    async def answer(self, question: str, passages: list[Passage]) -> None:
        return None
