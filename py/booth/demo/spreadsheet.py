"""Ask a spreadsheet: an `--app` file. See docs/spreadsheet.md.

The person's CSV or Excel file becomes SQLite tables in their browser. The agent is told the
columns, and writes SQL that runs there.
"""

import asyncio
import csv
import io
import json
import math
import re
import sqlite3
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import batched, islice
from pathlib import PurePosixPath
from time import monotonic
from typing import Any, Literal, NamedTuple
from unicodedata import normalize
from xml.etree import ElementTree

from booth.app import App, Chat, Content, File, ToolCall, ToolError, chart, h

app = App()

MAX_CELLS = 2_000_000
MAX_COLUMNS = 500
MAX_UNZIPPED = 300 * 2**20  # bytes
QUERY_SECONDS = 2
RESULT_ROWS = 50
RESULT_CHARACTERS = 200  # in a cell

type Cell = str | float  # a workbook's numbers need no reading
type Row = tuple[int, list[Cell]]  # with its number in the file


async def paced[T](items: Iterable[T]) -> AsyncIterator[tuple[T, ...]]:
    """In batches, with a pause whenever the page has waited for 20 ms."""
    due = monotonic() + 0.02
    for batch in batched(items, 250, strict=False):
        yield batch
        if monotonic() > due:
            await asyncio.sleep(0)
            due = monotonic() + 0.02


# From a file to rows


def csv_rows(data: bytes) -> tuple[Iterator[Row], str]:
    """The rows, and the decimal mark that usually goes with their separator."""
    try:
        text = data.decode(json.detect_encoding(data))  # UTF-8, or Excel's "Unicode text"
    except UnicodeDecodeError:
        raise ToolError("It is not UTF-8 text. Save it as “CSV UTF-8” or as .xlsx.") from None
    if "\0" in text:
        raise ToolError("It is not a text file. Save it as “CSV UTF-8” or as .xlsx.")

    def fit(separator: str) -> tuple[int, int]:
        sample = csv.reader(io.StringIO(text[:50_000], newline=""), delimiter=separator)
        widths = Counter(len(row) for row in islice(sample, 50) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    named = re.match(r'"?sep=([,;\t|])', text)
    separator = named[1] if named else max(",;\t|", key=fit)

    def rows() -> Iterator[Row]:
        lines, first = io.StringIO(text, newline=""), 1
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if first > 1 or not named:
                    yield first, [cell.strip() for cell in cells]
                first = reader.line_num + 1
        except csv.Error as error:
            raise ToolError(f"Row {first} has a quote out of place ({error}).") from None

    return rows(), "," if separator == ";" else "."


class Workbook:
    """Read piece by piece, since a library's one long call would freeze the page."""

    DATE_FORMATS = frozenset({*range(14, 23), *range(27, 37), 45, 47, *range(50, 59)})

    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        if sum(part.file_size for part in self._zip.infolist()) > MAX_UNZIPPED:
            raise ToolError(f"It unpacks to more than {MAX_UNZIPPED // 2**20} MB.")
        self._strings: list[str] = []
        uses_1904 = any(
            each.get("date1904") in ("1", "true")
            for each in self._all("workbook.xml", "workbookPr")
        )
        self._day_zero = datetime(1904, 1, 1) if uses_1904 else datetime(1899, 12, 30)
        codes = {
            each.get("numFmtId"): re.sub(r'"[^"]*"|\[[^]]*]|[\\_*].', "", each.attrib["formatCode"])
            for each in self._all("styles.xml", "numFmt")
            if "[h" not in each.attrib["formatCode"]  # a duration stays a number of days
        }
        styles = [xf for each in self._all("styles.xml", "cellXfs") for xf in each]
        self._date_styles = {
            str(number)
            for number, name in enumerate(style.get("numFmtId", "0") for style in styles)
            if int(name) in self.DATE_FORMATS or re.search("[dyhms]", codes.get(name, ""), re.I)
        }

    def _all(self, part: str, tag: str) -> Iterator[ElementTree.Element]:
        if f"xl/{part}" in self._zip.namelist():
            for _, element in ElementTree.iterparse(self._zip.open(f"xl/{part}")):
                if element.tag.endswith("}" + tag):
                    yield element
                    element.clear()

    async def sheets(self) -> dict[str, Iterator[Row]]:
        """Those that are not hidden."""
        async for texts in paced(map(self._text, self._all("sharedStrings.xml", "si"))):
            self._strings += texts
        parts = {
            each.get("Id"): each.attrib["Target"].removeprefix("/xl/")
            for each in self._all("_rels/workbook.xml.rels", "Relationship")
        }
        return {
            sheet.attrib["name"]: self._rows(parts[link])
            for sheet in self._all("workbook.xml", "sheet")
            for name, link in sheet.items()
            if name.endswith("}id") and sheet.get("state", "visible") == "visible"
        }

    @staticmethod
    def _text(element: ElementTree.Element) -> str:
        """Its runs, without the hints for pronouncing them."""
        runs = (part for part in element if not part.tag.endswith("}rPh"))
        return "".join(text for run in runs for text in run.itertext()).strip()

    def _rows(self, part: str) -> Iterator[Row]:
        for count, row in enumerate(self._all(part, "row"), 1):
            cells: list[Cell] = []
            for cell in row:
                if (value := self._value(cell)) != "":
                    column = 0
                    for letter in cell.get("r", "").rstrip("0123456789")[:3]:
                        column = column * 26 + ord(letter) - 64
                    cells += [""] * (column - 1 - len(cells))
                    cells.append(value)
                elif "r" not in cell.attrib:
                    cells.append("")
            yield int(row.get("r", count)), cells

    def _value(self, cell: ElementTree.Element) -> Cell:
        kind, text, is_formula = cell.get("t", "n"), "", False
        for part in cell:
            if part.tag.endswith("}v"):
                text = part.text or ""
            elif part.tag.endswith("}is"):
                return self._text(part)
            else:
                is_formula = True
        if not text:
            if is_formula and kind != "str":
                place = cell.get("r")
                raise ToolError(f"The formula in {place} has no value. Save the file from Excel.")
            return ""
        if kind == "s":
            return self._strings[int(text)]
        if kind != "n":
            return {"0": "FALSE", "1": "TRUE"}[text] if kind == "b" else text.strip()
        if cell.get("s") not in self._date_styles:
            return float(text)
        moment = self._day_zero + timedelta(seconds=round(float(text) * 86400))
        return str(moment.time()) if float(text) < 1 else str(moment).removesuffix(" 00:00:00")


# From rows to a table


class Table(NamedTuple):
    columns: dict[str, str]  # each one's SQL type
    rows: Iterator[list[Cell | None]]
    size: int
    notes: list[str]  # what was left out or assumed. The agent gets them, so they quote no cell.


TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|合计|总计|小计)[:：]?", re.I)


async def table_of(source: Iterable[Row], mark: str) -> Table | None:
    rows: list[Row] = []
    size = 0
    async for batch in paced(source):
        for number, cells in batch:
            while cells and cells[-1] == "":
                cells.pop()
            if cells:
                rows.append((number, cells))
                size += len(cells)
        if size > MAX_CELLS:
            raise ToolError(f"It has more than {MAX_CELLS:,} cells.")
    if not rows:
        return None
    notes: list[str] = []
    header = take_header(rows, notes)
    take_footer(rows, len(header), notes)
    values: list[dict[Cell, int]] = [{} for _ in header]  # with the row where each first comes
    body: list[list[Cell]] = []
    async for batch in paced(rows):
        for number, cells in batch:
            if len(cells) > len(header):
                raise ToolError(f"Row {number} has more cells than the header's {len(header)}.")
            if cells != header:  # repeated on each printed page
                body.append(cells)
                for seen, cell in zip(values, cells, strict=False):
                    seen.setdefault(cell, number)
    kept = [at for at, seen in enumerate(values) if header[at] != "" or seen.keys() - {""}]
    columns: dict[str, str] = {}
    readings = []
    for at in kept:
        name = unused(" ".join(as_text(header[at]).split()) or f"column_{at + 1}", columns)
        columns[name], reading, note = await read_column(values[at], mark)
        readings.append((at, reading))
        notes += [f'"{name}" {note}'] if note else []
    typed = ([r.get(row[at]) if at < len(row) else None for at, r in readings] for row in body)
    return Table(columns, typed, len(body), notes)


def take_header(rows: list[Row], notes: list[str]) -> list[Cell]:
    """The first row that is about as full as those below it. Titles above it go too."""
    top = [cells for _, cells in rows[:30]]
    filled = [len(cells) - cells.count("") for cells in top]
    usual = max(Counter(filled).most_common(), key=lambda each: (each[0] > 1, each[1]))[0]
    at = next(at for at, count in enumerate(filled) if count >= usual - (usual > 3) * (usual // 4))
    if at and top[at - 1][0] == "" and filled[at - 1] == usual - 1 > 1:
        at -= 1  # it lacks only the name of an index
    if len(top[at]) > MAX_COLUMNS:
        raise ToolError(f"It has more than {MAX_COLUMNS} columns.")
    if at:
        notes.append(f"What stands above row {rows[at][0]} was left out, as a title.")
    numbers = (as_number(cell, ".") or as_number(cell, ",") for cell in top[at])
    if any(number and number not in range(1900, 2100) for number in numbers):
        notes.append("No header was found, as the first row holds numbers.")
        del rows[:at]
        return [""] * max(map(len, top[at:]))
    has_units = at + 1 < len(top) and not UNITS.sub("", "".join(map(str, top[at + 1]))).strip(
        "()[]"
    )
    if has_units:
        notes.append(f"Row {rows[at + 1][0]} was left out, as it holds only units.")
    del rows[: at + 1 + has_units]
    return top[at]


def take_footer(rows: list[Row], width: int, notes: list[str]) -> None:
    for at in reversed(range(max(len(rows) - 6, 1), len(rows))):
        first = next(cell for cell in rows[at][1] if cell != "")
        is_apart = rows[at][0] > rows[at - 1][0] + 1
        is_remark = is_apart and width > 1 and all(len(cells) == 1 for _, cells in rows[at:])
        if is_remark or (at == len(rows) - 1 and TOTAL.fullmatch(str(first))):
            what = "remarks" if is_remark else "a total"
            notes.append(f"Row {rows[at][0]}{' and on' * is_remark} was left out, as {what}.")
            del rows[at:]


def unused(name: str, taken: Iterable[str]) -> str:
    folded = {each.casefold() for each in taken}
    names = (name, *(f"{name}_{count}" for count in range(2, len(folded) + 3)))
    return next(each for each in names if each.casefold() not in folded)


# From a column's cells to its values

EMPTY = {"", "-", "–", "—", "n/a", "#n/a", "na", "null", "nan", "#div/0!", "#value!", "#ref!"}
UNIT = r"[$€£¥￥₹%元]|USD|EUR|GBP|CHF|CNY"
UNITS = re.compile(rf"\s*(?:{UNIT})\s*")
NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?!0\d)(\d{{1,15}}|[1-9]\d{{0,2}}(?:[{group}'’\s]\d{{2,3}}){{0,3}}[{group}'’\s]\d{{3}}"
        rf"|(?=[{mark}]\d))([{mark}]\d+)?([eE][-+]\d\d?)?"
    )
    for mark, group in (".,", ",.")
}
DATE = re.compile(r"(\w+?)\s?[-/.年\s]\s?(\w+?)[-/.月,\s]\s?(\d{1,4})日?(?:[T\s,]+(\d.*))?")
CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s*([AP]M)?Z?", re.I)
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def as_number(cell: Cell, mark: str) -> float | None:
    """Not for 007 or a long id, which would lose digits."""
    if not isinstance(cell, str):
        return cell
    text = UNITS.sub("", normalize("NFKC", cell)).replace("−", "-")
    if text.endswith((")", "-")):  # as accountants write a negative number
        text = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", text)
    if not NUMBERS[mark].fullmatch(text):
        return None
    return float(re.sub(rf"[^\deE+{mark}-]", "", text).replace(",", "."))


def as_date(cell: Cell, order: str) -> str | None:
    if not isinstance(cell, str) or not (found := DATE.fullmatch(cell)):
        return None
    parts = dict(zip(order, found.groups(), strict=False))
    with suppress(ValueError, TypeError):
        year, month = int(parts["y"]), parts["m"]
        if len(parts["y"]) != 4:
            if order == "ymd" or len(parts["y"]) != 2:
                return None
            year += 2000 if year < 69 else 1900
        number = int(month) if month.isdecimal() else MONTHS.index(month[:3].lower()) + 1
        day = datetime(year, number, int(parts["d"]))
        if not found[4]:
            return str(day.date())
        if clock := CLOCK.fullmatch(found[4]):
            hour = int(clock[1]) % 12 + 12 * (clock[4][0] in "Pp") if clock[4] else int(clock[1])
            return str(day.replace(hour=hour, minute=int(clock[2]), second=int(clock[3] or 0)))
    return None


async def read_column(rows: dict[Cell, int], mark: str) -> tuple[str, dict[Cell, Cell], str]:
    """Its SQL type, the value of each cell, and a note. One reading must fit all of its cells."""
    cells: list[Cell] = []
    async for batch in paced(rows):
        cells += [cell for cell in batch if str(cell).lower() not in EMPTY]
    misfits: list[int] = []

    async def read(parse: Callable[[Cell], Cell | None]) -> dict[Cell, Cell]:
        values: dict[Cell, Cell] = {}
        async for batch in paced(cells):
            for cell in batch:
                if (value := parse(cell)) is None:
                    misfits.extend([rows[cell]] if values else [])
                    return {}
                values[cell] = value
        return values

    usual = await read(partial(as_number, mark=mark))
    other = await read(partial(as_number, mark="," if mark == "." else "."))
    note = ""
    if numbers := usual or other:
        units: set[str] = set()
        async for batch in paced(cells):
            units.update(re.findall(UNIT, " ".join(map(str, batch))))
        if usual and other and usual != other:
            note = f"could be read two ways: “{mark}” was taken as its decimal mark. "
        if len(units) < 2:
            is_whole = all(float(each).is_integer() for each in numbers.values())
            note += f"is in {units.pop()}." if units else ""
            return "INTEGER" if is_whole else "REAL", numbers, note.strip()
        note = "mixes units, so it was kept as text. Do not add it up."
    dates = [await read(partial(as_date, order=order)) for order in ("ymd", "dmy", "mdy")]
    if dates[1] and dates[2] and dates[1] != dates[2]:
        note = "could have the day or the month first, so it was kept as text. Ask which."
    elif any(dates):
        return "DATE", next(filter(None, dates)), ""
    elif misfits and not note:
        note = f"was kept as text: row {max(misfits)} is not a number or date like those above."
    texts: dict[Cell, Cell] = {}
    async for batch in paced(rows):
        texts.update((cell, as_text(cell)) for cell in batch if cell != "")
    return "TEXT", texts, note


# The database


class Database:
    def __init__(self) -> None:
        self._connection = sqlite3.connect(":memory:", autocommit=True)
        self._connection.execute("PRAGMA temp_store = MEMORY")
        self._connection.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)  # "typo" is no string
        self._files: dict[str, str] = {}  # by table

    def drop(self, is_gone: Callable[[str], bool]) -> None:
        for table, file in [*self._files.items()]:
            if is_gone(file):
                self._connection.execute(f"DROP TABLE {quoted(table)}")
                del self._files[table]

    async def add(self, file: str, name: str, table: Table) -> str:
        """Gives what the agent is told of it."""
        name = unused(re.sub(r"\W+|^sqlite_", "_", name), self._files)
        columns = ", ".join(f"{quoted(column)} {kind}" for column, kind in table.columns.items())
        self._connection.execute(f"CREATE TABLE {quoted(name)} ({columns})")
        self._files[name] = file
        insert = f"INSERT INTO {quoted(name)} VALUES ({', '.join('?' * len(table.columns))})"
        async for batch in paced(table.rows):
            self._connection.executemany(insert, batch)
        return "\n".join([f"Table {quoted(name)} ({columns}), {table.size} rows", *table.notes])

    def select(self, sql: str) -> tuple[list[str], list[Any]]:
        """The columns, and one row more than RESULT_ROWS if there are more."""
        reading = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ}
        reading |= {sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
        connection, deadline = self._connection, monotonic() + QUERY_SECONDS
        connection.set_authorizer(lambda act, *_: 0 if act in reading else sqlite3.SQLITE_DENY)
        connection.set_progress_handler(lambda: monotonic() > deadline, 200)
        # The clock is read between steps, so no single step may be huge.
        length = connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 100_000)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 200)
        cursor = connection.cursor()
        try:
            rows = cursor.execute(sql).fetchmany(RESULT_ROWS + 1)
            return [column[0] for column in cursor.description or ()], rows
        except MemoryError:
            raise ToolError("The query needed too much memory.") from None
        except sqlite3.Error as error:
            if monotonic() > deadline:
                raise ToolError(f"The query was stopped after {QUERY_SECONDS} seconds.") from None
            tables = ", ".join(map(quoted, self._files)) or "none, until the person adds a file"
            cause = sendable(error)  # it may quote a cell
            raise ToolError(f"{cause}. Only one SELECT is allowed. Tables: {tables}.") from None
        finally:
            cursor.close()
            connection.set_authorizer(None)
            connection.set_progress_handler(None, 0)
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, length)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


databases = defaultdict[str, Database](Database)  # by conversation


# What the page and the agent see


# Formats that it cannot read are listed too, or the page would attach and send them.
@app.local_files(".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers")
async def open_file(file: File, chat: Chat) -> str:
    stem, tables = PurePosixPath(file.name).stem, {}
    if not file.data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        tables[stem] = await table_of(*csv_rows(file.data))
    else:
        try:
            sheets = await Workbook(file.data).sheets()
            for name, rows in sheets.items():
                tables[f"{stem}_{name}" if len(sheets) > 1 else stem] = await table_of(rows, ".")
        except zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, ValueError, OverflowError:
            tables = {}
        if not tables:
            raise ToolError("It is damaged, has a password, or is not .xlsx. Save it as .xlsx.")
    if not any(tables.values()):
        raise ToolError("It has no rows.")
    database = databases[chat.id]
    present = {each.name for each in chat.local_files} - {file.name}
    database.drop(lambda name: name not in present)
    told = [await database.add(file.name, name, table) for name, table in tables.items() if table]
    return "\n".join([*told, f"The query tool sends the agent up to {RESULT_ROWS} rows a call."])


@app.tool
def query(sql: str, chat: Chat, show: Literal["table", "bar", "line"] = "table") -> dict[str, Any]:
    """Run one SQLite SELECT on the person's spreadsheets, and show them the result.

    You get at most 50 rows, so aggregate in SQL. A DATE is text, as YYYY-MM-DD.

    Args:
        show: For a chart, select the labels first and the numbers second.
    """
    database, present = databases[chat.id], {file.name for file in chat.local_files}
    database.drop(lambda name: name not in present)
    columns, rows = database.select(sql)
    has_numbers = all(len(row) > 1 and isinstance(row[1], int | float | None) for row in rows)
    if show != "table" and not has_numbers:
        raise ToolError("A chart needs numbers in the second column.")
    shown = [[*map(sendable, row)] for row in rows[:RESULT_ROWS]]
    return {"columns": columns, "rows": shown, "has_more_rows": len(rows) > RESULT_ROWS}


def sendable(value: object) -> object:
    if isinstance(value, float) and math.isfinite(value):
        return float(f"{value:.15g}")  # as a spreadsheet would show 0.1 + 0.2
    if value is None or isinstance(value, int):
        return value
    text = str(value)
    return text if len(text) <= RESULT_CHARACTERS else text[:RESULT_CHARACTERS] + "…"


@app.tool_card("query")
def result(call: ToolCall) -> Content:
    if call.status != "done":
        return None
    columns, rows, kind = call.result["columns"], call.result["rows"], call.args.get("show")
    sides = [
        "right" if rows and isinstance(rows[0][at], int | float) else None
        for at in range(len(columns))
    ]
    head = h("tr", (h("th", n, scope="col", class_=s) for n, s in zip(columns, sides, strict=True)))
    body = (h("tr", (h("td", v, class_=s) for v, s in zip(r, sides, strict=True))) for r in rows)
    table = h("div", h("table", h("thead", head), h("tbody", body)), class_="table", tabindex=0)
    count = "1 row" if len(rows) == 1 else f"{len(rows)} rows"
    sent = f"Sent to the agent: {'the first ' * call.result['has_more_rows']}{count}"
    if kind not in ("bar", "line") or not rows:
        return h("div", h("p", sent, class_="hint"), table, class_="card data-card")
    label = {"field": "label", "type": "ordinal", "sort": None, "title": columns[0]}
    value = {"field": "value", "type": "quantitative", "title": columns[1]}
    spec = {
        "description": f"{columns[1]} by {columns[0]}",
        "data": {"values": [{"label": row[0], "value": row[1]} for row in rows]},
        "mark": kind,
        "encoding": {"y": label, "x": value} if kind == "bar" else {"x": label, "y": value},
    }
    details = h("details", h("summary", sent, class_="hint"), table)
    return h("div", chart(spec), details, class_="card")


# For Booth's demo, whose agent offers a sample


@app.activity_card("spreadsheet")
def invitation(words: dict[str, str]) -> Content:
    button = h("button", words["button"], on_click=partial(use_sample, question=words["question"]))
    return h("div", h("p", words["text"]), h("div", button, class_="buttons"), class_="card")


@app.action
def use_sample(question: str, chat: Chat) -> None:
    teas = ["Jasmine", "Oolong", "Pu'er", "Dragon Well", "White Peony"]
    sales = (
        f"2026-{n % 12 + 1:02}-{n % 28 + 1:02},{teas[n * n % 13 % 5]},{n % 40 + 8.5}"
        for n in range(500)
    )
    chat.keep(File("tea_sales.csv", "text/csv", "\n".join(["day,tea,amount", *sales]).encode()))
    chat.send(question)
