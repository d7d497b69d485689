"""The closing voucher, which empties income and expenses into the year's result."""

from collections import Counter
from typing import NamedTuple

from finance_assets.close import year_end
from finance_assets.close.complement import Target
from finance_assets.close.generated import VoucherKind
from finance_assets.close.snapshot import Snapshot
from finance_assets.core.checks import Control
from finance_assets.core.controls import REBUILD, require
from finance_assets.core.money import Amount, FunctionalAmount
from finance_assets.core.records import RESULT_TYPES
from finance_assets.core.sources import CLOSING
from finance_assets.messages import Remedy
from finance_assets.proof.lines import ProvedLines

CLEARING_ZERO = Control(
    "clearing_accounts_zero",
    "Nothing is left in a clearing account at the end of the year.",
    Remedy(
        "Move each balance to its final account with `finance import journal`, then close again.",
        desk="Upload a journal that moves each balance to its final account.",
    ),
)
RESULTS_CLOSED = Control(
    "control_5_results_closed",
    "Income and expenses are zero in every position, and the result account holds this year's result alone.",
    REBUILD,
)


class Position(NamedTuple):
    account: str
    cost_center: str
    currency: str
    party: int
    balance_minor: Amount
    balance_lcy_minor: FunctionalAmount


class Balance(NamedTuple):
    account: str
    balance_lcy_minor: int


class WrongResult(NamedTuple):
    account: str
    balance_lcy_minor: FunctionalAmount
    result_lcy_minor: FunctionalAmount


def _transfers(snapshot: Snapshot) -> Counter[str]:
    chart = snapshot.chart
    (results,) = snapshot.before(CLOSING).records(
        year_end.Results, year_end.RESULTS, **year_end.results_params(chart)
    )
    return results.transfers(chart.holder)


def _not_zero(lines: ProvedLines, accounts: list[str]) -> list[Position]:
    return (
        lines.records(Position, "close/kinds/closing/positions_not_zero", accounts=accounts)
        if accounts
        else []
    )


def _target(snapshot: Snapshot) -> Target:
    lines, chart = snapshot.before(CLOSING), snapshot.chart
    require(
        snapshot.books,
        snapshot.month,
        CLEARING_ZERO,
        lines.fingerprint,
        _not_zero(lines, chart.of_type("clearing")),
    )
    params = {"emptied": year_end.emptied_accounts(chart), "transfers": list(_transfers(snapshot).items())}
    return Target("close/kinds/closing/closing_target", params)


def _prove(snapshot: Snapshot) -> None:
    lines, chart = snapshot.through(CLOSING), snapshot.chart
    accounts = sorted(year_end.result_accounts(chart))
    held = dict(lines.records(Balance, "close/kinds/closing/5_result_accounts", accounts=accounts))
    expected = _transfers(snapshot)
    offenders: list[Position | WrongResult] = [*_not_zero(lines, chart.of_type(*RESULT_TYPES))]
    offenders += [
        WrongResult(account, held.get(account, 0), expected[account])
        for account in accounts
        if held.get(account, 0) != expected[account]
    ]
    require(snapshot.books, snapshot.month, RESULTS_CLOSED, lines.fingerprint, offenders)


KIND = VoucherKind(
    source=CLOSING,
    asset="closing_voucher",
    description="In the fiscal year's last month, closes income and expenses into the year's profit or loss, and "
    "moves earlier years' results to retained earnings.",
    controls=(CLEARING_ZERO, RESULTS_CLOSED),
    applies=lambda books, month: month.is_year_end,
    target=_target,
    prove=_prove,
)
