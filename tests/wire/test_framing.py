import json

import pytest

from booth.wire.sse import MAX_FRAME, Frame, FrameTooLarge, SseParser
from booth.wire.stream import EventReader

PING = {"type": "CUSTOM", "name": "ping", "value": 1}
DATA = f"data: {json.dumps(PING)}"


def every_cut(stream):
    yield list(stream)
    yield from ([stream[:cut], stream[cut:]] for cut in range(len(stream) + 1))


def framed(pieces, limit=MAX_FRAME):
    parser = SseParser(limit)
    return [frame for piece in pieces for frame in parser.feed(piece)]


@pytest.mark.parametrize(
    ("stream", "frames"),
    [
        ("data: a\n\ndata: b\n\n", [Frame("a"), Frame("b")]),
        ("data: a\r\ndata: b\r\n\r\ndata: c\r\r", [Frame("a\nb"), Frame("c")]),
        ("data: a\r\n\ndata: b\n\r", [Frame("a"), Frame("b")]),
        ("data: 订\u2028\x85\f\v🚀\n\n", [Frame("订\u2028\x85\f\v🚀")]),
        ("\ufeffdata: \ufeff\n\n", [Frame("\ufeff")]),
        ("\ufeff\ufeffdata: a\n\n", []),
        (": ping\n\n\n\nretry: 1\ndata:a\n: between\ndata:  b\n\n", [Frame("a\n b")]),
        ("data\n\ndata:\ndata:\n\n", [Frame(""), Frame("\n")]),
        ("Data: a\n\ndata : a\n\n data: a\n\n", []),
        ("id: 1\nevent: e\ndata: a\n\ndata: b\n\n", [Frame("a", "1", "e"), Frame("b", "1")]),
        ("id: 1\n\nid: \0\ndata: a\n\nid\ndata: b\n\n", [Frame("a", "1"), Frame("b")]),
        ("event: e\n\ndata: a: b\n\ndata: unfinished\n", [Frame("a: b")]),
    ],
)
def test_frames_follow_the_standard_at_every_cut(stream, frames):
    for pieces in every_cut(stream):
        assert framed(pieces) == frames, pieces


@pytest.mark.parametrize("large", ["data: 123456789012345", "data: 12345\ndata: 1234", ":" * 21])
def test_a_frame_past_the_limit_is_refused_at_every_cut(large):
    for pieces in every_cut(f"{large}\n\n"):
        with pytest.raises(FrameTooLarge):
            framed(pieces, limit=20)


def test_the_limit_is_for_each_frame_alone():
    for pieces in every_cut("data: 12345678901234\n\n" * 3):
        assert len(framed(pieces, limit=20)) == 3


def test_an_endless_line_is_refused_at_64_mb_and_what_came_before_is_kept():
    decoded = EventReader().feed(f"{DATA}\n\ndata: " + "x" * MAX_FRAME)
    assert (decoded.events, decoded.fault) == ([PING], "a frame is larger than the limit of 64 MB")


def test_empty_frames_and_done_are_skipped():
    decoded = EventReader().feed(f"data:\n\n{DATA}\n\ndata: [DONE]\n\n")
    assert (decoded.events, decoded.warnings, decoded.fault) == ([PING], [], None)


def test_a_last_frame_counts_and_moves_the_cursor_only_if_it_is_whole():
    last = f"id: 12\n{DATA}"
    for cut in range(len(last) + 1):
        reader = EventReader()
        reader.feed(f"id: 11\n{DATA}\n\n{last[:cut]}")
        decoded = reader.close()
        expected = ([PING], "12") if cut == len(last) else ([], "11")
        assert (decoded.events, reader.cursor) == expected
        assert decoded.fault is None


def test_a_resumed_stream_leaves_out_what_was_seen():
    stream = "".join(f"id: {n}\ndata: {json.dumps(PING | {'value': n})}\n\n" for n in range(8, 12))
    for pieces in every_cut(stream):
        reader = EventReader(cursor="9")
        assert [e["value"] for piece in pieces for e in reader.feed(piece).events] == [10, 11]
        assert reader.cursor == "11"


@pytest.mark.parametrize("name", ["9" * 5000, "abc", "²"], ids=["long", "word", "power"])
def test_an_id_that_is_no_cursor_hides_nothing(name):
    assert EventReader(cursor="3").feed(f"id: {name}\n{DATA}\n\n").events == [PING]
