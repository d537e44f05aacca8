"""A tool's result, shown as a data card."""

from booth.demo.scenes.turn import (
    Pause,
    Scene,
    Script,
    Turn,
    as_json,
    new_call,
    result,
)
from booth.settings import DataCard

TEAS = [
    ("Dragon Well", "龙井"),
    ("Jasmine", "茉莉花茶"),
    ("Oolong", "乌龙"),
    ("Pu'er", "普洱"),
    ("White Peony", "白牡丹"),
]
DATA_CARDS: dict[str, DataCard] = {
    "list_stock": {
        "title": {"en": "Tea in stock", "zh": "茶叶库存"},
        "rows": "items",
        "columns": {
            "sku": {"en": "SKU", "zh": "货号"},
            "name": {"en": "Product", "zh": "商品"},
            "price": {"en": "Price", "zh": "单价"},
            "stock": {"en": "In stock", "zh": "库存"},
        },
        "hide": ["note_for_model"],
    }
}


def play(turn: Turn) -> Script:
    call = new_call("list_stock", category="tea", limit=25)
    yield from turn.call(call)
    yield Pause(0.3)
    packs = [(turn.pick(*tea), grams) for tea in TEAS for grams in (50, 100, 200, 250, 500)]
    items = [
        {
            "sku": f"T-{number:03}",
            "name": f"{tea} {grams} g",
            "price": round(grams * 0.12 + number / 2, 2),
            "stock": number * 37 % 90,
            "note_for_model": "Do not promise a delivery date.",
        }
        for number, (tea, grams) in enumerate(packs, 1)
    ]
    yield result(call.id, as_json({"items": items}))
    yield from turn.say(
        "Here are 25 made-up teas. The table comes straight from the tool's result, less one field"
        " that was meant for the model. You can unfold it, or save it as CSV.",
        "这是 25 款虚构的茶叶。表格直接来自工具的结果，只略去了一个给模型看的字段。"
        "你可以展开全部，也可以导出为 CSV。",
    )


SCENE = Scene(play, ("List the stock in a table", "用表格列出库存"), cards=DATA_CARDS)
