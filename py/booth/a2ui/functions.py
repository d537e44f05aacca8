"""The basic catalog's functions, on arguments that have been worked out."""

import re
from collections.abc import Callable
from functools import partial

from booth.a2ui.formats import Locale, format_date, local_time
from booth.a2ui.limits import Invalid
from booth.a2ui.model import as_list, as_number, as_text
from booth.a2ui.patterns import matches
from booth.chat.problems import Problem
from booth.wire.tolerance import Json, JsonObject

BAD_CURRENCY = Problem("“{said}” is not a currency code.")
_CURRENCY = re.compile("[A-Za-z]{3}")


def is_true(value: Json) -> bool:
    """Also of a validation result, `{"valid": ...}`. As in JavaScript, an empty list is true."""
    if isinstance(value, dict):
        return bool(value.get("valid", True))
    return isinstance(value, list) or bool(value)


def _is_within(number: float | None, args: JsonObject) -> bool:
    low, high = as_number(args.get("min")), as_number(args.get("max"))
    if number is None:
        return False
    return (low is None or number >= low) and (high is None or number <= high)


def _length(args: JsonObject) -> bool:
    value = args.get("value")
    return _is_within(len(value if isinstance(value, list) else as_text(value)), args)


VALIDATORS: dict[str, Callable[[JsonObject], bool]] = {
    "required": lambda args: args.get("value") not in (None, "", []),
    "regex": lambda args: matches(as_text(args.get("pattern")), as_text(args.get("value"))),
    "email": lambda args: matches(r"^[^\s@]+@[^\s@]+\.[^\s@]+$", as_text(args.get("value"))),
    "length": _length,
    "numeric": lambda args: _is_within(as_number(args.get("value")), args),
}


def _format_number(args: JsonObject, locale: Locale, is_money: bool = False) -> str:
    if (number := as_number(args.get("value"))) is None:
        return as_text(args.get("value"))
    options: JsonObject = {"useGrouping": args.get("grouping") is not False}
    if (decimals := as_number(args.get("decimals"))) is not None:
        digits = min(max(int(decimals), 0), 20)
        options |= {"minimumFractionDigits": digits, "maximumFractionDigits": digits}
    if is_money:
        if not (currency := as_text(args.get("currency"))):
            return locale.number(number, **options)  # its data may be still to come
        if not _CURRENCY.fullmatch(currency):
            raise Invalid(BAD_CURRENCY, currency)
        options |= {"style": "currency", "currency": currency}
    return locale.number(number, **options)


def _format_date(args: JsonObject, locale: Locale) -> str:
    moment, pattern = local_time(args.get("value"), locale), as_text(args.get("format"))
    if not moment or not pattern:
        return as_text(args.get("value"))
    return format_date(moment, pattern[:200], locale)


def _pluralize(args: JsonObject, locale: Locale) -> Json:
    number = as_number(args.get("value"))
    # English has no "zero" category, but an agent that gives the word means it to be used.
    form = "zero" if number == 0 and "zero" in args else locale.plural(number or 0)
    return args.get(form, args.get("other"))


FUNCTIONS: dict[str, Callable[[JsonObject, Locale], Json]] = {
    "and": lambda args, _: all(map(is_true, as_list(args.get("values")))),
    "or": lambda args, _: any(map(is_true, as_list(args.get("values")))),
    "not": lambda args, _: not is_true(args.get("value")),
    "formatNumber": _format_number,
    "formatCurrency": partial(_format_number, is_money=True),
    "formatDate": _format_date,
    "pluralize": _pluralize,
}
