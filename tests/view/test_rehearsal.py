from booth.markup import to_html
from booth.view.rehearsal import ROUNDS, Rehearsal, script
from booth.view.words import Words


class NoRenderers:
    def knows(self, subject):
        return False


def test_the_rehearsal_is_a_valid_run_that_draws_each_kind_of_block():
    rehearsal = Rehearsal(Words("en"), NoRenderers())
    *_, last = map(rehearsal.take, script())
    html = to_html(last)
    assert 'role="alert"' not in html
    assert html.count("<table") == 2 * ROUNDS
    assert 'data-role="tool"' in html
