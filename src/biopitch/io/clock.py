"""Read dates and times of day from text and from file names. No time zone or order of day and month is guessed."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import PurePosixPath

from biopitch.core.errors import InputError

_FIRST_YEAR = 1971  # a clock that was never set counts from 1970
_OFFSET = re.compile(r"(?:UTC|GMT)?(?:Z|([-+\u2212])(\d{1,2})(?::?([0-5]\d))?)?", re.IGNORECASE)
_LARGEST_OFFSET = timedelta(hours=14)
_DATE_AND_TIME = re.compile(
    r"""'?(?P<date>.+?)[T\s,_]+
    (?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?
    \s*(?P<half>[ap]\.?m\.?)?\s*(?P<zone>\S*)""",
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN_DATES = ("%Y-%m-%d", "%Y%m%d", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y")
DAY_FIRST, MONTH_FIRST = "%d-%m-%Y", "%m-%d-%Y"
# The year has four digits and comes first, since 260503 could be three dates. Song Meters put a $ before a time from
# GPS. A zone is Z, or an offset that cannot be a serial number.
_IN_NAME = re.compile(
    r"""(?<!\d)(?P<year>(?:19|20)\d\d)(?P<dash>[-_.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)(?P<between>[-_T$ ]?)
    (?P<hour>\d\d)(?P<colon>[-_.:]?)(?P<minute>\d\d)(?P=colon)(?P<second>\d\d)(?!\d)
    (?P<zone>Z(?![a-zA-Z]) | \+\d{4}(?!\d) | \([-+]\d{4}\) | (?<=T\d{6})-\d{4}(?!\d))?""",
    re.VERBOSE,
)


def read_offset(text: str) -> timezone:
    """From such text as ``+01:00``, ``-0330``, ``UTC+1`` or ``Z``."""
    found = _OFFSET.fullmatch(text)
    if not (text and found):
        raise InputError(f"{text!r} is no offset from UTC, such as +01:00")
    if not found[1]:
        return UTC
    offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    if offset > _LARGEST_OFFSET:
        raise InputError(f"{text!r} is further from UTC than any time zone")
    return timezone(offset if found[1] == "+" else -offset)


def read_time(text: str, order: str | None = None) -> datetime:
    """A date with a time of day. One whose year comes last needs the ``order`` that ``date_order`` gives."""
    found = _DATE_AND_TIME.fullmatch(text.strip())
    date = found and _date(found["date"], [*_PLAIN_DATES, *filter(None, [order])])
    if found and not date and (_date(found["date"], [DAY_FIRST]) or _date(found["date"], [MONTH_FIRST])):
        raise InputError(f"{text!r} may have the day or the month first; write it as 2026-05-03T23:59:50")
    if not (found and date):
        raise InputError(f"{text!r} is no date and time such as 2026-05-03T23:59:50")
    hour, minute, second = int(found["hour"]), int(found["minute"]), float((found["second"] or "0").replace(",", "."))
    if hour >= (13 if found["half"] else 24) or minute >= 60 or second >= 60:
        raise InputError(f"{text!r} has no such time of day")
    if found["half"]:
        hour = hour % 12 + (12 if found["half"][0] in "pP" else 0)
    if date.year < _FIRST_YEAR:
        raise InputError(f"{text!r} is the time of a clock that was never set")
    zone = read_offset(found["zone"]) if found["zone"] else None
    return date.replace(tzinfo=zone) + timedelta(hours=hour, minutes=minute, seconds=second)


def date_order(texts: Collection[str]) -> str | None:
    """``DAY_FIRST`` or ``MONTH_FIRST``, if some of a column's dates can be read only so, and none only otherwise."""
    dates = {found["date"] for text in texts if (found := _DATE_AND_TIME.fullmatch(text.strip()))}
    readings = [[order for order in (DAY_FIRST, MONTH_FIRST) if _date(date, [order])] for date in dates]
    proven = {orders[0] for orders in readings if len(orders) == 1}
    return proven.pop() if len(proven) == 1 else None


def _date(text: str, formats: Collection[str]) -> datetime | None:
    for each in formats:
        with suppress(ValueError):
            return datetime.strptime(re.sub(r"[-/.,\s]+", "-", text), each)
    return None


def time_in_name(file: str) -> str:
    """The date and time in a recording's own name, as text for ``read_time``; empty if it has none."""
    found = [each for each in _IN_NAME.finditer(PurePosixPath(file).stem) if 1 <= int(each["month"]) <= 12]
    if len(found) > 1:
        raise InputError("its name holds two times")
    if not found:
        return ""
    zone = (found[0]["zone"] or "").strip("()")
    return "{year}-{month}-{day} {hour}:{minute}:{second}".format(**found[0].groupdict()) + zone


def name_before_time(file: str) -> str:
    """The name up to the end of its time, which the pieces of one recording share."""
    found = _IN_NAME.search(file, len(file) - len(PurePosixPath(file).name))
    return file[: found.end()] if found else file


def as_iso(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds")
