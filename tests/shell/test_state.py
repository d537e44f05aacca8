import pytest

from booth.markup import h, to_html
from booth.shell.routes import Route
from booth.shell.state import Listed, Shell
from booth.view.shell.screen import Brand, Choice, Screen, regions, title_of
from booth.view.words import Words

BRAND = Brand("Booth", "logo.svg", (), ())


@pytest.mark.parametrize(
    "route", [Route(), Route("kb"), Route("service", "a/b 订"), Route(thread="t")]
)
def test_a_route_survives_its_address(route):
    assert Route.of(route.fragment) == route


def test_an_update_leaves_the_earlier_value_as_it_was():
    before = Shell().with_notice("a", h("p")).with_opened("x", True)
    after = before.with_notice("a", None).with_notice("b", h("p")).for_another_thread()
    assert ([*before.notices], before.opened) == (["a"], {"x": True})
    assert ([*after.notices], after.opened) == (["b"], {})
    assert Shell().notices == {}


def test_the_results_of_an_earlier_query_are_dropped():
    shell = Shell().with_query("ap").with_query("apple").with_found("apple", {"1"})
    assert shell.with_found("ap", {"1", "2"}).found == {"1"}
    assert shell.with_query("").found is None


def test_the_title_is_the_threads_or_else_the_pages():
    threads = Listed("1", "Apples", "service", 0, "idle"), Listed("2", "", "service", 0, "idle")
    pages = (Choice("service", "Service"),)
    titles = [
        title_of(
            Screen(Shell(Route("service", name), threads=threads), BRAND, pages=pages), Words("en")
        )
        for name in ("1", "2", "")
    ]
    assert titles == ["Apples", "Untitled", "Service"]


def test_only_the_commands_that_begin_as_typed_are_offered():
    commands = Choice("buy", "<b>"), Choice("sell", "")
    screen = Screen(Shell(typed_command="b"), BRAND, commands=commands)
    drawn = to_html(regions(screen, Words("en"))["above"])
    assert "/buy" in drawn and "&lt;b&gt;" in drawn and "/sell" not in drawn
