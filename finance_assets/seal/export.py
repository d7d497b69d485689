"""Has ClickHouse write proved lines to the bucket as Parquet, and read them back."""

from datetime import date
from typing import NamedTuple

from finance_assets.core.books import Books
from finance_assets.proof import digests
from finance_assets.proof.digests import EARLIEST, LATEST, LIVE_JOURNAL, Summary
from finance_assets.proof.progress import microseconds
from finance_assets.proof.sections import SectionState
from finance_assets.stores.bucket import Stored


class Exported(NamedTuple):
    stored: Stored
    is_as_proved: bool


def export_lines(
    books: Books,
    state: SectionState,
    key: str,
    proved: Summary,
    first_day: date = EARLIEST,
    last_day: date = LATEST,
) -> Exported:
    books.clickhouse.run(
        "seal/export/write",
        digests.lines_in(LIVE_JOURNAL, state.has_copies),
        **state.section._asdict(),
        horizon_us=microseconds(state.horizon),
        first_day=first_day,
        last_day=last_day,
        file=key,
    )
    stored = books.bucket.describe(key)
    (found,) = books.clickhouse.rows(
        "seal/export/read_back", file=books.bucket.address(stored), salt=state.salt
    )
    return Exported(stored, (found.line_count, found.checksum) == (proved.line_count, proved.checksum))
