"""The one agent, and its tools."""

import sqlite3
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai import Agent, DeferredToolRequests, FunctionToolset, RunContext

from booth.demo.desk.database import timestamp
from booth.demo.desk.knowledge import Knowledge
from booth.demo.desk.wording import Language, say
from booth.settings import DataCard

APPROVAL_QUESTION = ("Open this ticket?", "要创建这个工单吗？")
_STATUSES = {
    "packing": ("being packed", "打包中"),
    "transit": ("in transit", "运输中"),
    "delivering": ("out for delivery", "派送中"),
    "delivered": ("delivered", "已签收"),
    "refunded": ("refunded", "已退款"),
}
_SAMPLE_ORDERS = [
    ("A-1020", "Desk lamp", "台灯", "delivered", 39.0, "W2"),
    ("A-1021", "Electric kettle", "电水壶", "delivered", 29.5, "W1"),
    ("A-1022", "Notebook set", "笔记本套装", "refunded", 12.0, "W1"),
    ("A-1023", "Backpack", "双肩包", "delivered", 54.0, "W3"),
    ("A-1024", "Mechanical keyboard", "机械键盘", "transit", 89.0, "W2"),
    ("A-1025", "Wireless mouse", "无线鼠标", "delivering", 24.9, "W2"),
    ("A-1026", "Monitor stand", "显示器支架", "transit", 45.0, "W3"),
    ("A-1027", "Headphones", "头戴式耳机", "delivering", 129.0, "W1"),
    ("A-1028", "Travel mug", "随行杯", "transit", 18.0, "W1"),
    ("A-1029", "Umbrella", "雨伞", "packing", 16.5, "W3"),
    ("A-1030", "Yoga mat", "瑜伽垫", "packing", 27.0, "W3"),
    ("A-1031", "Power bank", "充电宝", "packing", 35.0, "W2"),
    ("A-1032", "Teapot", "茶壶", "packing", 42.0, "W1"),
    ("A-1033", "Bookshelf", "书架", "packing", 110.0, "W3"),
]

DATA_CARDS: dict[str, DataCard] = {
    "list_orders": {
        "title": {"en": "Orders", "zh": "订单"},
        "rows": "orders",
        "columns": {  # `warehouse` is for the model alone
            "orderId": {"en": "Order", "zh": "订单号"},
            "item": {"en": "Item", "zh": "商品"},
            "status": {"en": "Status", "zh": "状态"},
            "total": {"en": "Total", "zh": "金额"},
        },
    }
}


@dataclass
class Visit:
    db: sqlite3.Connection
    knowledge: Knowledge
    visitor: str
    language: Language
    state: dict[str, Any] = field(default_factory=dict)  # the page's, set by the adapter


# All are async, so that they use the connection from the server's own thread.
TOOLS = FunctionToolset[Visit]()


@TOOLS.tool
async def lookup_order(context: RunContext[Visit], order_id: str) -> dict[str, Any]:
    """Look up one order by its number, such as A-1024."""
    query = "SELECT * FROM orders WHERE id = upper(?)"
    row = context.deps.db.execute(query, (order_id.strip(),)).fetchone()
    return _order(row, context.deps.language) if row else {"orderId": order_id, "found": False}


@TOOLS.tool
async def list_orders(context: RunContext[Visit]) -> dict[str, Any]:
    """List all orders. The page shows them as a table, so do not repeat the rows."""
    rows = context.deps.db.execute("SELECT * FROM orders ORDER BY id")
    return {"orders": [_order(row, context.deps.language) for row in rows]}


@TOOLS.tool
async def search_knowledge(context: RunContext[Visit], query: str) -> dict[str, Any]:
    """Search the knowledge base by a few key words, in the customer's language."""
    found = await context.deps.knowledge.search(query, 3)
    return {"passages": [{"no": no, **each._asdict()} for no, each in enumerate(found, 1)]}


@TOOLS.tool(requires_approval=True)
async def open_ticket(
    context: RunContext[Visit], subject: str, details: str = ""
) -> dict[str, str]:
    """Open a support ticket. The page asks the customer to approve, so do not ask first."""
    return create_ticket(context.deps.db, context.deps.visitor, subject, details)


@TOOLS.tool
async def list_tickets(context: RunContext[Visit]) -> dict[str, Any]:
    """List this customer's newest support tickets."""
    query = "SELECT * FROM tickets WHERE visitor = ? ORDER BY id DESC LIMIT 50"
    rows = context.deps.db.execute(query, (context.deps.visitor,))
    return {"tickets": [_ticket(row) for row in rows]}


AGENT = Agent(
    name="desk",
    deps_type=Visit,
    output_type=[str, DeferredToolRequests],
    toolsets=[TOOLS],
    instructions=(
        "You work at a shop's help desk. Answer briefly, in the customer's language. "
        "Take facts about orders and policies from your tools only, and cite passages as [1]. "
        "If the tools have no answer, say that you do not know. "
        "Never claim that a ticket exists unless the tool gave its number. "
        "Warehouse codes are internal: do not mention them."
    ),
)


def create_ticket(
    db: sqlite3.Connection, visitor: str, subject: str, details: str, origin: str | None = None
) -> dict[str, str]:
    """The same `origin` again gives the same ticket."""
    with db:
        row = db.execute(
            "INSERT INTO tickets (visitor, origin, subject, details, created) "
            "VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
            "SET subject = excluded.subject, details = excluded.details RETURNING *",
            (visitor, origin, subject, details, timestamp()),
        ).fetchone()
    return _ticket(row)


def seed_orders(db: sqlite3.Connection) -> None:
    with db:
        if not db.execute("SELECT 1 FROM orders").fetchone():
            db.executemany("INSERT OR IGNORE INTO orders VALUES (?, ?, ?, ?, ?, ?)", _SAMPLE_ORDERS)


def _ticket(row: sqlite3.Row) -> dict[str, str]:
    return {"ticketId": f"T-{row['id']:04}", "subject": row["subject"], "createdAt": row["created"]}


def _order(row: sqlite3.Row, language: Language) -> dict[str, Any]:
    return {
        "orderId": row["id"],
        "item": row[f"item_{language}"],
        "status": say(language, *_STATUSES[row["status"]]),
        "total": row["total"],
        "warehouse": row["warehouse"],
    }
