"""Turns a question into full-text terms, each of which stands for some of its words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from booth.demo.knowledge.indexer import HAN, normalise, pairs

MAX_TOKENS = 96  # words and Chinese characters; the rest of a question is not read
SYNONYM = 0.8  # what a synonym counts for, against the word itself
EVERYDAY = 0.25  # what an everyday word counts for

_STOP_WORDS = frozenset(
    """a about after also am an and any anyone anything are as at be been before being but by can
    could d did didn do does doesn don during faq for from get give go going got had has hasn have
    haven he hello help her hi him his how i if in into is isn it its just kind know like ll long m
    many may me much my name need no not now of ok okay on or our out please re s say search she
    should so some someone something still stuff t tell than thanks that the their them then there
    these they thing things this those to type up us ve very want was we were what when where which
    who whom whose why will with won would you your""".split()  # noqa: SIM905
)
_STOP_PHRASES = re.compile(
    r"\bknowledge base\b|知识库|请问|为什么|什么时候|啥时候|什么|怎么样|怎么办|怎么|怎样|如何"
    "|多长时间|多久|多少钱|多少|几天|哪些|哪里|哪儿|哪个|哪一?[年位种]|可不可以|可以|能不能|是不是"
    "|有没有|是否|需要|一下|告诉|知道|关于|[我你您他她它]们|你好|您好|谢谢|这个|那个|一个|东西"
    "|[吗呢吧啊呀谁啥]"
)
# Each is a word of its own more often than half of one, so a passage need not have it.
_LIGHT = frozenset(
    "的了我你您他她它是有在和与或要想能会请帮给把被都也还就才么几哪这那个查搜问里后不没"
)
# Common in any text, though rare in a short FAQ: "privacy policy" is not "return policy".
_EVERYDAY = re.compile(
    r"\b(?:policy|policies|service|way|time|day|week|month|year|today|tomorrow|yesterday|ago|last"
    r"|next|first|new|old|good|best|take|make|made|use|used|using|work|works|keep|put|come|see|find"
    r"|send|bring|happen|offer|include|included|available|possible|allowed|people|person|other"
    r"|another|more|most|all|one|two|really|again|only|yet|already|fast|quickly|soon|early"
    r"|problem|issue|question|back|off|over|call|called)s?\b"
    "|政策|服务|方式|方法|办法|时间|时候|多长|今天|明天|昨天|最后|现在|已经|一直|还是|使用|工作|问题"
    "|情况|支持|提供|申请|其他|另外|电子|[用去来到做弄拿让得个上下好行管完]"
)
_TOKEN = re.compile(rf"{HAN}|(?:(?!{HAN})[^\W_])+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")
_is_han = re.compile(HAN).match


class Term(NamedTuple):
    expression: str  # in FTS5's syntax
    covers: dict[int, float]  # how much it counts for, at each of its positions in the question


class Query(NamedTuple):
    terms: list[Term]
    sizes: dict[int, float]  # of the tokens that matter, by position: a word is two characters
    characters: dict[int, str]  # those tokens that are Chinese
    names: set[int]  # those that have a capital letter, though not at the start

    def coverage(self, weights: Mapping[str, float]) -> dict[int, float]:
        """For each position, the most that one of these expressions gives it."""
        best: dict[int, float] = {}
        for expression, covers in self.terms:
            if expression in weights:
                for position, size in covers.items():
                    best[position] = max(best.get(position, 0), size * weights[expression])
        return best


def parse_query(question: str) -> Query:
    text = normalise(question).lower()
    capitals = {word.lower() for word in _TOKEN.findall(question)[1:] if word[0].isupper()}
    found = list(_TOKEN.finditer(text))[:MAX_TOKENS]
    tokens = [each[0] for each in found]
    stopped, everyday = (
        {at for match in pattern.finditer(text) for at in range(*match.span())}
        for pattern in (_STOP_PHRASES, _EVERYDAY)
    )
    kept = {n for n, each in enumerate(found) if each.start() not in stopped}
    sizes = {
        n: (0.5 if _is_han(token) else 1) * (EVERYDAY if found[n].start() in everyday else 1)
        for n, token in enumerate(tokens)
        if n in kept and token not in _STOP_WORDS and token not in _LIGHT
    }
    terms = list(_synonyms_in(tokens, sizes))
    for n, token in enumerate(tokens):
        if not _is_han(token):
            if n in sizes:
                terms.append(Term(phrase_of(token), {n: sizes[n]}))
        elif list(sizes) == [n]:  # a word of one character, such as 茶
            terms.append(Term(phrase_of(token), {n: sizes[n]}))
        elif {n, n + 1} <= kept and (n in sizes or n + 1 in sizes):
            pair = text[found[n].start() : found[n + 1].end()]
            if len(pair) == 2 and _is_han(pair[1]):
                terms.append(Term(phrase_of(pair), {at: sizes.get(at, 0) for at in (n, n + 1)}))
    names = {n for n in sizes if tokens[n] in capitals and not question.isupper()}
    characters = {n: tokens[n] for n in sizes if _is_han(tokens[n])}
    return Query(terms, sizes, characters, names)


def phrase_of(words: str) -> str:
    """In the index, each Chinese character starts a pair."""
    if not _is_han(words):
        return f'"{words}"'
    return f'"{" ".join(pairs(words))}"' if len(words) > 1 else f'"{words}"*'


def _stems(tokens: list[str]) -> tuple[str, ...]:
    return tuple(_ENDING.sub("", token) for token in tokens)


def _synonyms_in(tokens: list[str], sizes: dict[int, float]) -> Iterator[Term]:
    stems = _stems(tokens)
    for start, stem in enumerate(stems):
        for phrase, expression in _thesaurus().get(stem, ()):
            if span := _span(stems, start, phrase):
                # A phrase counts for a word at least, even one made of stop words.
                least = 1 / len(phrase)
                yield Term(expression, {n: SYNONYM * max(sizes.get(n, 0), least) for n in span})


def _span(stems: tuple[str, ...], start: int, phrase: tuple[str, ...]) -> Sequence[int]:
    """The positions of the phrase, if it starts here."""
    end = start + len(phrase)
    if stems[start:end] == phrase:
        return range(start, end)
    if phrase[1:] == ("back",) and "back" in stems[end : end + 2]:  # "send the shoes back"
        return start, stems.index("back", end)
    return ()


@cache
def _thesaurus() -> dict[str, list[tuple[tuple[str, ...], str]]]:
    """By their first stem: each phrase's stems, and an expression that finds its synonyms."""
    entries = defaultdict(list)
    for line in Path(__file__).with_name("synonyms.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            expression = " OR ".join(map(phrase_of, re.split(", | > ", line)))
            for phrase in line.partition(" > ")[0].split(", "):
                stems = _stems(_TOKEN.findall(phrase))
                entries[stems[0]].append((stems, expression))
    return entries
