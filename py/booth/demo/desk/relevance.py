"""Which words of a question count, and how much of it a passage has to cover."""

import re
from dataclasses import dataclass

from booth.demo.desk.indexer import HAN, normalise, pairs

MAX_TERMS = 64

_STOP_WORDS = frozenset(
    """a about am an and any anything are as at be been but by can could d did do does don faq for
    from get got had has have hello help hi how i if in is it its just know like ll long m many may
    me much my need no not of on or our please re s say search should so some t tell than thanks
    that the their them then there these they this those to up us ve want was we were what when
    where which who why will with would you your""".split()  # noqa: SIM905
)
_STOP_PHRASES = re.compile(
    r"\bknowledge base\b|知识库|请问|为什么|什么时候|什么|怎么样|怎么办|怎么|怎样|如何|多长时间"
    "|多久|多少钱|多少|几天|哪些|哪里|哪个|可不可以|可以|能不能|是不是|有没有|是否|需要|一下"
    "|告诉|知道|关于|[我你您他她它]们|你好|您好|谢谢|这个|那个|[吗呢吧啊呀]"
)
# Each is a word of its own more often than half of one, so a passage need not have it.
_LIGHT = frozenset("的了我你您他她它是有在和与或要想能会请帮给把被都也还就才么几哪这那个查搜问里后")


@dataclass
class Query:
    """A word weighs as much as two Chinese characters. Each term covers some of those units."""

    terms: dict[str, set[str]]  # an FTS5 phrase, and its units
    needed: set[str]

    def score(self, matched: set[str]) -> float:
        """The share of the question that is covered; 0 where that is too little to trust."""
        covered = {unit for term in matched for unit in self.terms[term]}
        share = len(covered) / len(covered | self.needed) if covered & self.needed else 0
        enough = share > 0.5 or (share >= 0.4 and len(covered & self.needed) >= 4)
        return share if enough else 0


def parse_query(question: str) -> Query:
    query = Query({}, set())
    text = _STOP_PHRASES.sub(" ", normalise(question).lower())
    for run, word in re.findall(rf"({HAN}+)|((?:(?!{HAN})[^\W_])+)", text):
        if len(query.terms) >= MAX_TERMS:
            break
        if word and word not in _STOP_WORDS:
            query.terms[f'"{word}"'] = {f"{word}<", f"{word}>"}
            query.needed |= query.terms[f'"{word}"']
        run = run[:MAX_TERMS]
        content = set(run) - _LIGHT
        query.needed |= content
        query.terms |= {f'"{pair}"': set(pair) for pair in pairs(run) if content & set(pair)}
    if len(query.needed) == 1:  # a word of one character, such as 茶
        query.terms = {f'"{character}"*': {character} for character in query.needed}
    return query
