"""A period is a month written as an integer: 202612."""

import re
from datetime import UTC, date, datetime, timedelta

from finance_assets.errors import Refused


def parse(text: str) -> int:
    if not (found := re.fullmatch(r"([12]\d{3})-(0[1-9]|1[0-2])", text.strip())):
        raise Refused("{text} is not a period. Write it as YYYY-MM.", text=text)
    return int(found[1] + found[2])


def label(period: int) -> str:
    return f"{period // 100}-{period % 100:02}"


def of(day: date) -> int:
    return day.year * 100 + day.month


def current() -> int:
    return of(datetime.now(UTC))


def shift(period: int, months: int) -> int:
    year, month = divmod(period // 100 * 12 + period % 100 - 1 + months, 12)
    return year * 100 + month + 1


def first_day(period: int) -> date:
    return date(period // 100, period % 100, 1)


def last_day(period: int) -> date:
    return first_day(shift(period, 1)) - timedelta(days=1)


def between(first: int, last: int) -> list[int]:
    return [period for period in range(first, last + 1) if 1 <= period % 100 <= 12]


def months_from(first: int, last: int) -> int:
    return (last // 100 - first // 100) * 12 + last % 100 - first % 100
