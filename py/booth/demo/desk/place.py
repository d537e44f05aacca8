"""Where in the stored session a request belongs: a new turn, or one that was waiting."""

from pydantic_ai import DeferredToolResults

from booth.demo.desk import approvals, history
from booth.demo.desk.mind import RunFailure
from booth.demo.desk.sessions import Session, Turn, follow
from booth.demo.desk.tools import TOOLS
from booth.demo.desk.wording import language_of, say
from booth.wire.messages import Message, RunInput, ToolMessage, UserMessage


class Place:
    """Making one stores what the request brings: a message, decisions or tool results."""

    def __init__(self, session: Session, request: RunInput) -> None:
        self.session, self.request = session, request
        self.decisions: DeferredToolResults | None = None
        self.dismissed: list[ToolMessage] = []  # denials that the page has yet to hear of
        self.turn = self._find([each for each in request["messages"] if each["role"] != "activity"])

    def _find(self, messages: list[Message]) -> Turn:
        turns, resume = self.session.turns(), self.request.get("resume", [])
        asked = messages[-1] if messages and messages[-1]["role"] == "user" else None
        at = follow(turns.values(), messages[:-1] if asked else messages)
        waiting = turns.get(approvals.waiting_turn(self.session, resume) or 0)
        if waiting and (not asked or asked == waiting.question):
            self.decisions = approvals.spend(
                self.session, waiting, resume, language_of(waiting.text)
            )
            self._take_page_results(waiting, messages)
            return waiting
        took_results = at and self._take_page_results(at, messages)
        # With a message that was already asked, `resume` is a stale answer, and no retry.
        is_stale = resume and any(turn.question == asked for turn in turns.values())
        if asked and not is_stale:
            return self._begin(turns, at, asked)
        if at and took_results:
            return at
        if resume:
            raise approvals.not_waiting(language_of(at.text if at else ""))
        raise RunFailure("The request ends with no user message to answer.", "no_message")

    def _take_page_results(self, turn: Turn, messages: list[Message]) -> bool:
        """Of the page's history, only the results of its own tools are believed."""
        sent, known = history.results_of(messages), history.results_of(turn.replies)
        results = [
            sent[call]
            for call, name in history.tool_names(turn).items()
            if call in sent and call not in known and name not in TOOLS.tools
        ]
        turn.replies += results
        self.session.save(turn, results)
        return bool(results)

    def _begin(self, turns: dict[int, Turn], parent: Turn | None, asked: UserMessage) -> Turn:
        parts = [] if isinstance(asked["content"], str) else asked["content"]
        if any(part["type"] != "text" and part["source"]["type"] != "data" for part in parts):
            raise RunFailure("The desk takes attached files, not links to them.", "attachment")
        shown = history.results_of(self.request["messages"])
        for number, call in approvals.dismiss(self.session):
            turn = turns[number]
            reason = say(
                language_of(turn.text), "A new message came instead.", "用户发来了新消息。"
            )
            result = history.tool_result(call, approvals.denial(reason))
            turn.replies.append(result)
            self.session.save(turn, [result])
            if turn is parent and call not in shown:
                self.dismissed.append(result)
        return self.session.add(parent, asked)
