"""The view with no browser, on top of the reducer's driver."""

from html.parser import HTMLParser
from math import inf

from booth.markup import to_html
from booth.view.scene import Scene
from booth.view.transcript import Transcript
from booth.view.words import Words
from markdown.drawing import LOADED


class NoRenderers:
    def knows(self, _):
        return False


class AllOpen(dict):
    def get(self, *_):
        return True


def new_scene(language="en", **settings):
    return Scene(Words(language), settings, LOADED, NoRenderers(), deadline=inf)


class Drawn(HTMLParser):
    """The transcript of a thread, as a browser would read it."""

    def __init__(self, thread, scene=None):
        super().__init__()
        self.text, self.elements = "", []
        self.feed(to_html(Transcript(scene or new_scene()).draw(thread, following=True)))

    def handle_starttag(self, tag, attrs):
        self.elements.append({"tag": tag, **dict(attrs)})

    def handle_data(self, data):
        self.text += data

    def values_of(self, attribute):
        return [each[attribute] for each in self.elements if attribute in each]
