"""How much a surface may ask of the page, and what is said when it cannot be drawn."""

from booth.chat.problems import Problem

MAX_DEPTH = 50  # of components, of data and of expressions
MAX_COPIES = 1000  # of one template
MAX_COMPONENTS = 5000  # drawn in one surface, copies included
MAX_STEPS = 100_000  # values worked out for one drawing
MAX_TEXT = 1_000_000  # characters in one drawing
MAX_INDEX = 10_000
MAX_TEMPLATE = 10_000  # characters
MAX_PATTERN = 256


class Invalid(Exception):
    """One part of a surface is wrong. The rest can be drawn."""

    def __init__(self, problem: Problem, said: object = "") -> None:
        self.problem = problem._replace(said=str(said)[:200])
        super().__init__(self.problem.fill(problem.message))


class OverLimit(Exception):
    """The surface is refused whole: a part of a list or a form could pass for all of it."""

    def __init__(self, problem: Problem, said: object) -> None:
        self.problem = Invalid(problem, said).problem
        super().__init__(self.problem.fill(problem.message))


TOO_DEEP = Problem("It is nested more than {said} levels deep.")
CIRCULAR = Problem("The component “{said}” contains itself.")
TOO_MANY_COPIES = Problem("It has a list of more than {said} items.")
TOO_MANY_COMPONENTS = Problem("It has more than {said} components.")
TOO_MANY_STEPS = Problem("It has more than {said} values to work out.")
TOO_MUCH_TEXT = Problem("It has more than {said} characters of text.")
