import ast
import re
from pathlib import Path

import booth
from booth.chat import problems
from booth.view.chinese import TRANSLATIONS

SOURCE = Path(booth.__file__).parent
PLACE = re.compile(r"\{\w+\}")


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) + literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def wordings():
    """All that the page says: what is given to `t`, and what problems and complaints hold."""
    found = set()
    for path in (
        p
        for layer in ("a2ui", "browser", "chat", "features", "storage", "view")
        for p in (SOURCE / layer).rglob("*.py")
    ):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call):
                name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
                count = {"t": 1, "_t": 1, "self": 1, "BadAnswer": 1, "Problem": 2}.get(name, 0)
                found.update(text for argument in node.args[:count] for text in literals(argument))
    for status in range(400, 600):
        for body, wait in (("", ""), ("said", "3"), ("said", "Friday")):
            found.update(problems.refusal(status, body, wait)[:2])
    found.update(text for problem in problems.CUT_SHORT.values() for text in problem[:2])
    return {text for text in found if PLACE.sub("", text)}


def test_all_that_the_page_says_is_translated():
    assert sorted(wordings() - TRANSLATIONS.keys()) == []


def test_a_translation_keeps_its_places():
    for english, chinese in TRANSLATIONS.items():
        assert sorted(PLACE.findall(english)) == sorted(PLACE.findall(chinese)), english
