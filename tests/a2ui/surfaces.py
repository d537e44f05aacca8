"""A2UI messages for tests, and a screen that shows a thread's surfaces with no browser."""

import json
from datetime import timedelta
from html.parser import HTMLParser

from booth.a2ui.board import Board
from booth.a2ui.catalog import catalog_with
from booth.a2ui.painter import Setting
from booth.a2ui.stage import Stage
from booth.chat.actions import Sent
from booth.chat.items import Entry
from booth.markup import to_html
from booth.view.words import Words
from chat.driver import Page, call, event, result
from markdown.drawing import BARE


def part(name, kind, /, **properties):
    return {"id": name, "component": kind, **properties}


def at(path):
    return {"path": path}


def calling(name, **args):
    return {"call": name, "args": args}


def pressing(name, **context):
    return {"event": {"name": name, "context": context}}


def message(kind, surface="s", version="v0.9", **body):
    return {"version": version, kind: {"surfaceId": surface, **body}}


def surface(components, data=None, name="s", version="v0.9", **created):
    return [
        message("createSurface", name, version, **created),
        message("updateComponents", name, version, components=components),
        message("updateDataModel", name, version, value=data or {}),
    ]


def envelope(messages):
    return json.dumps({"a2ui_operations": messages})


def returning(messages, call_id="c", tool="show"):
    return [*call(call_id, tool), result(call_id, envelope(messages))]


def activity(messages=None, name="a", **content):
    content |= {} if messages is None else {"a2ui_operations": messages}
    return event("ACTIVITY_SNAPSHOT", messageId=name, activityType="a2ui-surface", content=content)


FORM = [
    part("root", "Column", children=["name", "greeting", "save"]),
    part("name", "TextField", label="Name", value=at("/name")),
    part("greeting", "Text", text=calling("formatString", value="Hello, ${/name}!")),
    part("label", "Text", text="Save"),
    part("save", "Button", child="label", action=pressing("save", who=at("/name"))),
]


class Tokyo:
    """Stands for the browser's Intl, which tests/browser/test_a2ui.py uses."""

    def number(self, value, **options):
        return f"{options.get('currency', '')}{value:,.{options.get('minimumFractionDigits', 0)}f}"

    def plural(self, value):
        return "one" if value == 1 else "other"

    def date_name(self, moment, part, width):
        code = {"month": "%b", "weekday": "%a", "dayPeriod": "%p"}[part]
        return moment.strftime(code.upper() if width == "long" else code)

    def utc_offset(self, moment):
        return timedelta(hours=9)


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.words, self.elements, self._surface = html, [], [], None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self._surface = dict(attrs).get("data-surface", self._surface)
        self.elements.append({"tag": tag, "surface": self._surface, **dict(attrs)})

    def handle_data(self, data):
        self.words.append(data)

    def all(self, tag):
        return [each for each in self.elements if each["tag"] == tag]


class Screen:
    def __init__(self, page=None, components=None):
        self.page, self.board = page or Page().say(), Board()
        self._setting = Setting(Words("en"), Tokyo(), BARE, catalog_with(components or {}))
        self.stage = Stage(self._setting, {})

    def reply(self, *events):
        if not self.page.thread.run:
            self.page.say()
        self.page.reply(*events)
        return self

    def reload(self):
        self.page.reload()
        self.board = Board()
        self.stage = Stage(self._setting, json.loads(json.dumps(self.stage.to_json())))
        return self

    @property
    def shown(self):
        thread = self.page.thread
        self.board.follow(thread)
        entries = [item for item in thread.timeline.forward() if isinstance(item, Entry)]
        subjects = [s for e in entries for s in ([e] if e.role == "activity" else e.calls)]
        return Parsed(to_html([self.stage.draw(self.board.slot_of(s, thread)) for s in subjects]))

    @property
    def words(self):
        return self.shown.words

    def control(self, name):
        """The last one whose key ends so, such as "name#value"."""
        return [e for e in self.shown.elements if e.get("data-control", "").endswith(name)][-1]

    def enter(self, name, text="on", is_ticked=True):
        control = self.control(name)
        self.stage.enter(control["surface"], control["data-control"], text, is_ticked)
        return self

    def press(self, name):
        control, page = self.control(name), self.page
        sent = self.stage.press(control["surface"], control["data-control"], page.new_id("m"), 0)
        if sent:
            self.stage.mark_sent(control["surface"])
            page.do(Sent(sent, page.now))
        return sent

    @property
    def context(self):
        return self.page.requests[-1]["forwardedProps"]["a2uiAction"]["userAction"]["context"]


def showing(components, data=None, **options):
    return Screen().reply(*returning(surface(components, data, **options)))
