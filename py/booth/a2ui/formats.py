"""Numbers and dates, as the person's language and time zone have them."""

import re
from datetime import UTC, datetime, timedelta, timezone
from typing import Protocol

from booth.a2ui.model import as_number
from booth.wire.tolerance import Json

_FIELD = re.compile(r"'(?:[^']|'')*'|([a-zA-Z])\1*")


class Locale(Protocol):
    """The browser's `Intl`, whose option names these take."""

    def number(self, value: float, **options: object) -> str: ...

    def plural(self, value: float) -> str: ...

    def date_name(self, moment: datetime, part: str, width: str) -> str: ...

    def utc_offset(self, moment: datetime) -> timedelta: ...


def local_time(value: Json, locale: Locale) -> datetime | None:
    """Of ISO 8601 or epoch milliseconds. With no zone, a date or a time is local already."""
    try:
        if isinstance(value, str):
            moment = datetime.fromisoformat(f"1970-01-01T{value}" if value[2:3] == ":" else value)
        elif (milliseconds := as_number(value)) is not None:
            moment = datetime.fromtimestamp(milliseconds / 1000, UTC)
        else:
            return None
        return moment.astimezone(timezone(locale.utc_offset(moment))) if moment.tzinfo else moment
    except ValueError, OverflowError, OSError:
        return None


def format_date(moment: datetime, pattern: str, locale: Locale) -> str:
    """By a Unicode date pattern, such as `EEEE, MMM d 'at' h:mm a`."""
    numbers = {"y": moment.year, "Y": moment.year, "M": moment.month, "d": moment.day}
    numbers |= {"H": moment.hour, "h": moment.hour % 12 or 12}
    numbers |= {"m": moment.minute, "s": moment.second}

    def fill(field: re.Match[str]) -> str:
        letter, count = field[1], len(field[0])
        if not letter:
            return field[0][1:-1].replace("''", "'") or "'"
        if letter == "a":
            return locale.date_name(moment, "dayPeriod", "short")
        if letter == "E" or (letter == "M" and count > 2):
            part = "weekday" if letter == "E" else "month"
            return locale.date_name(moment, part, "long" if count > 3 else "short")
        if letter not in numbers:
            return field[0]
        digits = str(numbers[letter]).zfill(count)
        return digits[-2:] if count == 2 else digits

    return _FIELD.sub(fill, pattern)
