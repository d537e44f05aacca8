"""The spreadsheet example under CPython: files as people save them, and the limits on SQL."""

import asyncio
import io
import json
from datetime import date, datetime
from uuid import uuid4

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from booth.app import Chat, File, ToolError
from booth.demo import spreadsheet

PLAIN = "day,tea,amount\n2026-01-31,Oolong,1234.5\n2026-02-01,茉莉,-7\n"
ROWS = [["2026-01-31", "Oolong", 1234.5], ["2026-02-01", "茉莉", -7]]


def opened(data, name="t.csv", chat=None):
    chat = chat or Chat(id=uuid4().hex)
    file = File(name, "", data.encode() if isinstance(data, str) else data)
    told = asyncio.run(spreadsheet.open_file(file, chat))
    chat.local_files.append(file)
    return chat, told


def select(chat, sql="SELECT * FROM t", **options):
    return json.loads(
        asyncio.run(spreadsheet.app.call_tool("query", {"sql": sql, **options}, chat))
    )


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        "sep=;\nday;tea;amount\n31.01.2026;Oolong;1.234,50\n01.02.2026;茉莉;−7,00\n",
        'day, tea, amount\n1/31/26, Oolong, "$1,234.50"\n2/1/26, 茉莉, ($7.00)\n',
        'day,tea,amount\n"Jan 31, 2026",Oolong,1 234.5\n"February 1, 2026",茉莉,7-\n',
        "day,tea,amount\n2026年1月31日,Oolong,1234.5\n2026/2/1,茉莉,-7\n",
        f"Sales,,\nMade by,Ann\n,,\n{PLAIN},,\nTotal,,1227.5\n\nSource: the till\n",
        PLAIN.replace("\n2026-02", "\nday,tea,amount\n2026-02").replace("\n", ",,\n"),
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(data):
    chat, told = opened(data)
    assert '("day" DATE, "tea" TEXT, "amount" REAL), 2 rows' in told
    assert "Oolong" not in told
    assert select(chat)["rows"] == ROWS


@pytest.mark.parametrize(
    ("data", "values", "note"),
    [
        ("id\n007\n12345678901234567890", ["007", "12345678901234567890"], "TEXT"),
        ("n\n1\nN/A\n2", [1, None, 2], "INTEGER"),
        ("d\n01/02/2026\n03/04/2026", ["01/02/2026", "03/04/2026"], "day or the month first"),
        ("n;m\n1.234;a\n2.500;b", [1234, 2500], "“,” was taken as its decimal mark"),
        ("n\n1\n2\nabout 3", ["1", "2", "about 3"], "row 4 is not a number"),
        ("n\n$1\n€2", ["$1", "€2"], "mixes units"),
        ("n\n5%\n7.5%", [5, 7.5], "is in %"),
        ("Ann,3.5\nBo,4", ["Ann", "Bo"], '"column_1" TEXT, "column_2" REAL'),
        ('"a"" INT); --",A,a\nx,y,z', ["x"], '"A" TEXT, "a_2" TEXT'),
    ],
)
def test_what_is_unclear_is_kept_and_named(data, values, note):
    chat, told = opened(data)
    assert [row[0] for row in select(chat)["rows"]] == values
    assert note in told


@pytest.mark.parametrize("is_1904", [False, True])
def test_a_workbook_gives_a_table_for_each_visible_sheet(is_1904):
    book = openpyxl.Workbook()
    if is_1904:
        book.epoch = CALENDAR_MAC_1904
    sales, times, hidden = book.active, book.create_sheet("times"), book.create_sheet("secret")
    sales["B1"] = "Sales"
    sales.append([None, "day", "tea", "amount"])
    for day, *rest in ROWS:
        sales.append([None, date.fromisoformat(day), *rest])
    sales["D3"].number_format = '[Red]#,##0.00 "days"'
    times.append(["at", "gap", "paid"])
    times.append([datetime(2026, 3, 1, 14, 30), None, True])
    hidden["A1"], hidden.sheet_state = "salary", "hidden"
    chat, told = opened(saved(book), "t.xlsx")
    assert select(chat, "SELECT * FROM t_Sheet")["rows"] == ROWS
    assert select(chat, "SELECT * FROM t_times")["rows"] == [["2026-03-01 14:30:00", None, "TRUE"]]
    assert "secret" not in told

    sales["D5"] = "=D3+D4"
    with pytest.raises(ToolError, match="formula in D5 has no value"):
        opened(saved(book), "t.xlsx")
    with pytest.raises(ToolError, match="damaged"):
        opened(saved(book)[:-99], "t.xlsx")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (PLAIN.encode("gbk"), "not UTF-8"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "Save it as .xlsx"),
        ('a,b\n1,"open\n2,x\n', "Row 2 has a quote"),
        ("a,b\nx,1\ny,2\nz,3,000\n", "Row 4 has more cells"),
        ("a,b\nz,3,000\n", "Row 2 has more cells"),
        ("\n,,\n", "no rows"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(data, cause):
    with pytest.raises(ToolError, match=cause):
        opened(data)


def test_sql_can_only_read_and_only_for_a_while(tmp_path, monkeypatch):
    chat, _ = opened(PLAIN)
    monkeypatch.setattr(spreadsheet, "QUERY_SECONDS", 0.5)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    for sql, cause in [
        ("DELETE FROM t", "not authorized"),
        ("WITH x AS (SELECT 1) UPDATE t SET tea = ''", "not authorized"),
        ("SELECT 1; DROP TABLE t", "one statement"),
        ("PRAGMA writable_schema = 1", "not authorized"),
        (f"VACUUM INTO '{tmp_path}/copy'", "authoriz"),
        (f"ATTACH '{tmp_path}/new' AS other", "not authorized"),
        ("SELECT zeroblob(1e9)", "too big"),
        ('SELECT "typo" FROM t', "no such column"),
        (endless.format("COUNT(*)"), "stopped after"),
    ]:
        with pytest.raises(ToolError, match=cause):
            select(chat, sql)
    assert (select(chat)["rows"], [*tmp_path.iterdir()]) == (ROWS, [])
    many = select(chat, endless.format("hex(zeroblob(999))"))
    assert (len(many["rows"]), len(many["rows"][0][0]), many["has_more_rows"]) == (50, 201, True)


def test_a_table_belongs_to_its_file_and_its_conversation():
    chat, _ = opened(PLAIN)
    with pytest.raises(ToolError, match="no such table"):
        select(Chat(id="other"))
    opened("n\n1", chat=chat)
    assert select(chat)["rows"] == [[1]]
    chat.local_files.clear()
    with pytest.raises(ToolError, match="no such table"):
        select(chat)


def test_reading_pauses_at_least_once_for_each_batch_that_takes_too_long(monkeypatch):
    clock, pauses = iter(range(10**6)), []
    monkeypatch.setattr(spreadsheet, "monotonic", lambda: next(clock))
    sleep = asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: pauses.append(seconds) or sleep(0))
    opened("n\n" + "\n".join(map(str, range(2500))))
    assert len(pauses) >= 40  # ten batches, for parsing, gathering, converting and inserting
