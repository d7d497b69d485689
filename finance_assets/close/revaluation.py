"""The FX voucher: each monetary position stands at its foreign balance times the closing rate."""

from typing import Any

from finance_assets.close.fx_doubts import fx_doubts
from finance_assets.close.generated import Target, VoucherKind
from finance_assets.close.snapshot import Snapshot
from finance_assets.core import periods, rates
from finance_assets.core.controls import MONETARY_DECLARED, RATES_PRESENT, REVALUED, require
from finance_assets.core.tables import Table


def rates_used(snapshot: Snapshot) -> Table:
    day, quote = periods.last_day(snapshot.month.period), snapshot.month.entity.currency
    return [
        {
            "currency": currency,
            "quote": quote,
            "rate": rates.shown(rate),
            "valid on": day,
            "quoted on": snapshot.basis["quotes"][currency]["quoted_on"],
        }
        for currency, rate in sorted(snapshot.rates.items())
    ]


def _positions(snapshot: Snapshot, leave_out: list[str]) -> dict[str, Any]:
    by_currency = {currency: snapshot.minor_rate(currency, rate) for currency, rate in snapshot.rates.items()}
    chart = snapshot.chart
    return {
        **snapshot.month.params,
        "accounts": [code for code in chart.of_type("asset", "liability") if chart.accounts[code].monetary],
        "currencies": list(by_currency),
        "numerators": [rate.numerator for rate in by_currency.values()],
        "denominators": [rate.denominator for rate in by_currency.values()],
        "leave_out": leave_out,
    }


def _has_work(snapshot: Snapshot) -> bool:
    return bool(
        snapshot.holdings or snapshot.states[snapshot.month.generated_section("FX")].summary.line_count
    )


def _target(snapshot: Snapshot) -> Target | None:
    books, month, chart = snapshot.books, snapshot.month, snapshot.chart
    state = snapshot.lines_through("FX")
    undeclared = [
        {"account": row.account, "name": chart.accounts[row.account].name, "currency": row.currency}
        for row in snapshot.holdings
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
        for currency, quoted in snapshot.basis["quotes"].items()
        if not quoted["reaches"]
    ]
    require(books, month, RATES_PRESENT, state, missing)
    if not _has_work(snapshot):
        return None
    # Until an account has the role, its name stands in, to learn whether the voucher needs it.
    holders = {side: chart.roles.get(f"fx_{side}", f"\tfx_{side}") for side in ("gain", "loss")}
    target = Target("close/revaluation/fx_target", {**_positions(snapshot, ["FX", "CLOSING"]), **holders})
    if not {"fx_gain", "fx_loss"} <= chart.roles.keys():
        for row in books.clickhouse.rows(
            "close/revaluation/target_accounts", {"target": "${close/revaluation/fx_target}"}, **target.params
        ):
            if row.account not in chart.accounts:
                chart.holder(row.account.strip())
    return target


def _prove(snapshot: Snapshot) -> None:
    clickhouse, roles = snapshot.books.clickhouse, snapshot.chart.roles

    def off_rate() -> list[Any]:
        found = clickhouse.rows("close/revaluation/fx_positions_at_rate", **_positions(snapshot, ["CLOSING"]))
        gain, loss = roles.get("fx_gain", ""), roles.get("fx_loss", "")
        if gain != loss:
            found += clickhouse.rows(
                "close/revaluation/fx_sides", **snapshot.month.params, gain=gain, loss=loss
            )
        return found

    offenders = snapshot.once(REVALUED.name, "FX", off_rate) if _has_work(snapshot) else []
    require(snapshot.books, snapshot.month, REVALUED, snapshot.lines_through("FX"), offenders)


FX = VoucherKind(
    name="FX",
    title="FX voucher",
    applies=lambda books, month: month.is_revalued,
    target=_target,
    prove=_prove,
    notes=lambda snapshot: {"rates": rates_used(snapshot)},
    doubts=fx_doubts,
)
