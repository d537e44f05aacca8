import pytest

from a2ui.surfaces import Tokyo, at, calling
from booth.a2ui.expressions import Evaluator, Scope
from booth.a2ui.model import pointer_of, written

MODEL = {"n": 1234.0, "a/b": True, "items": [{"name": "x"}], "when": "2027-01-05T20:05:00Z"}
PASSWORD = r"^(?=.*[A-Z])(?=.*(\d|_))(?!.*\s).{4,}$"


def filled(template):
    return calling("formatString", value=template)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (at("/a~1b"), True),
        (at("name"), "x"),
        (at("/items/7/name"), None),
        ("${/n}", "${/n}"),
        (
            filled(r"${/n} ${name} ${/a~1b} [${/none}] ${/items} \${/n}"),
            '1234 x true [] [{"name":"x"}] ${/n}',
        ),
        (filled("${formatCurrency(value: ${/n}, currency: 'EUR', decimals: 2)}"), "EUR1,234.00"),
        (filled(r"${pluralize(value: 1, one: 'it\'s, (one)', other: 'x')}"), "it's, (one)"),
        (filled("${and(values: [${/a~1b}, not(value: false)])}"), "true"),
        (calling("pluralize", value=0, zero="none", other="some"), "none"),
        (
            calling("formatDate", value=at("/when"), format="E MMMM d yy 'at' hh:mm a"),
            "Wed January 6 27 at 05:05 AM",
        ),
        (calling("formatDate", value="2027-01-05", format="yyyy-MM-dd H"), "2027-01-05 0"),
        (calling("formatDate", value="soon", format="d"), "soon"),
        *((calling("required", value=each), False) for each in (None, "", [])),
        *((calling("required", value=each), True) for each in (False, 0, " ")),
        (calling("numeric", value="5", min=5, max=5), True),
        (calling("numeric", value="", max=5), False),
        (calling("length", value="abc", max=2), False),
        (calling("email", value="a@b.cn"), True),
        (calling("email", value="a@b"), False),
        (calling("regex", value="ab12", pattern=r"\d+"), True),
        (calling("regex", value="١٢", pattern=r"^\d+$"), False),
        (calling("regex", value="a-b./[", pattern=r"^[\w-.[\/]+$"), True),
        (calling("regex", value="Abc1", pattern=PASSWORD), True),
        (calling("regex", value="abc1", pattern=PASSWORD), False),
        (calling("regex", value="Ab c1", pattern=PASSWORD), False),
        (calling("regex", value="a" * 4000 + "!", pattern="^(a+)+$"), False),
        (calling("or", values=[False, {"valid": False}]), False),
    ],
)
def test_a_value(given, expected):
    evaluator = Evaluator(MODEL, "v0.9", Tokyo())
    assert evaluator.value(given, Scope(("items", "0"), 0)) == expected
    assert not evaluator.problems


def test_1_0_marks_its_keys_and_has_validation_results():
    evaluator, scope = (
        Evaluator(MODEL | {"v": {"valid": False, "message": "No"}}, "1.0", Tokyo()),
        Scope((), 2),
    )
    given = [at("/n"), {"@path": "/n"}, {"@@path": 1}, {"@call": "@index", "args": {"offset": 1}}]
    assert evaluator.value(given, scope) == [at("/n"), 1234, {"@path": 1}, 3]
    checks = [{"condition": {"@path": "/v"}}, {"condition": {"@call": "required"}, "message": "So"}]
    assert evaluator.failures({"@checks": checks}, scope) == ["No", "So"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (calling("eval"), "eval"),
        (filled("${open(a: 1"), "${open(a: 1"),
        (calling("formatCurrency", value=1, currency="euros"), "euros"),
        (calling("regex", value="a", pattern=r"(a)\1"), r"(a)\1"),
    ],
)
def test_a_call_that_cannot_be_made_is_named(given, said):
    evaluator = Evaluator({}, "v0.9", Tokyo())
    assert evaluator.value(given, Scope()) is None
    assert [each.said for each in evaluator.problems] == [said]


def test_a_write_makes_parents_and_leaves_the_old_model_alone():
    model = {"a": [1, 2], "b": 1}
    assert written(model, pointer_of("/c/1/d"), 5)["c"] == [None, {"d": 5}]
    assert written(model, pointer_of("/a/0"), None, remove=True) == {"a": [None, 2], "b": 1}
    assert written(model, pointer_of("/b"), None, remove=True) == {"a": [1, 2]}
    assert model == {"a": [1, 2], "b": 1}
