"""Reads one file into the knowledge base: `python -P indexer.py DATABASE TITLE < FILE`.

It runs as a process of its own, so that it holds no lock of the server's and can be killed.
To start quickly it imports nothing from Booth. It prints the document, or why it refused.
"""

import hashlib
import io
import json
import logging
import operator
import re
import sqlite3
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress

HAN = "[\u3400-\u9fff\U00020000-\U000323af]"
MAX_BYTES = 50 * 2**20
MAX_MEMORY = 2**30
PASSAGE = 700  # characters: lines are joined, and long paragraphs cut, to about this
PARAGRAPH = 1200  # one up to this long stays whole, since its end leans on its start
_SHORTEST = 20  # a passage under this length is no more than a heading

_HEADING = re.compile(r"#{1,6}\s|(?:Q|问)\d*\s?[:：]")
_HAN_RUN = re.compile(f"{HAN}+")
_WRAPPED_HAN = re.compile(f"\n(?<={HAN}\n)(?={HAN})")
# As much of a line as fits a passage, ending at a sentence or a word where there is one.
_PIECE = re.compile(
    rf".{{1,{PARAGRAPH}}}$|.{{200,{PASSAGE - 1}}}(?:[。！？；]|[.!?](?= ))"
    rf"|.{{200,{PASSAGE - 1}}}\s|.{{1,{PASSAGE}}}",
    re.M,
)


class Unreadable(Exception):
    pass


def pairs(run: str) -> list[str]:
    return list(map(operator.add, run, run[1:], strict=False))


def normalise(text: str) -> str:
    return _WRAPPED_HAN.sub("", unicodedata.normalize("NFKC", text))


def terms(text: str) -> str:
    """FTS5 splits at spaces, which Chinese lacks: each character starts a pair, or ends its run."""
    if text.isascii():
        return text
    return _HAN_RUN.sub(lambda run: f" {' '.join(pairs(run[0]))} {run[0][-1]} ", normalise(text))


def is_heading(line: str) -> bool:
    return bool(_HEADING.match(line)) or line.rstrip("*").endswith(("?", "？"))


def split_heading(passage: str) -> tuple[str, str]:
    """The heading or question that a passage starts with, if any, and the text below it."""
    body = passage
    while "\n" in body and is_heading((parts := body.partition("\n"))[0]):
        body = parts[2]
    return passage[: len(passage) - len(body)].rstrip(), body


def columns(passage: str) -> tuple[str, str]:
    heading, body = split_heading(passage)
    return heading and terms(heading), terms(body)


def passages(text: str) -> Iterator[str]:
    """A heading or a question starts a passage. Blank lines play no part."""
    lines: list[str] = []
    length, has_body = 0, False
    for piece in _PIECE.finditer(text):
        if not (line := piece[0].strip()):
            continue
        heading = is_heading(line)
        # A heading stays with the text below it, even where the two are too long.
        room = PASSAGE if has_body else 2 * PASSAGE
        if length + len(line) > room or (heading and has_body and length >= _SHORTEST):
            yield "\n".join(lines)
            lines, length, has_body = [], 0, False
        lines.append(line)
        length += len(line) + 1
        has_body = has_body or not heading
    if lines:
        yield "\n".join(lines)


def read_text(data: bytes) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise Unreadable("not_utf8") from None
    if "\0" in text:  # UTF-16 with no BOM is valid UTF-8
        raise Unreadable("nul")
    if not re.search(r"\w", text):
        raise Unreadable("empty")
    return text


def read_pdf(data: bytes) -> str:
    from pypdf import PdfReader, errors  # slow to import, and text files do without

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        text = "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)
    except errors.FileNotDecryptedError, errors.DependencyError:  # the latter: for AES
        raise Unreadable("encrypted") from None
    except MemoryError, errors.LimitReachedError:
        raise Unreadable("too_heavy") from None
    except Exception:  # pypdf meets a damaged file with errors of any type
        raise Unreadable("broken") from None
    if len(text) > MAX_BYTES:
        raise Unreadable("too_heavy")
    if not re.search(r"\w", text):
        raise Unreadable("scanned")
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)  # from faulty fonts


def remove(db: sqlite3.Connection, document: str, digest: str = "") -> bool:
    query = "DELETE FROM documents WHERE id = ? OR digest = ? RETURNING first, first + chunks - 1"
    spans = db.execute(query, (document, digest)).fetchall()
    db.executemany("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", spans)
    db.executemany("DELETE FROM vectors WHERE passage BETWEEN ? AND ?", spans)
    return bool(spans)


def store(database: str, title: str, digest: str, texts: Iterable[str]) -> dict[str, object]:
    """All or nothing. It replaces a document of the same name, and one of the same bytes."""
    document = hashlib.sha256(title.casefold().encode()).hexdigest()[:16]
    with closing(sqlite3.connect(database, timeout=60)) as db, db:
        remove(db, document, digest)
        (first,) = db.execute("SELECT coalesce(max(first + chunks), 1) FROM documents").fetchone()
        chunks = db.executemany(
            "INSERT INTO passages (rowid, heading, body, text) VALUES (?, ?, ?, ?)",
            ((row, *columns(text), text) for row, text in enumerate(texts, first)),
        ).rowcount
        db.execute(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?)", (document, title, digest, first, chunks)
        )
        (total,) = db.execute("SELECT sum(chunks) FROM documents").fetchone()
    return {"fileName": title, "title": title, "docId": document, "chunks": chunks, "total": total}


def main(database: str, title: str) -> dict[str, object]:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError):  # macOS does not take this limit
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    try:
        if not (data := sys.stdin.buffer.read()):
            raise Unreadable("empty")
        text = read_pdf(data) if title.lower().endswith(".pdf") else read_text(data)
        return store(database, title, hashlib.sha256(data).hexdigest(), passages(text))
    except Unreadable as error:
        return {"refused": str(error)}
    except MemoryError:
        return {"refused": "too_heavy"}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
