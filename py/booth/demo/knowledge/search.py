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

from booth.demo.knowledge.query import Query, parse_query
from booth.demo.language import language_of

CONFIDENT = 0.5  # the score from which a passage is quoted with no model to judge it
CANDIDATES = 20  # from BM25, and as many from the vectors; each is then scored
COMMON = 2000  # passages: BM25 takes time for each match, and gains little from such a word

# For a passage: the question's words that it has, each by its rarity, and more in its heading.
_HEADING = 0.47
_BM25 = 0.4  # the part of that which depends on how its BM25 compares with the best
# Against it: the words that only other passages have, those that none has, and a constant.
_ELSEWHERE, _NOWHERE, _DOUBT = 0.2, 0.28, 0.36
# The last two grow with its length, up to these bytes: a long passage has some words by chance.
_LONG, _NOWHERE_IF_LONG, _DOUBT_IF_LONG = 1200, 0.35, 0.54
_WORDS, _MEANING = 0.77, 0.85  # their weights together: either can be enough, if it is strong
_OTHER_LANGUAGE = 0.85  # of two translations, the reader's own should win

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
    by_words = _word_scores(db, parse_query(question), islice(similarities, CANDIDATES))
    rows = list(by_words) if similarities else sorted(by_words, key=lambda row: -by_words[row])
    if len(rows) < limit:  # a model may see the answer in a passage that shares no word
        rows += [row for (row,) in db.execute("SELECT rowid FROM passages LIMIT ?", (limit,))]
    found = []
    for row in islice(dict.fromkeys(rows), None if similarities else limit):
        title, text = db.execute(
            "SELECT (SELECT title FROM documents WHERE first <= ?1 ORDER BY first DESC), text "
            "FROM passages WHERE rowid = ?1",
            (row,),
        ).fetchone()
        score = by_words.get(row, 0)
        if row in similarities:
            closeness = max(0, similarities[row])
            if language_of(text) != language_of(question):
                closeness *= _OTHER_LANGUAGE
            score = min(1, math.hypot(_WORDS * score, _MEANING * closeness))
        found.append(Passage(title, text, round(score, 3)))
    return sorted(found, key=lambda passage: -passage.score)[:limit]


def confident(passages: list[Passage]) -> list[Passage]:
    """None unless the best is good enough to quote; then those that are not far behind it."""
    if not passages or passages[0].score < CONFIDENT:
        return []
    return [passage for passage in passages if passage.score >= passages[0].score / 2]


def _word_scores(db: sqlite3.Connection, query: Query, extra: Iterable[int]) -> dict[int, float]:
    counts: dict[str, int] = {}
    for expression in dict.fromkeys(term.expression for term in query.terms):
        if count := db.execute(f"SELECT count(*) {_MATCHING}", (expression,)).fetchone()[0]:
            counts[expression] = count
    if not counts:
        return dict.fromkeys(extra, 0)
    (total,) = db.execute("SELECT sum(chunks) + 3 FROM documents").fetchone()
    rarity = {each: math.log(total / count, total) for each, count in counts.items()}
    telling = [each for each in counts if counts[each] <= max(COMMON, total / 5)] or counts
    best = f"SELECT rowid, -rank {_MATCHING} ORDER BY rank LIMIT ?"
    bm25 = dict(db.execute(best, (" OR ".join(telling), CANDIDATES)).fetchall())
    rows, top = list(dict.fromkeys([*bm25, *extra])), max(bm25.values())
    in_text = _matches(db, counts, rows, "")
    facts = db.execute(
        "SELECT rowid, heading != '', length(CAST(text AS BLOB)) "
        f"FROM passages WHERE rowid {_AMONG}",
        (json.dumps(rows),),
    ).fetchall()
    in_heading = _matches(db, counts, [row for row, headed, _ in facts if headed], "heading:")

    def weigh(expressions: Iterable[str]) -> float:
        return sum(query.coverage({each: rarity[each] for each in expressions}).values())

    known = query.coverage(rarity)
    nowhere = sum(query.sizes[position] for position in query.sizes.keys() - known)
    scores = {}
    for row, _, size in facts:
        matched = weigh(in_text[row])
        pro = matched + _HEADING * weigh(in_heading[row])
        pro *= 1 - _BM25 * (1 - bm25.get(row, 0) / top)
        contra = _ELSEWHERE * (sum(known.values()) - matched) + _NOWHERE * nowhere + _DOUBT
        contra += min(size / _LONG, 1) * (_NOWHERE_IF_LONG * nowhere + _DOUBT_IF_LONG)
        scores[row] = pro / (pro + contra)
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
