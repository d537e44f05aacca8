"""Finds the passages that best fit a question, and scores how likely each is to answer it.

The weights come from the tuning part of `bench/retrieval`.
"""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from booth.demo.knowledge.indexer import split_heading
from booth.demo.knowledge.query import Query, parse_query, phrase_of
from booth.demo.language import language_of

CONFIDENT = 0.5  # the score from which a passage is quoted with no model to judge it
CANDIDATES = 20  # from BM25, and as many from the vectors; each is then scored
COMMON = 2000  # passages: BM25 takes time for each match, and gains little from such a word

# For a passage: the question's words that it has, each by its rarity, and more in its heading.
_HEADING = 1.6
_BM25 = 0.33  # the part of that which depends on how its BM25 compares with the best
# Against it: the words that only other passages have, those that none has, and a constant.
_ELSEWHERE, _NOWHERE, _DOUBT = 0.37, 0.3, 0.36
_LONG = 1200  # bytes. Up to here, a longer passage has more words and meanings by chance.
_NOWHERE_IF_LONG, _CHARACTER_IF_LONG, _MEANING_IF_LONG = 0.2, 0.7, 0.4
_NAME = 1.4  # against a long passage, for each name that no passage has
_WORDS, _MEANING = 0.76, 1.14  # their weights together: either can be enough, if it is strong
_OTHER_LANGUAGE = 0.8  # of two translations, the reader's own should win

_MATCHING = "FROM passages WHERE passages MATCH ?"
_AMONG = "IN (SELECT value FROM json_each(?))"


class Passage(NamedTuple):
    title: str
    text: str
    score: float  # from 0 to 1


def search(
    db: sqlite3.Connection, question: str, limit: int, similarities: Mapping[int, float]
) -> list[Passage]:
    """The best passages, however poor. `similarities` is by row, the closest first."""
    query = parse_query(question)
    (total,) = db.execute("SELECT coalesce(sum(chunks), 0) FROM documents").fetchone()
    counts = {
        expression: count
        for expression in dict.fromkeys(term.expression for term in query.terms)
        if (count := db.execute(f"SELECT count(*) {_MATCHING}", (expression,)).fetchone()[0])
    }
    telling = [each for each in counts if counts[each] <= max(COMMON, total / 5)]
    bm25 = _best(db, telling or counts)
    rows = [*bm25, *islice(similarities, CANDIDATES)]
    if len(bm25) < CANDIDATES:
        rows += _best(db, map(phrase_of, query.characters.values()))
        # A model may see the answer in a passage that shares no word.
        rows += [row for (row,) in db.execute("SELECT rowid FROM passages LIMIT ?", (limit,))]
    select = f"SELECT rowid, text FROM passages WHERE rowid {_AMONG}"
    texts = dict(db.execute(select, (json.dumps(rows),)).fetchall())
    rarity = {each: _rarity(count, total) for each, count in counts.items()}
    scores = _word_scores(db, query, rarity, bm25, texts)
    if similarities:
        scores = _with_meaning(scores, similarities, texts, question)
    title = "SELECT title FROM documents WHERE first <= ? ORDER BY first DESC LIMIT 1"
    return [
        Passage(db.execute(title, (row,)).fetchone()[0], texts[row], round(scores[row], 3))
        for row in sorted(dict.fromkeys(rows), key=lambda row: -scores[row])[:limit]
    ]


def confident(passages: list[Passage]) -> list[Passage]:
    """None unless the best is good enough to quote; then those that are not far behind it."""
    if not passages or passages[0].score < CONFIDENT:
        return []
    return [passage for passage in passages if passage.score >= passages[0].score / 2]


def _best(db: sqlite3.Connection, expressions: Iterable[str]) -> dict[int, float]:
    """BM25, by row."""
    query = f"SELECT rowid, -rank {_MATCHING} ORDER BY rank LIMIT {CANDIDATES}"
    any_of = " OR ".join(expressions)
    return dict(db.execute(query, (any_of,)).fetchall()) if any_of else {}


def _rarity(count: int, total: int) -> float:
    return 1 - math.log(count, total + 3)


def _length(text: str) -> float:
    return min(len(text.encode()) / _LONG, 1)


def _word_scores(
    db: sqlite3.Connection,
    query: Query,
    rarity: Mapping[str, float],
    bm25: Mapping[int, float],
    texts: Mapping[int, str],
) -> dict[int, float]:
    headings = {row: split_heading(text)[0] for row, text in texts.items()}
    in_text = _matches(db, rarity, list(texts), "")
    in_heading = _matches(db, rarity, [row for row in texts if headings[row]], "heading:")
    # Chinese words of like meaning often share a character: 交费 and 缴费, 开票 and 发票.
    characters = {
        position: (character, query.sizes[position] * _rarity(count, CANDIDATES))
        for position, character in query.characters.items()
        if (count := sum(character in text for text in texts.values())) in range(1, CANDIDATES)
    }
    known, top = query.coverage(rarity), max(bm25.values(), default=1)
    nowhere = sum(query.sizes[position] for position in query.sizes.keys() - known)
    unknown_names = len(query.names - known.keys())
    scores = {}
    for row, text in texts.items():
        length = _length(text)
        matched = query.coverage({each: rarity[each] for each in in_text[row]})
        headed = query.coverage({each: rarity[each] for each in in_heading[row]})
        pro = sum(matched.values()) + _HEADING * sum(headed.values())
        for position, (character, weight) in characters.items():
            if position not in matched:
                found = (character in text) + _HEADING * (character in headings[row])
                pro += weight * found * (1 - _CHARACTER_IF_LONG * length)
        pro *= 1 - _BM25 * (1 - bm25.get(row, 0) / top)
        contra = _ELSEWHERE * (sum(known.values()) - sum(matched.values())) + _DOUBT
        contra += _NOWHERE * nowhere + length * (_NOWHERE_IF_LONG * nowhere + _NAME * unknown_names)
        scores[row] = pro / (pro + contra)
    return scores


def _with_meaning(
    by_words: Mapping[int, float],
    similarities: Mapping[int, float],
    texts: Mapping[int, str],
    question: str,
) -> dict[int, float]:
    scores = dict(by_words)
    for row in texts.keys() & similarities.keys():
        meaning = max(0, similarities[row]) * (1 - _MEANING_IF_LONG * _length(texts[row]))
        if language_of(split_heading(texts[row])[1]) != language_of(question):
            meaning *= _OTHER_LANGUAGE
        scores[row] = min(1, math.hypot(_WORDS * by_words[row], _MEANING * meaning))
    return scores


def _matches(
    db: sqlite3.Connection, expressions: Collection[str], rows: list[int], column: str
) -> dict[int, list[str]]:
    """The expressions that each of these rows matches."""
    found, listed = defaultdict(list), json.dumps(rows)
    for expression in expressions if rows else ():
        # The + makes it one scan of the matches, not a search for each row.
        query = f"SELECT rowid {_MATCHING} AND +rowid {_AMONG}"
        for (row,) in db.execute(query, (f"{column}({expression})", listed)):
            found[row].append(expression)
    return found
