"""The page's wording. English is written where it is used; `chinese.py` translates it."""

from booth.chat.problems import Problem
from booth.settings import Wording
from booth.view.chinese import TRANSLATIONS


class Words:
    def __init__(self, language: str) -> None:
        self.language = language
        self._table = TRANSLATIONS if language == "zh" else {}

    def __call__(self, english: str, /, **values: object) -> str:
        text = self._table.get(english, english)
        return text.format(**values) if values else text

    def choose(self, wording: Wording) -> str:
        if isinstance(wording, str):
            return wording
        return wording.get(self.language) or wording.get("en") or next(iter(wording.values()), "")

    def problem(self, problem: Problem) -> tuple[str, str]:
        return problem.fill(self(problem.message)), problem.fill(self(problem.hint))

    def elapsed(self, seconds: float) -> str:
        minutes, rest = divmod(int(max(seconds, 0)), 60)
        hours, minutes = divmod(minutes, 60)
        if hours >= 48:
            return self("{d} days", d=hours // 24)
        if hours:
            return self("{h} h {m} min", h=hours, m=minutes)
        return self("{m} min {s} s", m=minutes, s=rest) if minutes else self("{s} s", s=rest)

    def duration(self, seconds: float) -> str:
        if seconds < 1:
            return self("{ms} ms", ms=round(seconds * 1000))
        return self("{s} s", s=f"{seconds:.1f}") if seconds < 60 else self.elapsed(seconds)


def size_label(size: float) -> str:
    return f"{size / 2**20:.1f} MB" if size >= 2**20 else f"{max(size / 2**10, 1):.0f} kB"
