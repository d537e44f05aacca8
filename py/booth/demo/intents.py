"""What a message asks for, by its key words. These rules serve where no model does."""

import re
from typing import Literal

type Intent = Literal["human", "tickets", "ticket", "refund", "order", "orders", "greeting"]


def _any_of(*patterns: str) -> re.Pattern[str]:
    # With re.ASCII, a Chinese character ends a word.
    return re.compile("|".join(patterns), re.I | re.A)


_STAFF = (
    r"(?:(?:an?|the|your|some|one of your) )?(?:(?:real|live|actual|human|support|customer"
    r"|service|senior) )*(?:human(?: being)?|person|people|agent|representative|rep|operator"
    r"|manager|supervisor|advis[eo]r|(?:member of )?staff|employee"
    r"|customer (?:service|support|care)|support(?: team)?)s?\b(?!'s|-)"
)
_SOMEONE = rf"(?:{_STAFF}|(?:some|any)(?:one|body)\b)(?! (?:at|from|in) my| resources)"
_END = r"(?: (?:please|pls|now|right now|asap|here|instead|thanks))*$"
_STAFF_ZH = (
    "(?:(?:在线)?(?:人工|真人)(?:客服|服务|坐席)?+|活人|客服(?:人员)?+"
    "|工作人员|专员|经理|主管|领导|负责人)"
    "(?!智能|费|成本|合成|审核|安装|翻译|电话|热线|邮箱|的|说的)"
)
_ASKS_FOR_PERSON = _any_of(
    rf"\b(?:talk|speak|chat|deal)(?: directly)? (?:to|with) {_SOMEONE}",
    rf"\b(?:connect|transfer|put|pass|hand|switch|escalate|forward)(?: me| this| it| us)?"
    rf"(?: through| over| on| off)? (?:to|with) {_SOMEONE}",
    rf"\b(?:want|need|like|prefer|get|get me|give me|reach|contact|call|help from) {_STAFF}"
    rf"(?:{_END}| (?:to (?:help|talk|speak|look|call|handle|sort|fix)|on the line"
    r"|about|for this|help\b|not\b))",
    rf"\b(?:can|could|have|let|get|ask) {_SOMEONE} (?:please |to )?"
    r"(?:call|phone|ring|contact|take over|get back to)\b",
    r"\bget someone to help\b|\b(?:get|want|like|request) a call ?back\b",
    rf"\b(?:can|could|let) {_STAFF} (?:please )?(?:help|look|handle)\b",
    rf"\b{_SOMEONE} (?:there )?(?:I can|I could|to) (?:talk|speak|chat) (?:to|with)\b",
    rf"\b(?:is there|any) {_STAFF}(?: t?here| available| around)?$",
    rf"^(?:please |just )?{_STAFF}{_END}",
    r"\b(?:escalate(?: this| it| my \w+)?|transfer me)" + _END,
    r"\b(?:make|file|lodge) a complaint\b|\b(?:want|like) to complain\b",
    "(?:[转轉][接给]?|[接找要叫换请让来]|联系|呼叫)(?:到|成|一?[下个位]|你们的?)*" + _STAFF_ZH,
    f"[跟和与同](?:你们的?)?(?:{_STAFF_ZH}|人)(?:直接)?(?:说|聊|谈|讲|沟通|对话|通话)",
    f"^(?:有没有|有)?(?:{_STAFF_ZH})+(?:在吗|在不在|在哪里?|[吗呢啊呀])*$",
    "^(?:转接?|找个人|来个人)$|[要想]投诉|^投诉(?:你们|$)",
    "[让叫找]个?人(?:给我回|联系我|来处理)",
)
_REJECTS_BOT = _any_of(
    r"\b(?:(?:don't|do not) want to (?:talk|speak|chat)|(?:tired|sick) of talking) (?:to|with) "
    r"(?:an? |the |this )?(?:(?:chat|ro)?bot|machine|ai)\b",
    "不[想要](?:再)?[跟和]?机器人",
)
# Before a request, in its clause: it is declined, supposed, someone else's, or in the past.
# "I don't understand let me talk to a human" is meant: what is denied there is another verb.
_NOT_MEANT = _any_of(
    r"(?<!why )\b(?:don't|dont|do not|no need|not need|never|without|rather not|didn't|won't)"
    r"(?: (?:think|I|you|really|even|want|wanna|wish|need|have|having|ask|asked|like|to|for))* ?$",
    r"\b(?:if(?! possible)|whether|(?:do|will|would) I (?:have|need)|did I|I did|I'll|I will"
    r"|told me to|what (?:time|hours|days))\b",
    "(?:(?<![能要])不[用要想需必是]?|(?<!特)别|无需|没必要|昨天|刚才|上次|之前|已经)"
    "[再给帮我你们要去想让就急着]*$|如果|是否需",
)
# After it: the message is a question about the service, or a report.
_ONLY_ABOUT = _any_of("^过|^说(?!话)|几点|时间|上班|收费|要钱", r"^ ?(?:on|at) (?:the )?weekend")
_CLAUSE_END = re.compile(r"[,.;!?\n，。；！？]+|\b(?:but|so)\b|但是?")

_TRACKED = "(?:订单|快递|物流|包裹)"
_ASKS_FOR_TICKET = _any_of(
    r"\b(?:open|create|file|raise|submit|make|new|need|want)\b.{0,25}\bticket\b",
    "(?:[建开提发要]|申请).{0,5}工单|^工单$",
)
# The first that matches wins.
_TOPICS: dict[Intent, re.Pattern[str]] = {
    "tickets": _any_of(
        r"\b(?:list|show|see|my|any)\b.{0,20}\btickets\b|\bmy ticket\b",
        "我的工单|(?:查|列|看|哪些).{0,6}工单|工单.{0,3}(?:进度|状态|怎么样)",
    ),
    "refund": _any_of(
        r"\brefund|\bmoney back\b|\breturn (?:it|my|this|order)\b|退款|退钱|[要想请]退货"
    ),
    "orders": _any_of(
        r"\b(?:list|show|all|my|recent)\b.{0,12}\borders\b|^orders\W*$|\border (?:list|history)\b",
        "(?:所有|全部|列|哪些|最近).{0,4}订单|订单列表",
    ),
    "order": _any_of(
        r"(?<![a-z0-9])a[-－]?\d{4}(?!\d)",
        r"(?:\border\b|订单)[ #:：号是]{0,4}(?:number |no\. )?\d{3}",
        r"\b(?:where|track|check|status)\b.{0,20}\b(?:order|parcel|package|delivery)\b",
        r"\border status\b|\bmy (?:order|parcel|package)\W*(?:$|is\b|has)",
        f"(?:我的|查).{{0,3}}{_TRACKED}|{_TRACKED}.{{0,3}}(?:到哪|在哪|状态|进度|没到|呢)",
    ),
    "greeting": _any_of(
        r"^(?:hi|hello|hey|good (?:morning|afternoon|evening)|thanks?(?: you)?|ok(?:ay)?|help"
        r"|[你您]好|在吗|谢谢你?|好的)[ !.?~！。？]*$"
    ),
}


def intent_of(message: str) -> Intent | None:
    """None for a general question."""
    text = message[:2000].replace("’", "'").strip()
    if _requests(_ASKS_FOR_PERSON, text) or _REJECTS_BOT.search(text):
        return "human"
    topic = next((intent for intent, words in _TOPICS.items() if words.search(text)), None)
    return "ticket" if topic != "tickets" and _requests(_ASKS_FOR_TICKET, text) else topic


def _requests(pattern: re.Pattern[str], text: str) -> bool:
    clauses = (" ".join(clause.split()) for clause in _CLAUSE_END.split(text))
    return any(
        not _NOT_MEANT.search(clause[: found.start()])
        and not _ONLY_ABOUT.search(clause[found.end() :])
        for clause in clauses
        for found in pattern.finditer(clause)
    )


def order_number(message: str) -> str | None:
    """Reads "A-1024", "a1024" and "order 1024"."""
    if found := re.search(r"(?<![a-z0-9])([a-z])[-－]?(\d{3,8})(?!\d)", message, re.I):
        return f"{found[1].upper()}-{found[2]}"
    found = re.search(r"(?:order|订单)\D{0,8}(\d{3,8})(?!\d)", message, re.I)
    return f"A-{found[1]}" if found else None
