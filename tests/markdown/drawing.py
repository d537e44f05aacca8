"""Ways to draw a text, shared by the Markdown tests."""

import re
from dataclasses import replace

from booth.markdown import Document, Options, render_whole
from booth.markup import to_html

LOADED = Options(
    copy_label="Copy code",
    load_image_label="Load image from {host}",
    code_label="Code",
    table_label="Table",
    task_label="Task",
    may_load_image=lambda url: False,
    available=lambda name: True,
)
BARE = replace(LOADED, available=lambda name: False)
LINK = ' target="_blank" rel="noopener noreferrer"'


def settle(document, out_of_time=lambda: False):
    nodes = document.render(out_of_time)
    while document.unfinished:
        nodes = document.render(out_of_time)
    return nodes


def whole(text, options=LOADED):
    return to_html(render_whole(text, options))


def so_far(text, options=LOADED):
    document = Document(options)
    document.feed(text)
    return to_html(settle(document))


def frames(text, options=LOADED):
    """What is on show after each character."""
    document = Document(options)
    for character in text:
        document.feed(character)
        yield to_html(settle(document))


def cut_at_random(text, rng, options=LOADED):
    document = Document(options)
    sizes = rng.choice([(1,), (1, 2, 5)] if len(text) < 400 else [(3, 40, 200), (1, 900, 5000)])
    pressure = rng.choice([0, 0.5, 1])
    at = 0
    while at < len(text):
        size = rng.choice(sizes)
        document.feed(text[at : at + size])
        at += size
        if rng.random() < 0.9:
            document.render(lambda: rng.random() < pressure)
    document.finish()
    return settle(document, lambda: rng.random() < pressure)


def visible(html):
    return re.sub(r"<[^>]*>", "", html)
