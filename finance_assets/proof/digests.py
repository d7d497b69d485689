"""The digest and totals of a section, from its leaves or straight from its lines (docs/seal.md)."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple, Protocol

from finance_assets.core.entities import Section
from finance_assets.stores.clickhouse import Pieces

# Part of the seal's format.
LINES_PER_BUCKET = 1 << 18
VOUCHER_LINES_PER_BUCKET = 1 << 16
LAST_LINE = 2**32 - 1
EARLIEST, LATEST = date(1970, 1, 1), date(2149, 6, 6)

LIVE_JOURNAL = "finance.journal_entries"
LIVE_BALANCES = "finance.daily_balances"


def lines_in(table: str, may_have_copies: bool = True) -> dict[str, str]:
    """Leaving copies out costs as much as reading the lines."""
    lines = "${proof/digests/section_lines}" if may_have_copies else "${proof/digests/every_copy}"
    return {"lines": lines, "table": table}


LIVE_LINES = lines_in(LIVE_JOURNAL)


class Engine(Protocol):
    # A query holds the lines that it hashes, so a month is read a few days at a time.
    lines_per_query: int

    def rows(self, name: str, pieces: Pieces = None, /, **params: object) -> list[Any]: ...


class Summary(NamedTuple):
    line_count: int
    debit_minor: int
    credit_minor: int
    digest: str
    checksum: int
    balances_checksum: int
    accounts: list[str]
    busiest_day: int


class VoucherDigest(NamedTuple):
    id: str
    digest: str


class DayTotals(Protocol):
    """Offline, the engine gives large numbers as text."""

    day: date | str
    digest: str
    line_count: int | str
    debit_total: int | str
    credit_total: int | str
    checksum_total: int | str
    balances_checksum: int | str
    accounts: list[str]


def date_of(day: DayTotals) -> date:
    return date.fromisoformat(str(day.day))


def summarise(days: list[DayTotals], day_digests: list[str] | None = None) -> Summary:
    return Summary(
        line_count=sum(int(day.line_count) for day in days),
        debit_minor=sum(int(day.debit_total) for day in days),
        credit_minor=sum(int(day.credit_total) for day in days),
        digest=_hash(day_digests or [day.digest for day in days]),
        checksum=sum(int(day.checksum_total) for day in days) % 2**64,
        balances_checksum=sum(int(day.balances_checksum) for day in days) % 2**64,
        accounts=sorted({account for day in days for account in day.accounts}),
        busiest_day=max((int(day.line_count) for day in days), default=0),
    )


def _hash(digests: list[str]) -> str:
    return hashlib.sha256(bytes.fromhex("".join(digests))).hexdigest()


EMPTY = summarise([])


def joined(earlier: Summary, added: Summary) -> Summary:
    """Its digest names the lines, but is not the seal's: the days that grew must first be hashed whole."""
    return Summary(
        line_count=earlier.line_count + added.line_count,
        debit_minor=earlier.debit_minor + added.debit_minor,
        credit_minor=earlier.credit_minor + added.credit_minor,
        digest=_hash([earlier.digest, added.digest]),
        checksum=(earlier.checksum + added.checksum) % 2**64,
        balances_checksum=0,
        accounts=sorted({*earlier.accounts, *added.accounts}),
        busiest_day=earlier.busiest_day,
    )


def buckets_of_day(line_count: int) -> int:
    return 1 + line_count // LINES_PER_BUCKET


def runs_of_days(line_counts: list[int], most_lines: int) -> Iterator[slice]:
    """Neighbouring days with as many buckets each, and at most so many lines together unless one day has more."""
    first, held = 0, 0
    for place, line_count in enumerate(line_counts):
        if held and (
            held + line_count > most_lines or buckets_of_day(line_count) != buckets_of_day(line_counts[first])
        ):
            yield slice(first, place)
            first, held = place, 0
        held += line_count
    if held:
        yield slice(first, len(line_counts))


def passes(
    engine: Engine, lines: dict[str, str], section: Section, **params: object
) -> Iterator[dict[str, object]]:
    """The parameters of each query over a section. Together they cover every date and number: no stray line escapes.

    Each day has the buckets that its size calls for, unless `buckets` gives the number that a seal has for all.
    """
    params |= {**section._asdict(), "first_line": 0, "last_line": LAST_LINE}
    if not section.has_payments:
        params |= {"buckets": 1, "first_day": EARLIEST, "last_day": LATEST}
        step = max(engine.lines_per_query // VOUCHER_LINES_PER_BUCKET, 1) * VOUCHER_LINES_PER_BUCKET
        starts = range(0, int(engine.rows("proof/digests/last_line", lines, **params)[0].line_no) + 1, step)
        for line in starts:
            yield {
                **params,
                "first_line": line,
                "last_line": LAST_LINE if line == starts[-1] else line + step - 1,
            }
        return
    days = engine.rows("proof/digests/lines_by_day", lines, **params)
    line_counts = [int(day.line_count) for day in days]
    runs = list(runs_of_days(line_counts, engine.lines_per_query))
    starts_on = [date_of(days[run.start]) for run in runs[1:]]
    ends_on = [day - timedelta(days=1) for day in starts_on]
    for run, first_day, last_day in zip(runs, [EARLIEST, *starts_on], [*ends_on, LATEST], strict=False):
        buckets = params.get("buckets") or buckets_of_day(line_counts[run.start])
        yield {**params, "buckets": buckets, "first_day": first_day, "last_day": last_day}


def balances_in(table: str) -> dict[str, str]:
    return {"balances": "${proof/digests/section_balances}", "table": table}


def balances_of(lines: dict[str, str]) -> dict[str, str]:
    return {**lines, "balances": "${proof/digests/balances_of_lines}"}


def days_of_balances(engine: Engine, table: str, section: Section, salt: int) -> list[DayTotals]:
    return engine.rows("proof/digests/days", balances_in(table), **section._asdict(), salt=salt)


def of_balances(engine: Engine, table: str, section: Section, salt: int) -> Summary:
    return summarise(days_of_balances(engine, table, section, salt))


def of_lines(
    engine: Engine, lines: dict[str, str], section: Section, files: Sequence[str] = ("",), **params: object
) -> tuple[Summary, list[VoucherDigest]]:
    """Rehash the lines themselves, writing nothing. Files are in the order of their days. Payments have no vouchers."""
    name = "proof/digests/days" if section.has_payments else "proof/digests/voucher_leaves"
    rows = [
        row
        for file in files
        for some in passes(engine, lines, section, **params, file=file)
        for row in engine.rows(name, balances_of(lines), **some)
    ]
    if section.has_payments:
        return summarise(rows), []
    # A long voucher takes several passes, so its leaves are put together here.
    by_day: dict[date | str, list[str]] = defaultdict(list)
    by_voucher: dict[tuple[str, date | str], list[str]] = defaultdict(list)
    for row in rows:
        by_day[row.day] += row.leaves
        by_voucher[row.id, row.day] += row.leaves
    vouchers = [VoucherDigest(id, _hash([_hash(sorted(leaves))])) for (id, _), leaves in by_voucher.items()]
    return summarise(rows, [_hash(sorted(by_day[day])) for day in sorted(by_day)]), vouchers
