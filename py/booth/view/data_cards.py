"""A list-shaped tool result as a table, for the tools that the settings name."""

import csv
import io
from typing import NamedTuple

from pydantic_core import from_json

from booth.chat.items import Call
from booth.markup import Markup, h
from booth.settings import DataCard
from booth.view.controls import button, disclosure
from booth.view.scene import Scene
from booth.view.values import as_text
from booth.view.words import Words
from booth.wire.messages import text_of
from booth.wire.tolerance import Json

FOLDED_ROWS = 10
MAX_ROWS = 2000  # on the page; the CSV has them all


class Table(NamedTuple):
    headers: list[str]
    rows: list[list[Json]]


def table_of(call: Call, card: DataCard, t: Words) -> Table | None:
    try:
        found = from_json(text_of(call.result or ""))
    except ValueError:
        return None
    if isinstance(found, dict):
        lists = [value for value in found.values() if isinstance(value, list)]
        found = found.get(card["rows"]) if "rows" in card else len(lists) == 1 and lists[0]
    if not found or not isinstance(found, list):
        return None
    records = [each if isinstance(each, dict) else {"value": each} for each in found]
    columns = card.get("columns") or {
        name: name for record in records for name in record if not name.startswith("_")
    }
    fields = [name for name in columns if name not in card.get("hide", ())]
    rows = [[record.get(name) for name in fields] for record in records]
    return Table([t.choose(columns[name]) for name in fields], rows) if fields else None


def data_card(call: Call, place: str, scene: Scene) -> Markup | None:
    t, card = scene.t, scene.settings.get("dataCards", {}).get(call.name)
    if card is None or call.status != "done" or not (table := table_of(call, card, t)):
        return None
    key, total = f"rows {place}", len(table.rows)
    is_open = scene.opened.get(key, False)
    shown = table.rows[: MAX_ROWS if is_open else FOLDED_ROWS]
    title = t.choose(card.get("title", call.name))
    sides = ["right" if _is_number(value) else None for value in shown[0]]
    head = (h("th", n, scope="col", class_=s) for n, s in zip(table.headers, sides, strict=True))
    body = (
        h("tr", (h("td", as_text(value), class_=s) for value, s in zip(row, sides, strict=True)))
        for row in shown
    )
    label = t("Show fewer") if is_open else t("Show all {n} rows", n=total)
    return h(
        "div",
        h(
            "div",
            h("b", title),
            h("span", t("1 row") if total == 1 else t("{n} rows", n=total)),
            button(t("Export CSV"), "export-csv", "quiet i-download", data_key=place),
            class_="card-head",
        ),
        h(
            "div",
            h("table", h("thead", h("tr", head)), h("tbody", body), aria_label=title),
            class_="table",
            tabindex=0,
        ),
        h("p", t("The first {n} are shown. The CSV has them all.", n=MAX_ROWS), class_="hint")
        if is_open and total > MAX_ROWS
        else None,
        disclosure(key, is_open, "more", label) if total > FOLDED_ROWS else None,
        class_="card data-card",
    )


def to_csv(table: Table) -> str:
    """With a BOM, without which Excel takes Chinese for another encoding."""
    file = io.StringIO()
    csv.writer(file).writerows(map(_inert, row) for row in [table.headers, *table.rows])
    return "\ufeff" + file.getvalue()


def _inert(value: Json) -> str:
    """A spreadsheet runs "=cmd()" as a formula, and strips "007" or a long id to a number."""
    text = as_text(value)
    if _is_number(value) and not (isinstance(value, int) and len(text) > 15):
        return text
    is_formula = text.lstrip().startswith(tuple("=+-@＝＋－＠")) or text.startswith(("\t", "\r"))
    loses_digits = text.isdecimal() and (len(text) > 15 or (text[0] == "0" and len(text) > 1))
    return f"'{text}" if is_formula or loses_digits else text


def _is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
