"""The scenes that the desk plays in place of a model. They call its real tools."""

from collections.abc import Callable, Generator

from booth.demo.intents import Intent, intent_of, order_number
from booth.demo.knowledge.answers import quote
from booth.demo.knowledge.search import Passage
from booth.demo.language import shorten
from booth.demo.scenes.turn import Pause, Script, Turn, literal
from booth.wire.events import Event

type Part = Generator[Event | Pause, None, str]  # calls tools, and returns words for the answer


def play(turn: Turn) -> Script:
    text = yield from _PARTS[intent_of(turn.text)](turn)
    yield from turn.say(text, text)


def _last_order(turn: Turn) -> str | None:
    return next(filter(None, map(order_number, reversed(turn.questions))), None)


def _order(turn: Turn) -> Part:
    if not (number := _last_order(turn)):
        return turn.pick(
            "Which order? Give me its number, such as A-1024.", "请告诉我订单号，例如 A-1024。"
        )
    thought = (f"I need the record of order {number}.", f"需要先查订单 {number}。")
    order = yield from turn.use(thought, "lookup_order", order_id=number)
    if "status" not in order:
        return turn.pick(
            f"I found no order {number}. Please check the number.",
            f"没有找到订单 {number}，请核对订单号。",
        )
    return turn.pick(
        f"Order {number} ({order['item']}) is **{order['status']}**.",
        f"订单 {number}（{order['item']}）目前**{order['status']}**。",
    )


def _orders(turn: Turn) -> Part:
    result = yield from turn.use(("I will list the orders.", "列出全部订单。"), "list_orders")
    count = len(result["orders"])
    return turn.pick(f"There are {count} orders in the table.", f"共有 {count} 个订单，见表格。")


def _search(turn: Turn, query: str) -> Generator[Event | Pause, None, list[Passage]]:
    thought = ("The knowledge base may cover this.", "到知识库里找找。")
    result = yield from turn.use(thought, "search_knowledge", query=query[:500])
    return [Passage(each["title"], each["text"], each["score"]) for each in result["passages"]]


def _knowledge(turn: Turn) -> Part:
    found = yield from _search(turn, turn.text)
    offer = turn.pick(' To reach a person, say "Talk to a human".', "如需人工帮助，请说“转人工”。")
    return quote(found, turn.language) + ("" if found else offer)


def _refund(turn: Turn) -> Part:
    parts = [(yield from _order(turn))] if _last_order(turn) else []
    found = yield from _search(turn, turn.text)
    if found := found or (yield from _search(turn, turn.pick("refund", "退款"))):
        parts.append(quote(found, turn.language))
    offer = turn.pick(
        'To ask for a refund, say "Open a ticket for me".', "如需申请退款，请说“帮我建个工单”。"
    )
    return "\n\n".join([*parts, offer])


def _ticket(turn: Turn) -> Part:
    subject, order = turn.pick("Support request", "客户求助"), _last_order(turn)
    result = yield from turn.use(
        ("Opening a ticket needs approval.", "创建工单需要先获得批准。"),
        "open_ticket",
        subject=turn.pick(f"{subject} ({order})", f"{subject}（{order}）") if order else subject,
        # "Open a ticket for me" alone would tell its reader nothing.
        details=" / ".join(dict.fromkeys(shorten(each, 300) for each in turn.questions[-3:])),
    )
    if not (number := result.get("ticketId")):
        reason = literal(result.get("reason", ""))
        return turn.pick(f"I did not open a ticket. {reason}", f"没有创建工单。{reason}").strip()
    if result.get("alreadyOpen"):
        return turn.pick(
            f"Ticket **{number}** is already open for this request.",
            f"这个请求已有工单 **{number}**，没有重复创建。",
        )
    return turn.pick(f"I opened ticket **{number}**.", f"已创建工单 **{number}**。")


def _tickets(turn: Turn) -> Part:
    result = yield from turn.use(("I will list the tickets.", "列出工单。"), "list_tickets")
    lines = "".join(
        f"\n- **{each['ticketId']}** {literal(shorten(each['subject'], 80))}"
        for each in result["tickets"]
    )
    if not lines:
        return turn.pick("You have no tickets.", "您还没有工单。")
    return turn.pick("Your tickets:\n", "您的工单：\n") + lines


def _greeting(turn: Turn) -> Part:
    yield Pause(0)
    return turn.pick(
        "Happy to help. Ask me about an order, a refund or our policies, or ask for a person.",
        "很高兴为您服务。您可以咨询订单、退款或店铺政策，也可以要求转人工。",
    )


_PARTS: dict[Intent | None, Callable[[Turn], Part]] = {
    "order": _order,
    "orders": _orders,
    "refund": _refund,
    "ticket": _ticket,
    "tickets": _tickets,
    "human": _ticket,  # the chat line cannot hand off, and a ticket does reach a person
    "greeting": _greeting,
    None: _knowledge,
}
