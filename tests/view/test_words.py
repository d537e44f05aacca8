import ast
import re
from functools import cache
from pathlib import Path

import pytest

import booth
from booth.chat import problems
from booth.site import BuildError
from booth.site.wording import compile_catalogue, language_of
from booth.view.words import CATALOGUES, Words

SOURCE = Path(booth.__file__).parent
PLACE = re.compile(r"\{\w+\}")


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) + literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


@cache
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
    loader = (SOURCE / "site/static/loader.js").read_text("utf-8")
    page = (SOURCE.parents[1] / "index.html").read_text("utf-8")
    found.update(re.findall(r'say\("(.*?)"\)', loader))
    found.update(re.findall(r'(?:aria-label|placeholder)="(.*?)"', page))
    for status in range(400, 600):
        for body, wait in (("", ""), ("said", "3"), ("said", "Friday")):
            found.update(problems.refusal(status, body, wait)[:2])
    found.update(text for problem in problems.CUT_SHORT.values() for text in problem[:2])
    return {text for text in found if PLACE.sub("", text)}


@pytest.mark.parametrize("language", ["ar", "de", "es", "ja", "zh"])
def test_all_that_the_page_says_is_translated_with_its_places(language):
    phrases = CATALOGUES[language]
    assert sorted((wordings() | CATALOGUES["zh"].keys()) - phrases.keys()) == []
    for english, translation in phrases.items():
        assert sorted(PLACE.findall(english)) == sorted(PLACE.findall(translation)), english


def test_a_catalogue_as_people_save_it_is_read_and_a_wrong_one_names_its_fault():
    entry = 'msgid "{n} rows"\nmsgstr "{n} lignes"\n\n#, fuzzy\nmsgid "Stop"\nmsgstr "?"\n'
    saved = ("\ufeff" + entry.replace("\n", "\r\n")).encode()
    assert compile_catalogue("fr.po", saved) == '{"{n} rows":"{n} lignes"}'
    assert language_of("pt_BR.PO") == "pt-br"
    for wrong in ("{count} lignes", "{n.__class__} lignes", "{n lignes"):
        with pytest.raises(BuildError, match=r"that .* lacks"):
            compile_catalogue("fr.po", entry.replace("{n} lignes", wrong).encode())
    with pytest.raises(BuildError, match="not a UTF-8"):
        compile_catalogue("fr.po", entry.encode("utf-16"))
    with pytest.raises(BuildError, match="named for its language"):
        language_of("messages.po")


def test_customers_see_no_raw_error_but_do_see_what_they_can_act_on():
    t = Words("en", is_for_developers=False)
    raw = [
        problems.reported("KeyError: secret", None, "see secret.log"),
        problems.refusal(500, "secret"),
        problems.violation("secret"),
        problems.FAILED["cors"]._replace(said="https://secret.example"),
    ]
    assert {*map(t.failure, raw)} == {("That did not work.", "Please try again in a moment.")}
    assert t.failure(problems.refusal(429, "secret", "3")) == (
        "There have been too many messages.",
        "Retry in 3 seconds.",
    )
    assert "incomplete" in t.failure(problems.CUT_SHORT["dropped"])[0]
