"""A person who uses the real reducer, forms and stored format against any AG-UI URL.

After every step, two rules are checked against the agent's own log: what ran is exactly what was
allowed, with the arguments shown; and the model saw exactly the branch on screen.
"""

import json
import re
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import httpx

from booth.chat import actions, branches, forms
from booth.chat.backends.agent_framework import MIXED_ANSWERS
from booth.chat.backends.registry import asker_of
from booth.chat.items import Entry
from booth.chat.thread import Thread
from booth.wire.sse import SseParser
from chat.driver import Page

TOKEN = re.compile(r"(?:said|answer)-[0-9a-f]{8}")  # one in each message
NEVER_SENT = -1  # for `stop_after`


class Server(NamedTuple):
    name: str
    url: str
    log: Path  # what agents/script.py writes
    client: httpx.Client


class Person(Page):
    def __init__(self, server):
        super().__init__({"desk": False}, Thread(str(uuid4())))
        self.server, self.steps = server, []
        self.ran, self.allowed, self.saw = [], [], []
        self.stop_after = None  # the share of the next response that arrives before Stop
        self.unfinished = set()  # the tokens of turns that were stopped, or left while asking
        self._unheard = {}  # the token of each answer that came after Stop, to that of its turn
        self._yes = {}  # by question, until the last open one is decided
        self._calls_that_ran = []
        self._is_mixed = False  # a yes and a no at once, which Agent Framework cannot take
        self._posted = self._orders = 0
        server.log.touch()
        self._read = server.log.stat().st_size

    def new_id(self, _):
        return str(uuid4())

    def words(self, orders):
        first, self._orders = self._orders, self._orders + orders
        named = [f"A-{number + 1}" for number in range(first, self._orders)]
        return " ".join([f"said-{uuid4().hex[:8]}", *named])

    def entries(self, *roles):
        items = self.thread.timeline.forward()
        return [item for item in items if isinstance(item, Entry) and item.role in roles]

    def editable(self):
        return [e.key for e in self.entries("user") if branches.can_restart(self.thread, e.key)]

    def open_questions(self):
        return [question for question in self.thread.questions if not question.decision]

    def statuses(self):
        return {c.parsed()["order"]: c.status for e in self.entries("assistant") for c in e.calls}

    def write(self, orders=0):
        if self.open_questions() and not all(
            forms.form_of(q).consent for q in self.thread.questions
        ):
            self._leave_turn()
        return self.step(actions.Sent(self.message(self.words(orders)), self.now))

    def edit(self, key, orders=0):
        return self.step(actions.Edited(key, self.message(self.words(orders))))

    def accept(self, question, edited=None):
        """Presses Allow or Submit, having touched only what must be filled in."""
        call, form = self.thread.call(question.call_id), forms.form_of(question)
        shown, values = self._shown(question), {}
        if edited:
            shown, values = [edited], {"arguments": [json.dumps(edited)]}
        elif not form.consent and not form.free:
            (field,) = form.fields
            choice = field.options and str(field.options.index("approved"))
            values = {"field:$": [choice or json.dumps(field.schema["default"])]}
        answer = forms.acceptance(question, values, str(call.arguments) if call else "")
        return self._decide(question, answer, shown)

    def refuse(self, question):
        return self._decide(question, forms.refusal(question, {}), [])

    def _shown(self, question):
        if call := self.thread.call(question.call_id):
            return [call.parsed()]
        if details := asker_of(question).details(question):
            return json.loads(details)
        return [{"order": re.search(r"A-\d+", question.interrupt["message"])[0], "notify": True}]

    def _decide(self, question, answer, shown):
        asked = [(self.thread.server_thread, q.interrupt["id"]) for q in self.thread.questions]
        self._yes[self.thread.server_thread, question.interrupt["id"]] = shown
        is_last = len(self.open_questions()) == 1
        given = {answer[0], *(q.decision for q in self.thread.questions)}
        self._is_mixed = self.thread.backend == "agent-framework" and given >= {"allowed", "denied"}
        if is_last and ("dismissed" in given or self._is_mixed):
            self._leave_turn()
        elif is_last and self.stop_after != NEVER_SENT:
            self.allowed += [arguments for key in asked for arguments in self._yes[key]]
        return self.step(actions.Answered(question.interrupt["id"], *answer, self.now))

    def _leave_turn(self):
        self.unfinished.add(self._last_said())

    def _last_said(self):
        return TOKEN.search(str(self.entries("user")[-1].text))[0]

    def step(self, action):
        self.steps.append((action, self.stop_after))
        self.do(action)
        while self._posted < len(self.requests):
            self._posted += 1
            self._exchange(self.requests[self._posted - 1])
        self.stop_after = None
        assert _sorted(self.ran) == _sorted(self.allowed), self.story()
        for call in filter(None, map(self.thread.call, self._calls_that_ran)):
            assert call.status in ("done", "unknown"), f"{call}\n{self.story()}"
        for call in (each for entry in self.entries("assistant") for each in entry.calls):
            if call.status == "done" and call.decision == "allowed":
                assert (call.edited or call.parsed()) in self.ran, f"{call}\n{self.story()}"
        return self

    def _exchange(self, request):
        on_screen = _tokens(str(entry.text) for entry in self.entries("user", "assistant"))
        run_id, share, self.stop_after = request["runId"], self.stop_after, None
        events = [] if share == NEVER_SENT else self.post(request)
        seen = self.read_log()
        for turns in seen:
            self._check_history(turns, on_screen)
        if share is not None:  # the agent goes on, as it does when Stop comes too late
            self._leave_turn()
            for token in set(TOKEN.findall(json.dumps(events))) - set(on_screen):
                self._unheard[token] = self._last_said()
            if heard := events[: int((len(events) - 1) * share)]:
                self.hear(*heard)
            self.do(actions.Stopped())
            return
        self.hear(*events).do(actions.Closed(run_id, "ended"))
        if self.thread.ending and self.thread.ending.problem == MIXED_ANSWERS:
            assert self._is_mixed, self.story()
        elif not self.thread.run:  # or else the page has gone on by itself
            assert self.thread.ending.outcome in ("success", "interrupt"), self.story()
            assert seen or self.thread.questions, f"the model was not asked\n{self.story()}"
            shown = _tokens(str(entry.text) for entry in self.entries("user", "assistant"))
            assert shown[: len(on_screen)] == on_screen, self.story()

    def _check_history(self, turns, on_screen):
        saw = _tokens(text for role, text in turns if role != "tool")
        if self.server.name.startswith("agno/"):
            # Agno alone decides what it keeps of an unfinished turn: see docs/backends.md.
            # That excuses only such turns as are on screen, and never the message just sent.
            assert saw[-1:] == on_screen[-1:], self.story()
            turns = self.unfinished.intersection(on_screen)
            excused = {t for t in saw + on_screen if self._unheard.get(t, t) in turns}
            saw, on_screen = ([t for t in each if t not in excused] for each in (saw, on_screen))
        assert saw == on_screen, self.story()

    def post(self, request):
        accept = {"Accept": "text/event-stream"}
        response = self.server.client.post(self.server.url, json=request, headers=accept)
        assert response.status_code == 200, response.text
        return [json.loads(frame.data) for frame in SseParser().feed(response.text)]

    def read_log(self):
        with self.server.log.open() as log:
            log.seek(self._read)
            records = [json.loads(line) for line in log.readlines()]
            self._read = log.tell()
        self.ran += (ran := [record["ran"] for record in records if "ran" in record])
        calls = (
            c for e in self.entries("assistant") for c in e.calls if c.turn == self.thread.turn
        )
        self._calls_that_ran += [call.id for call in calls if (call.edited or call.parsed()) in ran]
        self.saw += (seen := [record["saw"] for record in records if "saw" in record])
        return seen

    def story(self):
        return "\n".join(map(str, [*self.steps, self.thread.ending]))


def _tokens(texts):
    return [token for text in texts for token in TOKEN.findall(text)]


def _sorted(calls):
    return sorted(json.dumps(each, sort_keys=True) for each in calls)
