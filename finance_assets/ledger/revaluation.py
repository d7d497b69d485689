"""The FX voucher: each monetary position stands at its foreign balance times the closing rate."""

from fractions import Fraction
from typing import Any

from finance_assets.ledger import money, periods, rates
from finance_assets.ledger.books import Table
from finance_assets.ledger.controls import MONETARY_DECLARED, RATES_PRESENT, REVALUED, require
from finance_assets.ledger.generated import Kind, Target
from finance_assets.ledger.review import FAR_FROM_ITS_DAY, FAR_FROM_THE_RATE
from finance_assets.ledger.standing import Standing

# Where its own day has no rate, a booked amount is listed when it is this many times off the closing rate.
FAR_FROM_CLOSING = 2.0
SUSPECT_DAYS_READ = 20


def rates_used(standing: Standing) -> Table:
    day, quote = periods.last_day(standing.month.period), standing.month.entity.currency
    return [
        {"currency": currency, "quote": quote, "rate": rates.shown(rate), "valid on": day}
        for currency, rate in sorted(standing.rates.items())
    ]


def _minor_rate(standing: Standing, currency: str, rate: Fraction) -> Fraction:
    units = standing.books.minor_units
    return money.minor_rate(rate, units[currency], units[standing.month.entity.currency])


def _positions(standing: Standing, leave_out: list[str]) -> dict[str, Any]:
    by_currency = {
        currency: _minor_rate(standing, currency, rate) for currency, rate in standing.rates.items()
    }
    chart = standing.chart
    return {
        **standing.month.params,
        "accounts": [code for code in chart.of_type("asset", "liability") if chart.accounts[code].monetary],
        "currencies": list(by_currency),
        "numerators": [rate.numerator for rate in by_currency.values()],
        "denominators": [rate.denominator for rate in by_currency.values()],
        "leave_out": leave_out,
    }


def _has_work(standing: Standing) -> bool:
    return bool(
        standing.holdings or standing.states[standing.month.generated_section("FX")].summary.line_count
    )


def _target(standing: Standing) -> Target | None:
    books, month, chart = standing.books, standing.month, standing.chart
    state = standing.lines_through("FX")
    undeclared = [
        {"account": row.account, "name": chart.accounts[row.account].name, "currency": row.currency}
        for row in standing.holdings
        if chart.accounts[row.account].monetary is None
    ]
    require(books, month, MONETARY_DECLARED, state, undeclared)
    missing = [
        {"currency": currency, "quote": month.entity.currency, "needed for": periods.last_day(month.period)}
        for currency, rate in standing.basis["rates"].items()
        if not rate
    ]
    require(books, month, RATES_PRESENT, state, missing)
    if not _has_work(standing):
        return None
    # Until an account has the role, its name stands in, to learn whether the voucher needs it.
    holders = {side: chart.roles.get(f"fx_{side}", f"\tfx_{side}") for side in ("gain", "loss")}
    target = Target("vouchers/fx_target", {**_positions(standing, ["FX", "CLOSING"]), **holders})
    if not {"fx_gain", "fx_loss"} <= chart.roles.keys():
        for row in books.clickhouse.rows(
            "vouchers/target_accounts", {"target": "${vouchers/fx_target}"}, **target.params
        ):
            if row.account not in chart.accounts:
                chart.holder(row.account.strip())
    return target


def _prove(standing: Standing) -> None:
    clickhouse, roles = standing.books.clickhouse, standing.chart.roles

    def off_rate() -> list[Any]:
        found = clickhouse.rows("controls/fx_positions_at_rate", **_positions(standing, ["CLOSING"]))
        gain, loss = roles.get("fx_gain", ""), roles.get("fx_loss", "")
        if gain != loss:
            found += clickhouse.rows("controls/fx_sides", **standing.month.params, gain=gain, loss=loss)
        return found

    offenders = standing.once(REVALUED.name, "FX", off_rate) if _has_work(standing) else []
    require(standing.books, standing.month, REVALUED, standing.lines_through("FX"), offenders)


def _suspect_amounts(standing: Standing) -> Table:
    """A mistyped local amount would otherwise pass as an exchange difference."""
    books, month = standing.books, standing.month
    since = month.period if month.entity.revalue == "monthly" else month.year_start
    days = books.clickhouse.rows("vouchers/foreign_days", **month.params, since=since)
    of_the_day = rates.official_rates(books, month.entity.currency, [(row.currency, row.day) for row in days])
    listed: Table = []
    suspect_days = 0
    for row in days:
        own_rate = of_the_day.get((row.currency, row.day))
        if not (rate := own_rate or standing.rates.get(row.currency)):
            continue
        expected, far = (
            _minor_rate(standing, row.currency, rate),
            float(FAR_FROM_ITS_DAY) if own_rate else FAR_FROM_CLOSING,
        )
        bounds = {"lowest": float(expected) / far, "highest": float(expected) * far}
        if row.lowest >= bounds["lowest"] and row.highest <= bounds["highest"]:
            continue
        suspect_days += 1
        if suspect_days > SUSPECT_DAYS_READ:
            listed.append({"date": row.day, "currency": row.currency, "compared with": "more on this day"})
            continue
        lines = books.clickhouse.rows("vouchers/lines_off_rate", **month.params, **row._asdict() | bounds)
        compared = (
            f"{rates.shown(rate)}, the {'rate of its day' if own_rate else 'closing rate (its day has none)'}"
        )
        listed += [
            {
                **line._asdict(),
                "expected_lcy_minor": money.convert(line.amount_minor, expected),
                "compared with": compared,
            }
            for line in lines
        ]
    return listed


FX = Kind(
    name="FX",
    title="FX voucher",
    applies=lambda books, month: month.is_revalued,
    target=_target,
    prove=_prove,
    notes=lambda standing: {
        "rates": rates_used(standing),
        FAR_FROM_THE_RATE: _suspect_amounts(standing),
    },
)
