"""The sample orders, which every visitor sees."""

from sqlite3 import Connection, Row
from typing import Any

from booth.demo.language import Language, say
from booth.settings import DataCard

_STATUSES = {
    "packing": ("being packed", "打包中"),
    "transit": ("in transit", "运输中"),
    "delivering": ("out for delivery", "派送中"),
    "delivered": ("delivered", "已签收"),
    "refunded": ("refunded", "已退款"),
}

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


def find(db: Connection, number: str, language: Language) -> dict[str, Any]:
    row = db.execute("SELECT * FROM orders WHERE id = upper(?)", (number.strip(),)).fetchone()
    return _order(row, language) if row else {"orderId": number, "found": False}


def listed(db: Connection, language: Language) -> list[dict[str, Any]]:
    return [_order(row, language) for row in db.execute("SELECT * FROM orders ORDER BY id")]


def _order(row: Row, language: Language) -> dict[str, Any]:
    return {
        "orderId": row["id"],
        "item": row[f"item_{language}"],
        "status": say(language, *_STATUSES[row["status"]]),
        "total": row["total"],
        "warehouse": row["warehouse"],
    }
