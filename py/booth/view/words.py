"""The page's wording. English is written where it is used; `site/locales/` translates it."""

from collections.abc import Mapping

from booth.chat.problems import Problem, for_customers
from booth.settings import Wording

CATALOGUES: dict[str, Mapping[str, str]] = {}  # by language; the page adds the one that it fetched


class Words:
    def __init__(self, language: str, is_for_developers: bool = True) -> None:
        self.language, self.is_for_developers = language, is_for_developers
        self._table = CATALOGUES.get(language, {})

    def __call__(self, english: str, /, **values: object) -> str:
        text = self._table.get(english, english)
        return text.format(**values) if values else text

    def choose(self, wording: Wording) -> str:
        if isinstance(wording, str):
            return wording
        by_code = {code.lower(): text for code, text in wording.items()}
        wanted = self.language, self.language.partition("-")[0], "en", *by_code
        return next(filter(None, map(by_code.get, wanted)), "")

    def problem(self, problem: Problem) -> tuple[str, str]:
        return problem.fill(self(problem.message)), problem.fill(self(problem.hint))

    def failure(self, problem: Problem) -> tuple[str, str]:
        """For a request that failed, whose details may be for developers only."""
        return self.problem(problem if self.is_for_developers else for_customers(problem))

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
