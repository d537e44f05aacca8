import random

import pytest

from booth.canvas.changes import Merged, compare, merge


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "merged"),
    [
        ("a\nb\nc", "A\nb\nc", "a\nb\nC", "A\nb\nC"),
        ("a\nb", "A\nb", "a\nB", "A\nB"),
        ("a\nb", "a\nB", "a\nb\nc", "a\nB\nc"),
        ("a\nb\nc\n", "a\nc\n", "a\nb\nc\nd\n", "a\nc\nd\n"),
        ("a\nb\nc", "a\nB\nc", "a\nB\nC", "a\nB\nC"),
        ("We open on Monday at nine.", "We open on Friday at nine.", "We open on Monday at ten.",
         "We open on Friday at ten."),
        ("我们周一九点开门", "我们周五九点开门", "我们周一十点半开门啦", "我们周五十点半开门啦"),
    ],
)  # fmt: skip
def test_changes_to_different_words_go_together(base, mine, theirs, merged):
    assert merge(base, mine, theirs) == merge(base, theirs, mine) == Merged(merged)


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "merged"),
    [
        ("a\nx = 1\nb", "a\nx = 2\nb", "a\nx = 3\nb", "a\nx = 2\nx = 3\nb"),
        ("a", "a\nmine", "a\ntheirs", "a\nmine\ntheirs"),
        ("", "mine", "theirs", "mine\ntheirs"),
        ("a\nb c\nd", "a\nb C\nd", "a\nd", "a\nb C\nd"),
    ],
)
def test_a_conflict_keeps_both_and_is_counted(base, mine, theirs, merged):
    assert merge(base, mine, theirs) == Merged(merged, 1)


def edited(words, mark, chance):
    result = []
    for at, word in enumerate(words):
        roll = chance.random()
        result += [f"{mark}{at}", word] if roll < 0.1 else [f"{mark}{at}"] if roll < 0.2 else []
        result += [word] * (roll > 0.3)
    return result


def test_no_word_that_either_side_wrote_is_lost():
    chance = random.Random(7)
    for _ in range(300):
        base = [chance.choice(["\n", "\n", "the", f"w{at}"]) for at in range(30)]
        mine, theirs = edited(base, "m", chance), edited(base, "t_", chance)
        texts = [" ".join(words) + " " for words in (base, mine, theirs)]
        written = {*mine, *theirs} - {*base}
        assert written <= set(merge(*texts).text.split()), texts
        pieces = compare(*texts[:2])
        assert "".join(text for kind, text in pieces if kind != "added") == texts[0]
        assert "".join(text for kind, text in pieces if kind != "removed") == texts[1]


def test_a_comparison_marks_words_in_a_similar_line_and_all_of_a_new_one():
    assert compare("We open on Monday.\n", "We open on Friday.\n")[1:3] == [
        ("removed", "Monday"),
        ("added", "Friday"),
    ]
    assert compare("One thing.", "Quite another.") == [
        ("removed", "One thing."),
        ("added", "Quite another."),
    ]


def test_a_huge_rewrite_is_one_edit_and_still_loses_nothing():
    base = "".join(f"line {at}\n" for at in range(6000))
    theirs = base.replace("line", "row")
    merged = merge(base, base.replace("line 3000\n", "mine\n"), theirs)
    assert "mine\n" in merged.text and theirs in merged.text and merged.conflicts == 1
