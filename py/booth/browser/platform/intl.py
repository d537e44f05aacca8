"""The browser's `Intl`, which knows the person's region and time zone."""

from datetime import datetime, timedelta
from functools import cache

import js

from booth.browser.platform.bridge import Js


@cache
def _formatter(kind: str, locale: str, **options: object) -> Js:
    return getattr(js.Intl, kind).new(locale, **options)


class BrowserLocale:
    def __init__(self, language: str) -> None:
        """In the page's language, and in the browser's region if that has the same language."""
        own = str(js.navigator.language).partition("@")[0]
        self._name = own if own.startswith(f"{language}-") else language

    def number(self, value: float, **options: object) -> str:
        return str(_formatter("NumberFormat", self._name, **options).format(value))

    def plural(self, value: float) -> str:
        return str(_formatter("PluralRules", self._name).select(value))

    def date_name(self, moment: datetime, part: str, width: str) -> str:
        """`part` is "month", "weekday" or "dayPeriod"."""
        date = js.Date.UTC(moment.year, moment.month - 1, moment.day, moment.hour)
        if part != "dayPeriod":
            alone = _formatter("DateTimeFormat", self._name, timeZone="UTC", **{part: width})
            return str(alone.format(float(date)))
        hours = _formatter(
            "DateTimeFormat", self._name, timeZone="UTC", hour="numeric", hour12=True
        )
        return next(str(p.value) for p in hours.formatToParts(float(date)) if p.type == part)

    def utc_offset(self, moment: datetime) -> timedelta:
        """At that moment, which is local time if it has no zone."""
        text = moment.isoformat(timespec="seconds")
        return timedelta(minutes=-js.Date.new(text).getTimezoneOffset())
