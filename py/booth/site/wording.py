"""Gettext catalogues, as the JSON that the page fetches for its language."""

import io
import json
import re
from functools import lru_cache
from string import Formatter

from babel.messages.pofile import PoFileError, read_po

from booth.site.tools import BuildError

LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})*")


def language_of(file_name: str) -> str:
    """`pt_BR.po` is for "pt-br"."""
    code = file_name.rpartition(".")[0].lower().replace("_", "-")
    if not LANGUAGE.fullmatch(code):
        raise BuildError(f"{file_name} must be named for its language, such as fr.po or pt_BR.po.")
    return code


@lru_cache(maxsize=64)  # a server reads the owner's files at each visit
def compile_catalogue(file_name: str, content: bytes) -> str:
    """Each English phrase with its translation. Empty and fuzzy entries are left out."""
    try:
        catalogue = read_po(io.StringIO(content.decode("utf-8-sig")), abort_invalid=True)
    except (PoFileError, UnicodeDecodeError) as error:
        raise BuildError(f"{file_name} is not a UTF-8 gettext catalogue: {error}") from None
    phrases = {
        str(each.id): str(each.string)
        for each in catalogue
        if each.id and each.string and not each.fuzzy and not each.pluralizable
    }
    for english, translation in phrases.items():
        if not _places(translation) <= _places(english):
            raise BuildError(
                f"{file_name}: {translation!r} has a {{place}} that {english!r} lacks."
            )
    return json.dumps(phrases, ensure_ascii=False, separators=(",", ":"))


def _places(phrase: str) -> set[tuple[object, ...]]:
    try:
        return {part[1:] for part in Formatter().parse(phrase) if part[1] is not None}
    except ValueError:  # a lone brace
        return {("{",)}
