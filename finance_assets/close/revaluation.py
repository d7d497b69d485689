"""The FX voucher: each monetary position stands at its foreign balance times the closing rate."""

from typing import Any

from finance_assets.close.fx_doubts import fx_doubts
from finance_assets.close.generated import Kind, Target
from finance_assets.close.standing import Standing
from finance_assets.core import periods, rates
from finance_assets.core.controls import MONETARY_DECLARED, RATES_PRESENT, REVALUED, require
from finance_assets.core.records import Table


def rates_used(standing: Standing) -> Table:
    day, quote = periods.last_day(standing.month.period), standing.month.entity.currency
    return [
        {
            "currency": currency,
            "quote": quote,
            "rate": rates.shown(rate),
            "valid on": day,
            "quoted on": standing.basis["quotes"][currency]["quoted_on"],
        }
        for currency, rate in sorted(standing.rates.items())
    ]


def _positions(standing: Standing, leave_out: list[str]) -> dict[str, Any]:
    by_currency = {currency: standing.minor_rate(currency, rate) for currency, rate in standing.rates.items()}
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
        {
            "currency": currency,
            "quote": month.entity.currency,
            "needed for": periods.last_day(month.period),
            "rates end on": quoted["quoted_on"],
        }
        for currency, quoted in standing.basis["quotes"].items()
        if not quoted["reaches"]
    ]
    require(books, month, RATES_PRESENT, state, missing)
    if not _has_work(standing):
        return None
    # Until an account has the role, its name stands in, to learn whether the voucher needs it.
    holders = {side: chart.roles.get(f"fx_{side}", f"\tfx_{side}") for side in ("gain", "loss")}
    target = Target("close/revaluation/fx_target", {**_positions(standing, ["FX", "CLOSING"]), **holders})
    if not {"fx_gain", "fx_loss"} <= chart.roles.keys():
        for row in books.clickhouse.rows(
            "close/revaluation/target_accounts", {"target": "${close/revaluation/fx_target}"}, **target.params
        ):
            if row.account not in chart.accounts:
                chart.holder(row.account.strip())
    return target


def _prove(standing: Standing) -> None:
    clickhouse, roles = standing.books.clickhouse, standing.chart.roles

    def off_rate() -> list[Any]:
        found = clickhouse.rows("close/revaluation/fx_positions_at_rate", **_positions(standing, ["CLOSING"]))
        gain, loss = roles.get("fx_gain", ""), roles.get("fx_loss", "")
        if gain != loss:
            found += clickhouse.rows(
                "close/revaluation/fx_sides", **standing.month.params, gain=gain, loss=loss
            )
        return found

    offenders = standing.once(REVALUED.name, "FX", off_rate) if _has_work(standing) else []
    require(standing.books, standing.month, REVALUED, standing.lines_through("FX"), offenders)


FX = Kind(
    name="FX",
    title="FX voucher",
    applies=lambda books, month: month.is_revalued,
    target=_target,
    prove=_prove,
    notes=lambda standing: {"rates": rates_used(standing)},
    doubts=fx_doubts,
)
