import pytest

from booth.view.words import CATALOGUES
from booth.wire import dialects
from booth.wire.dialects import RunContext


@pytest.mark.parametrize(
    ("capture", "name"),
    [
        ('data: {"type":"RUN_STARTED"}\n\ndata: {"type":"RAW","event":{"choices":[]}}', "agui"),
        ('data: {"type":"error"}\n\ndata: {"type": "RUN_STARTED"}', "agui"),
        ('data: {"type":"step","output":{"choices":[]}}', "simple"),
        (
            ': keep-alive\n\ndata: {"choices":[{"delta":{"content":"\\"type\\":\\"RUN_"}}]}',
            "openai",
        ),
        ("nothing of the kind", "agui"),
    ],
)
def test_a_capture_is_recognized(capture, name):
    assert dialects.recognize(capture).name == name


def test_an_unknown_name_is_refused_with_the_known_ones():
    with pytest.raises(dialects.UnknownDialect) as raised:
        dialects.named("dialect")
    assert str(raised.value) == "There is no dialect 'dialect'. Use one of: agui, simple, openai."


def test_the_simple_dialect_sends_the_last_message_and_keeps_the_query():
    said = [{"role": "user", "content": words} for words in ("first", "a&b=订")]
    run = RunContext({"messages": said}, "s 1", "http://host/stream?shop=7&message=old")
    url, body = dialects.named("simple").request(run)
    assert (url, body) == ("http://host/stream?shop=7&message=a%26b%3D%E8%AE%A2&sessionId=s+1", "")


@pytest.mark.parametrize("dialect", [*map(dialects.named, dialects.names())], ids=dialects.names())
def test_its_hints_are_translated(dialect):
    assert {dialect.cors_hint, *dialect.status_hints.values()} - CATALOGUES["zh"].keys() <= {""}
