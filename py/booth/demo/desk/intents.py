"""What a message asks for, by its key words."""

import re
from typing import Literal

from booth.demo.desk.mind import Routing
from booth.demo.desk.wording import language_of, say

type Intent = Literal["human", "tickets", "ticket", "refund", "order", "orders", "knowledge"]

# The first that matches wins. With re.ASCII, a Chinese character ends a word.
_PATTERNS: list[tuple[Intent, str]] = [
    (
        "human",
        r"\b(talk|speak|chat|connect|transfer|get me|want|need)\b.{0,25}"
        r"\b(human|person|someone|representative|operator|manager|(an|live) agent)\b"
        r"|^\W*(human|operator|representative)( agent)?\W*(please\W*)?$"
        r"|人工(?!智能)|真人|(找|转|联系)客服|投诉",
    ),
    ("tickets", r"\b(list|show|see|my|any)\b.{0,20}\btickets\b|我的工单|(查|列|看|哪些).{0,6}工单"),
    ("ticket", r"\b(open|create|file|raise|submit|make|new|need|want)\b.{0,25}\bticket\b|工单"),
    ("refund", r"\brefund|\bmoney back\b|\breturn (it|my|this|order)\b|退款|退钱|[要想请]退货"),
    ("order", r"(?<![a-z0-9])a[-－]?\d{4}(?!\d)|(\border\b|订单).{0,8}\d{3}"),
    ("orders", r"\borders\b|\border (list|history)\b|(所有|全部|列|哪些|最近).{0,4}订单|订单列表"),
    ("order", r"\b(my|the|an|this) (order|parcel|delivery)\b|\border status\b|订单|快递|物流|包裹"),
    (
        "knowledge",
        r"\b(faq|knowledge base|return policy|returns|return an?|shipping|delivery|warranty"
        r"|invoices?|payment|(opening|support) hours)\b"
        r"|知识库|常见问题|退货|换货|运费|包邮|发货|配送|保修|发票|付款|支付|(营业|工作|服务)时间",
    ),
]
_ROUTES = {
    "human": ("human", "The customer asked for a person.", "用户要求人工服务。"),
    "refund": ("refund", "The message is about a refund.", "消息与退款有关。"),
    "order": ("order", "The message is about an order.", "消息与订单有关。"),
    "ticket": ("order", "The order desk handles tickets.", "工单由订单服务处理。"),
    "knowledge": ("knowledge", "A general question.", "这是一般性问题。"),
}


def intent_of(message: str) -> Intent | None:
    start = message[:2000]
    return next((name for name, words in _PATTERNS if re.search(words, start, re.I | re.A)), None)


def order_number(message: str) -> str | None:
    """Reads "A-1024", "a1024" and "order 1024"."""
    if found := re.search(r"(?<![a-z0-9])([a-z])[-－]?(\d{3,8})(?!\d)", message, re.I):
        return f"{found[1].upper()}-{found[2]}"
    found = re.search(r"(?:order|订单)\D{0,8}(\d{3,8})(?!\d)", message, re.I)
    return f"A-{found[1]}" if found else None


def route_by_words(message: str) -> Routing:
    route, english, chinese = _ROUTES[(intent_of(message) or "knowledge").removesuffix("s")]
    return Routing(route, say(language_of(message), english, chinese))
