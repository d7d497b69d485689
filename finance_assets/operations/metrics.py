"""The ledger's health, for Prometheus. A scrape makes index lookups only, so its cost does not follow the payments."""

import logging
from collections.abc import Iterator, Sequence
from decimal import Decimal

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge

from finance_assets.close.steps import CONTROLS
from finance_assets.core.books import Books, open_books
from finance_assets.core.tables import Record
from finance_assets.operations.slots import all_slots
from finance_assets.proof.progress import microseconds
from finance_assets.settings import Settings
from finance_assets.stores.outages import explain

# By the column that gives each.
OF_A_SLOT = {
    "active": "1 while a reader is connected to the replication slot.",
    "lost": "1 once Postgres has invalidated the slot.",
    "lag_bytes": "Log that the slot's reader has not confirmed.",
    "retained_bytes": "Log that Postgres keeps for the slot.",
    "headroom_bytes": "Log that can still be written before the slot is invalidated.",
}
OF_AN_ENTITY = {
    "waiting_vouchers": "Vouchers that wait for an approver.",
    "oldest_waiting_voucher_age_seconds": "How long the oldest of them has waited.",
    "last_seal_age_seconds": "Time since the entity's latest seal or revision.",
    "unsealed_past_cutoff_seconds": "Time since the cut-off of the first month that has no seal.",
}
OF_A_CHECK = {"failed": "1 for each check outside the close whose latest result is a failure."}
PROBE_AGES_S = [0, 15, 60, 120, 300, 600, 1800, 3600, 6 * 3600, 24 * 3600]

log = logging.getLogger("metrics")


class Scrape:
    """What could be read before a store failed is still published."""

    def __init__(self, settings: Settings) -> None:
        self.gauges: list[Gauge] = []
        self.is_complete = False
        try:
            with open_books(settings) as books:
                for gauge in _gauges(books):
                    self.gauges.append(gauge)
            self.is_complete = True
        except Exception as error:
            if not (cause := explain(error)):
                raise
            log.warning("%s", cause)

    def collect(self) -> list[Gauge]:
        about = "0 if Postgres or ClickHouse could not be read."
        return [*self.gauges, Gauge("finance_scrape_complete", about, self.is_complete)]

    def text(self) -> bytes:
        return generate_latest(self)


def _gauges(books: Books) -> Iterator[Gauge]:
    yield from _by_column("finance_slot_", OF_A_SLOT, "slot", all_slots(books.pg))
    yield from _by_column("finance_", OF_AN_ENTITY, "entity", books.pg.rows("operations/metrics/entities"))
    yield _failed_controls(books)
    yield from _by_column(
        "finance_check_", OF_A_CHECK, "name", books.pg.rows("operations/metrics/failing_checks")
    )
    # Last, because it alone needs ClickHouse.
    yield Gauge(
        "finance_cdc_delay_seconds",
        "Age of the oldest sampled payment that ClickHouse lacks.",
        _delay_s(books),
    )


def _by_column(
    prefix: str, columns: dict[str, str], label: str, records: Sequence[Record]
) -> Iterator[Gauge]:
    """A gauge for each column, with a sample for each record that has a figure there."""
    rows = [record._asdict() for record in records]
    for column, about in columns.items():
        gauge = Gauge(prefix + column, about, labels=[label])
        for row in rows:
            if isinstance(value := row[column], int | float | Decimal):
                gauge.add_metric([str(row[label])], float(value))
        yield gauge


def _failed_controls(books: Books) -> Gauge:
    gauge = Gauge(
        "finance_control_failed",
        "1 for each control whose latest result is a failure, in a month that is not signed off.",
        labels=["entity", "period", "control", "blocks"],
    )
    for row in books.pg.rows("operations/metrics/failed_controls", controls=list(CONTROLS)):
        gauge.add_metric([*row, str(CONTROLS[row.control].blocks).lower()], 1)
    return gauge


def _delay_s(books: Books) -> float:
    """Looks for the rows themselves: PeerDB confirms a change before it is in the table, so the slot cannot tell."""
    probes = books.pg.rows("operations/metrics/probes", ages_s=PROBE_AGES_S)
    ids, periods = list({str(row.tx_id) for row in probes}), list({row.period for row in probes})
    arrived = dict(books.clickhouse.rows("operations/metrics/arrived", ids=ids, periods=periods))
    late = [row.age_s for row in probes if arrived.get(row.tx_id, 0) < microseconds(row.recorded_at)]
    return float(max(late, default=0))
