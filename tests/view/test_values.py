import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from booth.view.data_cards import Table, table_of, to_csv
from booth.view.values import indented, pretty
from booth.view.words import Words
from chat.driver import Page, call, result

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\{}[],: \n订😀'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('k":'), inner),
    max_leaves=12,
)


@given(st.lists(JSON, max_size=3), st.booleans())
@settings(derandomize=True, deadline=None, database=None)
def test_json_is_indented_as_the_standard_library_does(value, ascii_only):
    assert indented(json.dumps(value, ensure_ascii=ascii_only)) == pretty(value)


def test_indenting_changes_only_white_space():
    assert indented('{"a":1.10,"a":1e400}') == '{\n  "a": 1.10,\n  "a": 1e400\n}'
    assert indented('{"a":[1,"x', whole=False) == '{\n  "a": [\n    1,\n    "x'
    for other in ("[INFO] a, b", '{"cut":', "plain, words"):
        assert indented(other) == other


def table(content, **card):
    thread = Page().say().reply(*call("c"), result("c", json.dumps(content))).thread
    return table_of(thread.call("c"), card, Words("zh"))


def test_a_table_maps_headers_and_leaves_out_what_is_for_the_model():
    rows = [{"a": 1, "_note": "x", "tip": "y"}, {"b": 2}]
    assert table(rows, hide=["tip"]) == Table(["a", "b"], [[1, None], [None, 2]])
    assert table({"n": 2, "found": rows}, columns={"b": {"en": "B", "zh": "乙"}}).headers == ["乙"]
    assert table({"x": [1], "y": [2]}, rows="y") == Table(["value"], [[2]])


@pytest.mark.parametrize("content", [[], "words", 7, {"a": 1}, {"x": [1], "y": [2]}, [{}]])
def test_what_is_not_one_list_makes_no_table(content):
    assert table(content) is None


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        *((each, f"'{each}") for each in ("=1+1", " @SUM(A1)", "+1", "-x", "\t1", "＝1", "007")),
        (12345678901234567890, "'12345678901234567890"),
        (-1.5, "-1.5"),
        ('a,"b"\n订', 'a,"b"\n订'),
        (None, ""),
        ({"a": [1]}, '{"a":[1]}'),
    ],
)
def test_a_spreadsheet_reads_a_cell_as_it_was(value, cell):
    file = to_csv(Table(["=head"], [[value]]))
    assert file[0] == "\ufeff"
    assert list(csv.reader(io.StringIO(file[1:], newline=""))) == [["'=head"], [cell]]


def test_a_long_wait_is_told_in_units_that_fit():
    told = [Words("en").elapsed(seconds) for seconds in (-1, 59.9, 61, 7260, 3 * 86400)]
    assert told == ["0 s", "59 s", "1 min 1 s", "2 h 1 min", "3 days"]
