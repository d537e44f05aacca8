"""Reasoning between `<think>` tags."""

import pytest

from booth.wire.think_tags import ThinkSplitter, without_thinking


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("<think>a < b</think>\n\nYes", "a < b", "Yes"),
        ("\n <thinking>a</think> b</thinking>Yes </thinking>", "a</think> b", "Yes </thinking>"),
        ("<think>cut short </thi", "cut short </thi", ""),
        ("<think></think>", "", ""),
        ("Use <think>a</think>", "", "Use <think>a</think>"),
        ("`<think>` is a tag", "", "`<think>` is a tag"),
        ("<thinker>", "", "<thinker>"),
        (" <thin", "", " <thin"),
    ],
)
def test_only_a_tag_at_the_start_is_reasoning_wherever_the_text_is_cut(text, reasoning, answer):
    assert without_thinking(text) == answer
    for pieces in [list(text), *([text[:cut], text[cut:]] for cut in range(len(text)))]:
        splitter = ThinkSplitter()
        parts = [*map(splitter.feed, pieces), splitter.feed("", final=True)]
        assert ["".join(each) for each in zip(*parts, strict=True)] == [reasoning, answer]
