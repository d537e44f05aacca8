import random

from booth.view.speech import MOST, Speech
from booth.view.status import Status, status_of
from booth.view.words import Words
from chat.driver import FINISHED, STARTED, Page, text

T = Words("en")


def heard(*pieces):
    page = Page().say().hear(STARTED)
    speech = Speech(page.thread, T)
    steps = [*text("m", *pieces), FINISHED]
    return [
        line for each in steps for line in speech.news(page.hear(each).thread, Status("running"))
    ]


def test_only_whole_sentences_are_spoken_however_the_text_is_cut():
    words, rng = "It is **3.14** now. 你好。See [docs](https://a.example/b)! Bye", random.Random(1)
    for _ in range(50):
        cuts = sorted(rng.sample(range(len(words)), 12))
        lines = heard(*(words[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)))
        assert "".join(lines).replace(" ", "") == "Itis3.14now.你好。Seedocs!Bye"
        assert all(line.endswith(("now.", "。", "!", "Bye")) for line in lines), lines


def test_a_burst_is_cut_short_and_says_so():
    (line,) = heard("A sentence. " * 1000)
    assert line.endswith("A sentence. The rest is in the transcript.")
    assert len(line) < MOST + 50


def test_an_opened_thread_is_not_read_out_and_silence_is_told_once():
    page = Page().say().hear(STARTED, *text("m", "Old news."))
    speech = Speech(page.thread, T)
    told = [
        speech.news(page.thread, status_of(page.thread, page.now + s, T)) for s in (0, 19, 20, 25)
    ]
    assert told == [["Thinking…"], [], ["The agent is silent."], []]
