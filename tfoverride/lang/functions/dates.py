"""Dates and times. The engines' years run from 0 past 9999, further than `datetime` goes."""

from __future__ import annotations

import re
import time
from datetime import date
from typing import NamedTuple

from tfoverride.lang.functions.call import CallError, function
from tfoverride.lang.scope import Scope
from tfoverride.values.budget import Text, check_digits
from tfoverride.values.numbers import sign
from tfoverride.values.types import NUMBER, STRING
from tfoverride.values.unknown import from_apply, unique
from tfoverride.values.value import Value, int64, unknown

_SECOND = 10**9
_DAY = 86_400 * _SECOND
_DAYS_IN_400_YEARS = 146_097
_UNITS = {"ns": 1, "us": 1000, "µs": 1000, "μs": 1000, "ms": 10**6, "s": _SECOND}
_UNITS |= {"m": 60 * _SECOND, "h": 3600 * _SECOND}
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_STRICT = r"(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?(Z|[-+](?:[01]\d|2[0-3]):[0-5]\d)"
_LENIENT = r"(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(Z|[-+]\d\d:\d\d)"
_DATE_FORMAT = re.compile(
    r"''|'(?P<quoted>(?>(?:[^']++|'')*))(?P<closer>')?|(?P<letter>[a-zA-Z])(?P=letter)*|[^a-zA-Z']+"
)


class Moment(NamedTuple):
    """A time: nanoseconds on the local clock since the year 1, and the zone's offset in minutes."""

    clock: int
    offset: int

    @classmethod
    def of(cls, fields: list[int], fraction: str, zone: str) -> Moment | None:
        year, month, day, hour, minute, second = fields
        hours, minutes = (0, 0) if zone == "Z" else (int(zone[1:3]), int(zone[4:]))
        if hour > 23 or minute > 59 or second > 59 or hours > 24 or minutes > 60:
            return None
        # The calendar repeats every 400 years, which brings any year within reach of `date`.
        cycles, year = divmod(year - 1, 400)
        try:
            days = date(year + 1, month, day).toordinal() - 1 + cycles * _DAYS_IN_400_YEARS
        except ValueError:
            return None
        clock = days * _DAY + (hour * 3600 + minute * 60 + second) * _SECOND
        offset = (hours * 60 + minutes) * (-1 if zone[0] == "-" else 1)
        return cls(clock + int(fraction[:9].ljust(9, "0")), offset)

    @property
    def instant(self) -> int:
        return self.clock - self.offset * 60 * _SECOND

    def verbs(self) -> dict[str, str]:
        """The text of each verb of `formatdate`."""
        days, rest = divmod(self.clock, _DAY)
        cycles, days = divmod(days, _DAYS_IN_400_YEARS)
        day = date.fromordinal(days + 1)
        year = day.year + 400 * cycles
        seconds = rest // _SECOND
        hour = seconds // 3600
        month = _MONTHS.split()[day.month - 1]
        weekday = _WEEKDAYS.split()[day.weekday()]
        hours, minutes = divmod(abs(self.offset), 60)
        zone = f"{'-' if self.offset < 0 else '+'}{hours:02}:{minutes:02}"
        counted = {"M": day.month, "D": day.day, "h": hour, "H": hour % 12 or 12}
        counted |= {"m": seconds // 60 % 60, "s": seconds % 60}
        return {
            **{verb: str(count) for verb, count in counted.items()},
            **{verb * 2: f"{count:02}" for verb, count in counted.items()},
            "YYYY": f"-{-year:04}" if year < 0 else f"{year:04}",
            "YY": f"{year % 100:02}",
            "MMMM": month,
            "MMM": month[:3],
            "EEEE": weekday,
            "EEE": weekday[:3],
            "AA": "AM" if hour < 12 else "PM",
            "aa": "am" if hour < 12 else "pm",
            "ZZZZZ": zone,
            "ZZZZ": zone.replace(":", ""),
            "ZZZ": zone.replace(":", "") if self.offset else "UTC",
            "Z": zone if self.offset else "Z",
        }

    def rfc3339(self) -> str:
        return "{YYYY}-{MM}-{DD}T{hh}:{mm}:{ss}{Z}".format_map(self.verbs())


def _parse(text: str, syntax: str, position: int | None) -> Moment:
    found = re.fullmatch(syntax, text, re.ASCII)
    if found:
        fields = [int(field) for field in found.groups()[:6]]
        if moment := Moment.of(fields, found[7] or "", found[8]):
            return moment
    raise CallError("the string is not an RFC 3339 timestamp", position)


def _duration(text: str) -> int:
    term = r"(?=\.?\d)(\d*+)(?:\.(\d*+))?(ns|us|µs|μs|ms|s|m|h)"
    if not re.fullmatch(f"[-+]?(?:0|(?>(?:{term})+))", text, re.ASCII):
        raise CallError("the duration is not a series of numbers with units, such as `1h30m`")
    check_digits(len(text))
    total = 0
    for whole, fraction, unit in re.findall(term, text, re.ASCII):
        # The fraction is worked out in floating point, from the digits that fit 63 bits.
        while int(fraction or 0) > 2**63:
            fraction = fraction[:-1]
        total += int(whole or 0) * _UNITS[unit]
        total += int(int(fraction or 0) * (_UNITS[unit] / 10.0 ** min(len(fraction), 300)))
    total = -total if text[0] == "-" else total
    if not -(2**63) <= total < 2**63:
        raise CallError("the duration is longer than 292 years")
    return total


@function(STRING, STRING, returns=STRING, scoped=True)
def formatdate(scope: Scope, pattern: str, timestamp: str) -> str:
    verbs = _parse(timestamp, _STRICT, 1).verbs()
    out = Text()
    scope.runtime.budget.spend(len(pattern))
    for found in _DATE_FORMAT.finditer(pattern):
        quoted = found["quoted"]
        if found["letter"]:
            if found[0] not in verbs:
                raise CallError("the format has an invalid verb; put plain letters in quotes", 0)
            out.add(verbs[found[0]])
        elif quoted is None or found["closer"] or quoted.endswith("'"):
            out.add((quoted or found[0]).replace("''", "'"))
        else:
            raise CallError("the format has a quote that is not closed", 0)
    return str(out)


@function(STRING, STRING, returns=STRING)
def timeadd(timestamp: str, duration: str) -> str:
    clock, offset = _parse(timestamp, _STRICT, None)
    return Moment(clock + _duration(duration), offset).rfc3339()


@function(STRING, STRING, returns=NUMBER)
def timecmp(first: str, second: str) -> Value:
    difference = _parse(first, _LENIENT, 0).instant - _parse(second, _LENIENT, 1).instant
    return int64(sign(difference))


@function(returns=STRING, scoped=True)
def timestamp(scope: Scope) -> str | Value:
    if scope.runtime.impure:
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    reason = "`timestamp()` is only known during apply"
    return unknown(STRING, reason, identity=from_apply("timestamp()"))


@function(returns=STRING, scoped=True)
def plantimestamp(scope: Scope) -> Value:
    reason = "`plantimestamp()` depends on when the plan is made"
    # With `impure` it is the time of another plan.
    return unknown(
        STRING, reason, not_null=True, identity=unique() if scope.runtime.impure else None
    )
