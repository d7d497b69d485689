"""A generated voucher is its target minus what is already posted."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from finance_assets.close.snapshot import Snapshot
from finance_assets.core.money import Amount, FunctionalAmount
from finance_assets.core.sources import Source
from finance_assets.proof.lines import ProvedLines, require_only_proved_tables
from finance_assets.proof.slices import Slice


class Target(NamedTuple):
    """A statement that gives the lines which all of a month's vouchers of one source must add up to.

    Its columns are account, cost_center, currency, counterparty_id, own and local, with debits positive. Its
    `${positions}` and `${balances}` hold the lines before the source, from the opening at `since` or of this year.
    """

    statement: str
    params: Mapping[str, object]
    since: int | None = None
    # The parameters of each part in which a large voucher is drafted, to bound its memory.
    parts: Sequence[Mapping[str, object]] = ({},)


class Complement(NamedTuple):
    """What fills the statements of `sql/close/complement.sql`."""

    pieces: dict[str, str]
    params: dict[str, object]


class MissingLine(NamedTuple):
    account: str
    cost_center: str
    currency: str
    counterparty_id: int
    amount_minor: Amount
    amount_lcy_minor: FunctionalAmount


def complement(snapshot: Snapshot, source: Source, target: Target) -> Complement:
    require_only_proved_tables(target.statement)
    lines = snapshot.before(source, target.since)
    params = {
        **lines.params,
        **Slice([])._asdict(),
        **target.params,
        "booked_period": snapshot.month.generated_section(source).period,
        "source": source.name,
    }
    return Complement({**lines.tables, "target": f"${{{target.statement}}}"}, params)


def first_lines(snapshot: Snapshot, source: Source, target: Target) -> list[MissingLine]:
    return snapshot.through(source, target.since).once(_first_lines, complement(snapshot, source, target))


def _first_lines(lines: ProvedLines, wanted: Complement) -> list[MissingLine]:
    return lines.books.clickhouse.records(
        MissingLine, "close/complement/first_lines", wanted.pieces, **wanted.params
    )
