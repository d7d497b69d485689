"""Freezes a month, and proves that the replica holds what Postgres holds."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple
from uuid import UUID

import psycopg

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.controls import NOTHING_PENDING, REPLICA_COMPLETE, Fault, require, stored_results
from finance_assets.core.entities import Month
from finance_assets.core.money import Amount
from finance_assets.core.sources import OPERATION
from finance_assets.errors import Refused
from finance_assets.messages import Message
from finance_assets.proof import census, progress
from finance_assets.proof.census import Census, Window
from finance_assets.proof.pairs import Pairs, entities_parties, from_stored, pair_in
from finance_assets.proof.progress import Progress, microseconds, until_us
from finance_assets.stores import replica, replica_layout, shortfall
from finance_assets.stores.postgres import connect

OPEN_MONTH_ATTEMPTS = 3
POLL_S = 2
ROWS_NAMED = 50
NOT_IN_POSTGRES = Message("ClickHouse's row is not in Postgres")
# Of the 4,096 slices in which rows are compared, at most this many rows are fetched from each side.
ROWS_FETCHED = 300_000
# Up to this size, Postgres counts an open month whole each time. A larger one is counted whole at its freeze.
PAYMENTS_RECOUNTED = 500_000
ALL_PAYMENTS, NEW_PAYMENTS = "${proof/origins/confirmed}", "${proof/origins/confirmed_since}"


class Scanned(NamedTuple):
    """Of one entity's payments in the replica."""

    tx_count: int = 0
    digest_sum: int = 0
    checksum: int = 0
    pairs: Pairs | None = None

    def agreed(self, salt: int, horizon: datetime | None) -> "Agreed":
        return Agreed(self.tx_count, self.digest_sum, self.checksum, salt, horizon, pairs=self.pairs)


class Agreed(NamedTuple):
    """What both sides hold up to the horizon, and the salted sum of the lines that it implies."""

    tx_count: int
    digest_sum: int
    checksum: int
    salt: int
    horizon: datetime | None
    is_settled: bool = True
    # Of the replica, where a later proof may go on from this one.
    census: Census | None = None
    # The proof that this one goes on from, if the replica has only grown since.
    earlier: Progress | None = None
    # None where the proof that this one goes on from had none.
    pairs: Pairs | None = None

    def progress(self, lines: Census) -> Progress | None:
        if self.census is None:
            return None
        totals = (self.tx_count, self.digest_sum, self.checksum)
        return Progress(until_us(self.horizon), self.is_settled, self.salt, *totals, self.census, lines)


class Pending(NamedTuple):
    tx_id: UUID
    accounting_date: date
    currency: str
    amount_minor: Amount


class WrongRow(NamedTuple):
    tx_id: UUID
    date: date
    fault: Message


def new_salt() -> int:
    return secrets.randbits(63)


def freeze(books: Books, month: Month) -> None:
    """Earlier months are frozen with it, since months move in order."""
    pending = books.pg.call("freeze_periods", month.entity.entity_id, month.period)
    require(books, month, NOTHING_PENDING, "at the freeze", map(Pending._make, pending))


def compare(books: Books, month: Month) -> Agreed:
    """Compare until the two sides agree or nothing more can arrive, then name the rows that differ."""
    frozen_at, now = books.pg.row("proof/cutoff/period_now", **month.params)
    is_built_in, timeout_s = replica.is_built_in(books.pg), books.settings.replica_timeout_s
    # An open month keeps growing, so it is compared up to an instant that CDC has had time to deliver.
    horizon = None if frozen_at else now - timedelta(seconds=0 if is_built_in else timeout_s)
    is_settled = not horizon or progress.settles(books.pg)
    patience_s = timeout_s if frozen_at and not is_built_in else 0
    deadline = time.monotonic() + patience_s
    parts, attempts = _delivered_parts(books, month), 0
    while True:
        for found in _replica_totals(books, month, parts, horizon):
            state = f"replica {parts}, frozen {frozen_at}, horizon {horizon}, digests {found.digest_sum}"
            stored = stored_results(books, month).get(REPLICA_COMPLETE.name)
            is_proved = stored and stored.passed and stored.state == state
            if is_proved or (
                _none_displaced(books, month, found, parts)
                and _postgres_agrees(books, month, found, frozen_at)
            ):
                require(books, month, REPLICA_COMPLETE, state)
                return found._replace(is_settled=is_settled)
        attempts += 1
        compared = parts
        while (parts := _delivered_parts(books, month)) == compared and time.monotonic() < deadline:
            time.sleep(POLL_S)
        if parts == compared or (attempts >= OPEN_MONTH_ATTEMPTS and time.monotonic() >= deadline):
            _fail(books, month, state, _differing_rows(books, month, found))


def _fail(books: Books, month: Month, state: str, rows: list[WrongRow]) -> None:
    offenders: list[WrongRow | Fault] = [*rows] or [
        Fault(Message("the replica changed while it was being compared"))
    ]
    advice = None
    may_be_behind = any(row.fault == NOT_IN_POSTGRES for row in rows)
    if may_be_behind and shortfall.is_behind(books.pg, books.clickhouse, month.period):
        advice = shortfall.obstacle(books.pg)
        offenders.insert(0, Fault(Message("Postgres is behind the replica")))
    require(books, month, REPLICA_COMPLETE, state, offenders, advice)


def _none_displaced(books: Books, month: Month, found: Agreed, parts: str) -> bool:
    """A census cannot see a payment that a later row of another status hides. So the freeze counts what is left."""
    if found.horizon or not found.earlier:
        return True
    return _frozen_month(books, month, parts, "counts").tx_count == found.tx_count


def _postgres_agrees(books: Books, month: Month, found: Agreed, frozen_at: datetime | None) -> bool:
    """A standby can spare the primary the scan. Only the primary can say that the two sides differ."""
    params = _params(month, found.salt, found.horizon)
    totals = (found.tx_count, found.digest_sum)
    if (
        (earlier := found.earlier)
        and not frozen_at
        and earlier.is_settled
        and earlier.tx_count > PAYMENTS_RECOUNTED
    ):
        added = (found.tx_count - earlier.tx_count, found.digest_sum - earlier.digest_sum)
        return bool(books.pg.row("proof/cutoff/totals_since", **params, since_us=earlier.until_us) == added)
    if frozen_at and (url := books.settings.postgres_replica_url):
        with suppress(psycopg.Error, Refused), connect(url.get_secret_value()) as standby:
            if (
                replica.catches_up(standby, books.pg)
                and standby.row("proof/cutoff/period_now", **month.params).frozen_at == frozen_at
                and standby.row("proof/cutoff/totals", **params) == totals
            ):
                return True
    return bool(books.pg.row("proof/cutoff/totals", **params) == totals)


def _delivered_parts(books: Books, month: Month) -> str:
    replica.drain(books.pg, books.settings.replica_timeout_s)
    parts = books.clickhouse.parts(month.entity.entity_id)
    # Afterwards, so that a table which was exchanged meanwhile is not taken for one with no such month.
    if replica_layout.is_wrong(books.clickhouse):
        offenders = [Fault(Message("the replica's table has another layout"))]
        require(books, month, REPLICA_COMPLETE, "another layout", offenders, replica_layout.fault())
    return parts.get(("transactions", str(month.period)), "")


def _params(month: Month, salt: int, horizon: datetime | None) -> dict[str, object]:
    days = {"first_day": periods.first_day(month.period), "last_day": periods.last_day(month.period)}
    return {**month.params, **days, "salt": salt, "horizon": horizon, "horizon_us": microseconds(horizon)}


def _replica_totals(books: Books, month: Month, parts: str, horizon: datetime | None) -> Iterator[Agreed]:
    """First from what came since the last proof, if nothing else has changed. Then from the whole month."""
    section, earlier = month.section(OPERATION), progress.load(books, month)
    if earlier and earlier.until_us <= until_us(horizon):
        window, salt = Window(earlier.until_us, until_us(horizon)), earlier.salt
        counted = census.take(books.clickhouse, census.REPLICA, section, salt, earlier.replica, window)
        if counted.is_unchanged:
            params = {**_params(month, salt, horizon), **window._asdict(), "first_block": counted.first_block}
            # A month that had no payments has no pairs either, and lacks none.
            pairs = earlier.pairs if earlier.tx_count else Pairs(entities_parties(books.pg), [])
            parties = pairs.parties if pairs else []
            scanned = _scan(books, NEW_PAYMENTS, params, parties) if counted.added.row_count else {}
            new = scanned.get(section.entity, Scanned())
            yield Agreed(
                earlier.tx_count + new.tx_count,
                earlier.digest_sum + new.digest_sum,
                (earlier.checksum + new.checksum) % 2**64,
                salt,
                horizon,
                census=counted.census,
                earlier=earlier,
                pairs=pairs.plus(new.pairs.totals) if pairs and new.pairs else pairs,
            )
    yield _open_month(books, month, horizon) if horizon else _frozen_month(books, month, parts, "totals")


def _open_month(books: Books, month: Month, horizon: datetime) -> Agreed:
    section, salt, window = month.section(OPERATION), new_salt(), Window(0, microseconds(horizon))
    counted = census.take(books.clickhouse, census.REPLICA, section, salt, {}, window)
    totals = _scan(books, ALL_PAYMENTS, _params(month, salt, horizon), entities_parties(books.pg))
    return totals.get(section.entity, Scanned()).agreed(salt, horizon)._replace(census=counted.census)


def _frozen_month(books: Books, month: Month, parts: str, kind: Literal["totals", "counts"]) -> Agreed:
    """The replica is not ordered by entity, so it is scanned once for all of them."""
    salt, key = new_salt(), {"period": month.period, "kind": kind, "parts": parts}
    totals: dict[str, Scanned] = {}
    if parts:
        with books.pg.lock(f"scan of {month.period}"):
            if saved := books.pg.row("proof/cutoff/saved_scan", **key):
                salt = saved.salt
                totals = {
                    entity: Scanned(tx_count, digest_sum, checksum, from_stored(pairs))
                    for entity, (tx_count, digest_sum, checksum, pairs) in saved.totals.items()
                }
            else:
                params = {**_params(month, salt, None), "entity": ""}
                totals = (
                    _scan(books, ALL_PAYMENTS, params, entities_parties(books.pg))
                    if kind == "totals"
                    else _count(books, params)
                )
                books.pg.run("proof/cutoff/save_scan", **key, salt=salt, totals=totals)
    return totals.get(month.entity.entity_id, Scanned()).agreed(salt, None)


def _scan(books: Books, payments: str, params: dict[str, object], parties: list[int]) -> dict[str, Scanned]:
    by_entity = defaultdict(list)
    for row in books.clickhouse.rows(
        "proof/cutoff/totals", {"payments": payments}, **params, parties=parties
    ):
        by_entity[row.entity_id].append(row)
    return {
        entity: Scanned(
            sum(row.tx_count for row in rows),
            sum(row.digest_sum for row in rows),
            sum(row.checksum for row in rows) % 2**64,
            Pairs(parties, list(map(pair_in, rows))),
        )
        for entity, rows in by_entity.items()
    }


def _count(books: Books, params: dict[str, object]) -> dict[str, Scanned]:
    rows = books.clickhouse.rows("proof/cutoff/counts", **params)
    return {row.entity_id: Scanned(row.tx_count) for row in rows}


def _differing_rows(books: Books, month: Month, found: Agreed) -> list[WrongRow]:
    params = _params(month, found.salt, found.horizon)
    sums = set(books.pg.rows("proof/cutoff/slices", **params)) ^ set(
        books.clickhouse.rows("proof/cutoff/slices", **params)
    )
    largest = max((row.tx_count for row in sums), default=1)
    slices = sorted({row.slice for row in sums})[: max(1, min(2 * ROWS_NAMED, ROWS_FETCHED // largest))]
    source = set(books.pg.rows("proof/cutoff/slice_rows", **params, slices=slices))
    copied = set(books.clickhouse.rows("proof/cutoff/slice_rows", **params, slices=slices))
    wrong = {row.tx_id: WrongRow(row.tx_id, row.accounting_date, NOT_IN_POSTGRES) for row in copied - source}
    for row in source - copied:
        fault = Message("differs") if row.tx_id in wrong else Message("is not in ClickHouse")
        wrong[row.tx_id] = WrongRow(row.tx_id, row.accounting_date, fault)
    return [wrong[tx_id] for tx_id in sorted(wrong)[:ROWS_NAMED]]
