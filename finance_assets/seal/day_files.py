"""Writes a month's payments to the bucket a few days at a time, so that its archive has only the last days left to do.

Nothing here locks a file. The archive locks those that it uses, and the rest are removed.
"""

import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.entities import Month
from finance_assets.core.sources import OPERATION
from finance_assets.proof import digests
from finance_assets.proof.digests import LIVE_BALANCES, DayTotals
from finance_assets.proof.sections import SectionState, survey
from finance_assets.seal import seals
from finance_assets.seal.export import Exported, export_lines
from finance_assets.stores.bucket import Stored

# Fewer are written at the close in a few hundredths of a second.
LINES_WORTH_WRITING_AHEAD = 50_000
# Unless one day has more. A back-dated payment has its file written again.
LINES_PER_FILE = 1_000_000
# While one file is being sent or read back, ClickHouse encodes the next.
FILES_AT_ONCE = 2


class _File(NamedTuple):
    first_day: date
    last_day: date
    line_count: int
    digest: str
    stored: dict[str, Any]


def archive_lock(month: Month) -> str:
    return f"archive {month.key}"


def write_finished(books: Books, month: Month) -> int:
    """Write those days of an open month that are over and hashed, and return the number of their lines."""
    section, today = month.section(OPERATION), datetime.now(ZoneInfo(month.entity.timezone)).date()
    with books.pg.lock(archive_lock(month)):
        state = survey(books, load_chart(books, month.entity.chart), [section])[section]
        unwritten = state.summary.line_count - sum(file.line_count for file in _recorded(books, month))
        if not (state.horizon and state.has_proved_balances) or unwritten < LINES_WORTH_WRITING_AHEAD:
            return 0
        days = _days(books, state)
        finished = {day for day in days if day < today and day not in state.unhashed_days}
        kept = _still_right(books, month, days)
        runs = list(_runs(days, finished - _covered(kept, days)))
        written = zip(runs, _write(books, month, state, runs), strict=True)
        line_count = sum(digests.summarise(run).line_count for run, file in written if file.is_as_proved)
        if runs:
            remove_unused(books, month)
        return line_count


def whole_month(books: Books, month: Month, state: SectionState) -> list[Exported]:
    """The files of a frozen month, by day. The caller holds the archive's lock."""
    days = _days(books, state)
    kept = _still_right(books, month, days)
    runs = list(_runs(days, days.keys() - _covered(kept, days)))
    files = {file.first_day: Exported(Stored(**file.stored), is_as_proved=True) for file in kept}
    files |= zip((digests.date_of(run[0]) for run in runs), _write(books, month, state, runs), strict=True)
    is_whole = digests.summarise(list(days.values())).digest == state.summary.digest
    return [Exported(files[day].stored, is_whole and files[day].is_as_proved) for day in sorted(files)]


def remove_unused(books: Books, month: Month) -> None:
    """Those that were replaced, or left by a run that was killed."""
    used = {file.stored["key"] for file in _recorded(books, month)}
    for revision in seals.revisions(books, month.entity, month.period, month.period):
        used |= {recorded["key"] for recorded in (revision.objects or {}).values()}
    for key, version_id in books.bucket.versions(_folder(month)):
        if key not in used:
            books.bucket.discard(key, version_id)


def _folder(month: Month) -> str:
    return f"{month.entity.entity_id}/{periods.label(month.period)}/days/"


def _recorded(books: Books, month: Month) -> list[_File]:
    return books.pg.records(_File, "seal/day_files/recorded", **month.params)


def _days(books: Books, state: SectionState) -> dict[date, DayTotals]:
    found = digests.days_of_balances(books.clickhouse, LIVE_BALANCES, state.section, state.salt)
    return {digests.date_of(day): day for day in found}


def _covered(files: list[_File], days: dict[date, DayTotals]) -> set[date]:
    return {day for day in days for file in files if file.first_day <= day <= file.last_day}


def _still_right(books: Books, month: Month, days: dict[date, DayTotals]) -> list[_File]:
    """A file was read back when it was written, and a version cannot change. The others are forgotten."""
    kept = []
    for file in _recorded(books, month):
        digest = digests.summarise([days[day] for day in sorted(_covered([file], days))]).digest
        if digest == file.digest and (stored := books.bucket.find(Stored(**file.stored))):
            kept.append(file._replace(stored=stored._asdict()))
        else:
            books.pg.run("seal/day_files/forget", **month.params, first_day=file.first_day)
    return kept


def _runs(days: dict[date, DayTotals], wanted: set[date]) -> Iterator[list[DayTotals]]:
    for is_wanted, neighbours in groupby(days, wanted.__contains__):
        if is_wanted:
            totals = [days[day] for day in neighbours]
            for run in digests.runs_of_days([int(day.line_count) for day in totals], LINES_PER_FILE):
                yield totals[run]


def _write(books: Books, month: Month, state: SectionState, runs: list[list[DayTotals]]) -> list[Exported]:
    books.bucket.require_object_lock()
    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
        files = list(pool.map(partial(_export, books, month, state), runs))
    for run, file in zip(runs, files, strict=True):
        if file.is_as_proved:
            summary = digests.summarise(run)
            record = _File(*_span(run), summary.line_count, summary.digest, file.stored._asdict())
            books.pg.run("seal/day_files/record", **month.params, **record._asdict())
    return files


def _export(books: Books, month: Month, state: SectionState, run: list[DayTotals]) -> Exported:
    first_day, last_day = _span(run)
    key = f"{_folder(month)}lines-{first_day}-to-{last_day:%d}-{uuid.uuid4().hex[:12]}.parquet"
    return export_lines(books, state, key, digests.summarise(run), first_day, last_day)


def _span(run: list[DayTotals]) -> tuple[date, date]:
    return digests.date_of(run[0]), digests.date_of(run[-1])
