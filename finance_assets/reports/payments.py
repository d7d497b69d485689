"""Reports on the payments themselves: indicators, amounts against rates, and anomalies."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta
from fractions import Fraction
from typing import NamedTuple

from finance_assets.core import money, periods, rates
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.entities import Entity, Month
from finance_assets.core.tables import Row
from finance_assets.proof.progress import microseconds
from finance_assets.proof.sections import horizons
from finance_assets.reports.report import Report, Request
from finance_assets.reports.scope import scope_of
from finance_assets.stores.clickhouse import EVERY

TICKETS = ("ticket_p50", "ticket_p95", "ticket_p99")
HISTORY = timedelta(days=90)
THRESHOLDS = {"least_history": 10, "deviations": 5, "within_s": 300}
ANOMALY = ["kind", "date", "instant", "id", "party", "account", "amount", "compared_with", "same_as"]


class Days(NamedTuple):
    first: date
    last: date


def kpis(books: Books, request: Request) -> Report:
    scope = scope_of(books, request)
    scope.require_lines()

    def rows() -> Iterator[Row]:
        for period in scope.months:
            found = books.clickhouse.rows("reports/payments/kpis", **scope.params | {"period": period})[0]
            tickets = [scope.major(minor) if found.payments else None for minor in found.tickets]
            yield {
                "period": periods.label(period),
                "payments": found.payments,
                "volume": scope.major(found.volume_minor),
                "customers": found.customers,
                **dict(zip(TICKETS, tickets, strict=True)),
            }

    return scope.report("Indicators", ["period", "payments", "volume", "customers", *TICKETS], rows)


def fx_audit(books: Books, request: Request) -> Report:
    """The foreign payments whose functional amount is not that at the rate of their instant."""
    scope, functional = scope_of(books, request), request.entity.currency
    scope.require_lines()

    def rows() -> Iterator[Row]:
        for period in scope.months:
            params = {**scope.params, "period": period, "timezone": request.entity.timezone}
            if not (days := books.clickhouse.rows("reports/payments/foreign_instants", **params)):
                continue
            wanted = {"currency": [row.currency for row in days], "day": [row.day for row in days]}
            timeline = books.pg.rows("reports/payments/rate_timeline", **params, **wanted)
            quoted = [rates.as_fraction(row.rate) if row.rate else Fraction(0) for row in timeline]
            units = books.minor_units
            steps = [
                (
                    row.currency,
                    microseconds(row.since),
                    *money.minor_rate(rate, units[row.currency], units[functional]).as_integer_ratio(),
                    number,
                )
                for number, (row, rate) in enumerate(zip(timeline, quoted, strict=True))
            ]
            for found in books.clickhouse.stream("reports/payments/fx_audit", **params, timeline=steps):
                rate = quoted[found.step]
                yield {
                    "date": found.day,
                    "id": found.id,
                    "currency": found.currency,
                    "foreign_amount": books.major(found.own_minor, found.currency),
                    "rate": rates.shown(rate) if rate else None,
                    "rate_source": timeline[found.step].source if rate else "no rate",
                    "recorded": scope.major(found.recorded_minor),
                    "expected": scope.major(found.expected_minor) if rate else None,
                    "difference": scope.major(found.recorded_minor - found.expected_minor) if rate else None,
                }

    columns = [
        "date",
        "id",
        "currency",
        "foreign_amount",
        "rate",
        "rate_source",
        "recorded",
        "expected",
        "difference",
    ]
    covers = scope.in_own_currency("recorded", "expected", "difference")
    return scope.report("Amounts against desk rates", columns, rows, covers=covers)


def anomalies(books: Books, request: Request) -> Report:
    first = request.first or Month(request.entity, request.last).year_start
    scope = scope_of(books, request, since=periods.of(periods.first_day(first) - HISTORY))
    scope.require_lines()

    def rows() -> Iterator[Row]:
        for period in scope.months:
            days = Days(periods.first_day(period), periods.last_day(period))
            yield from _anomalies(books, request.entity, days, {**scope.params, "from_us": 0, "to_us": EVERY})

    return scope.report("Anomalies", ANOMALY, rows)


def recent_anomalies(books: Books, entity: Entity, since: datetime, until: datetime) -> Iterator[Row]:
    """Among the payments recorded between two instants, as CDC has delivered them. They are not proved yet."""
    if days := days_recorded(books, entity, since, until):
        params = {"entity": entity.entity_id, "from_us": microseconds(since), "to_us": microseconds(until)}
        yield from _anomalies(books, entity, days, {**params, **horizons([]), "limit": 500})


def days_recorded(books: Books, entity: Entity, since: datetime, until: datetime) -> Days | None:
    """The first and last accounting date of what was recorded between two instants, if anything was."""
    days = books.pg.row("reports/payments/days_recorded", entity=entity.entity_id, since=since, until=until)
    return Days(days.first_day, days.last_day) if days.first_day else None


def _anomalies(books: Books, entity: Entity, days: Days, params: Mapping[str, object]) -> Iterator[Row]:
    chart = load_chart(books, entity.chart)
    wallets = sorted(chart.by_party.intersection(chart.of_type("liability")))
    dates = {"history_from": days.first - HISTORY, "first_day": days.first, "last_day": days.last}
    for row in books.clickhouse.stream(
        "reports/payments/anomalies", **params, **THRESHOLDS, **dates, wallets=wallets
    ):
        yield {
            "kind": row.kind,
            "date": row.day,
            "instant": row.instant,
            "id": row.id,
            "party": row.party or None,
            "account": row.account,
            "amount": books.major(row.amount_minor, entity.currency),
            "compared_with": books.major(row.usual_minor, entity.currency),
            "same_as": row.same_as or None,
        }
