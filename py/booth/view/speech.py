"""What a screen reader hears: whole sentences and changes of status, never single tokens."""

import re

from booth.chat.items import Entry
from booth.chat.text import Text
from booth.chat.thread import Thread
from booth.view.status import Status
from booth.view.words import Words
from booth.wire.think_tags import ThinkSplitter

MOST = 1000  # characters at a time; nobody listens to a burst of 80 kB
_LOOK_BACK = 8  # items

# A full stop ends a sentence only before a space: "3." may go on as "3.14".
_TO_LAST_SENTENCE_END = re.compile(r".*(?:[.!?](?=\s)|[。！？\n])", flags=re.DOTALL)
_MARKUP = re.compile(
    r"</?(?:br ?/?|sub|sup|kbd|details(?: open)?|summary)>|\[!(?=[A-Z]+\])|\[\^\w+\]:?"
    r"|\]\([^()\s]*\)|[*`#~|\[]+|-{3,}"
)


class Speech:
    """For one thread on screen. What it held when it was opened is not news."""

    def __init__(self, thread: Thread, t: Words) -> None:
        self._t = t
        self._ending, self._status = thread.ending, ""
        self._heard = {entry.key: entry.text or Text() for entry in _recent_answers(thread)}
        self._unspoken: dict[str, str] = {}
        self._splitters: dict[str, ThinkSplitter] = {}

    def news(self, thread: Thread, status: Status) -> list[str]:
        t, said = self._t, []
        if status.text != self._status and status.text:
            said.append(t("The agent is silent.") if status.is_silent else status.text)
        self._status = status.text
        answers = _recent_answers(thread)
        said += filter(None, map(self._sentences, answers))
        self._heard = {entry.key: entry.text or Text() for entry in answers}
        if (ending := thread.ending) and ending is not self._ending:
            if ending.problem:
                said.append(t.failure(ending.problem)[0])
            elif ending.outcome == "cancelled":
                said.append(t("Stopped."))
            elif ending.outcome == "success" and status.run == "idle":
                said.append(
                    t("Done.") if ending.replied else t("The agent finished with no reply.")
                )
        self._ending = ending
        return said

    def _sentences(self, entry: Entry) -> str:
        heard = self._heard.get(entry.key, Text())
        if not (splitter := self._splitters.get(entry.key)):
            splitter = self._splitters[entry.key] = ThinkSplitter()
            splitter.feed(str(heard), final=bool(heard.size) and not entry.streaming)
        added = (entry.text or Text()).after(heard) or ""
        added = splitter.feed(added, final=not entry.streaming)[1]
        text = self._unspoken.pop(entry.key, "") + added
        is_too_long = len(text) > MOST
        if entry.streaming or is_too_long:
            whole = _TO_LAST_SENTENCE_END.match(text, 0, MOST)
            spoken = whole[0] if whole else text[:MOST] if is_too_long else ""
            if not is_too_long:
                self._unspoken[entry.key] = text[len(spoken) :]
            text = spoken
        words = " ".join(_MARKUP.sub(" ", text).split())
        return f"{words} {self._t('The rest is in the transcript.')}" if is_too_long else words


def _recent_answers(thread: Thread) -> list[Entry]:
    answers = []
    for _, item in zip(range(_LOOK_BACK), thread.timeline.backward(), strict=False):
        if item.key == thread.turn:
            break
        if isinstance(item, Entry) and item.role == "assistant" and not item.owner:
            answers.append(item)
    return answers[::-1]
