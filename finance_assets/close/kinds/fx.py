"""The FX voucher: each monetary position stands at its foreign balance times the closing rate."""

from typing import NamedTuple

from finance_assets.close.complement import Target
from finance_assets.close.fx_doubts import fx_doubts
from finance_assets.close.generated import VoucherKind
from finance_assets.close.snapshot import Snapshot
from finance_assets.core import periods, rates
from finance_assets.core.checks import Control
from finance_assets.core.controls import REBUILD, require
from finance_assets.core.money import Amount, FunctionalAmount
from finance_assets.core.sources import FX
from finance_assets.core.tables import Table
from finance_assets.messages import Message, Remedy
from finance_assets.vouchers.notes import RateUsed

MONETARY_DECLARED = Control(
    "monetary_accounts_declared",
    "For each asset or liability with a foreign balance, the chart says whether it is monetary.",
    Remedy(
        "Set `monetary` to yes or no for each account, and import the chart again.",
        desk="In the chart's column “monetary”, put yes or no for each account, and upload it again.",
    ),
)
RATES_PRESENT = Control(
    "rates_present",
    "Each currency to revalue has an official rate that is valid on the month's last day.",
    Remedy(
        "Load the rates through that day with `finance import rates FILE`, then close again. If the last one held "
        "until then, as over a holiday, give it a valid_to.",
        desk="Upload the rates through that day. If the last one held until then, as over a holiday, "
        "give it a valid_to.",
        dagster="Upload the rates through that day on the desk, or with `finance import rates FILE`. If the last one "
        "held until then, as over a holiday, give it a valid_to. The close then goes on by itself.",
    ),
)
REVALUED = Control(
    "local_equals_foreign_at_rate",
    "Each monetary position stands at its foreign balance times the closing rate, and gains and losses are "
    "each in their own account.",
    REBUILD,
)


class OffRate(NamedTuple):
    account: str
    cost_center: str
    currency: str
    party: int
    balance_minor: Amount
    booked_lcy_minor: FunctionalAmount


class WrongSide(NamedTuple):
    account: str
    revalued_lcy_minor: FunctionalAmount


class Used(NamedTuple):
    account: str


def rates_used(snapshot: Snapshot) -> list[RateUsed]:
    day, quote = periods.last_day(snapshot.month.period), snapshot.month.entity.currency
    return [
        RateUsed(currency, quote, rates.shown(rate), day, snapshot.basis["quotes"][currency]["quoted_on"])
        for currency, rate in sorted(snapshot.rates.items())
    ]


def _monetary_positions(snapshot: Snapshot) -> dict[str, object]:
    by_currency = {currency: snapshot.minor_rate(currency, rate) for currency, rate in snapshot.rates.items()}
    chart = snapshot.chart
    return {
        "accounts": [code for code in chart.of_type("asset", "liability") if chart.accounts[code].monetary],
        "currencies": list(by_currency),
        "numerators": [rate.numerator for rate in by_currency.values()],
        "denominators": [rate.denominator for rate in by_currency.values()],
    }


def _has_work(snapshot: Snapshot) -> bool:
    posted = snapshot.states[snapshot.month.generated_section(FX)]
    return bool(snapshot.foreign_holdings() or posted.summary.line_count)


def _require_inputs(snapshot: Snapshot) -> None:
    books, month, chart = snapshot.books, snapshot.month, snapshot.chart
    state = snapshot.through(FX).fingerprint
    undeclared: Table = [
        {"account": row.account, "name": chart.accounts[row.account].name, "currency": row.currency}
        for row in snapshot.foreign_holdings()
        if chart.accounts[row.account].monetary is None
    ]
    require(books, month, MONETARY_DECLARED, state, undeclared)
    missing: Table = [
        {
            "currency": currency,
            "quote": month.entity.currency,
            "needed for": periods.last_day(month.period),
            "rates end on": quoted["quoted_on"] or Message("there are none"),
        }
        for currency, quoted in snapshot.basis["quotes"].items()
        if not quoted["reaches"]
    ]
    require(books, month, RATES_PRESENT, state, missing)


def _target(snapshot: Snapshot) -> Target | None:
    _require_inputs(snapshot)
    if not _has_work(snapshot):
        return None
    chart = snapshot.chart
    # Until an account has the role, a name that no account can have stands in, to learn whether the voucher needs it.
    stand_ins = {role: f"\t{role}" for role in ("fx_gain", "fx_loss") if role not in chart.roles}
    holders = chart.roles | stand_ins
    params = {**_monetary_positions(snapshot), "gain": holders["fx_gain"], "loss": holders["fx_loss"]}
    if stand_ins:
        used = snapshot.before(FX).records(Used, "close/kinds/fx/target_accounts", **params)
        for role, stand_in in stand_ins.items():
            if Used(stand_in) in used:
                chart.holder(role)  # refuses, and names the role
    return Target("close/kinds/fx/fx_target", params)


def _prove(snapshot: Snapshot) -> None:
    lines, roles = snapshot.through(FX), snapshot.chart.roles
    offenders: list[OffRate | WrongSide] = []
    if _has_work(snapshot):
        offenders += lines.records(
            OffRate, "close/kinds/fx/fx_positions_at_rate", **_monetary_positions(snapshot)
        )
        gain, loss = roles.get("fx_gain", ""), roles.get("fx_loss", "")
        if gain != loss:
            offenders += lines.records(WrongSide, "close/kinds/fx/fx_sides", gain=gain, loss=loss)
    require(snapshot.books, snapshot.month, REVALUED, lines.fingerprint, offenders)


KIND = VoucherKind(
    source=FX,
    asset="fx_adjustment_voucher",
    description="Restates cash, receivables and payables in foreign currency at the official rate of the month's "
    "last day, against exchange gain or loss.",
    inputs=("daily_balances", "fx_rates"),
    controls=(MONETARY_DECLARED, RATES_PRESENT, REVALUED),
    applies=lambda books, month: month.is_revalued,
    target=_target,
    prove=_prove,
    notes=lambda snapshot: {"rates": rates_used(snapshot)},
    doubts=fx_doubts,
)
