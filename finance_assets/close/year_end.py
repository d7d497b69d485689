"""The closing voucher, which empties income and expenses, and the opening voucher of the next year."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from finance_assets.close.generated import Target, VoucherKind, complement
from finance_assets.close.snapshot import Snapshot
from finance_assets.core.books import Books
from finance_assets.core.chart import Chart
from finance_assets.core.controls import CLEARING_ZERO, OPENING_EQUALS_CLOSING, RESULTS_CLOSED, require
from finance_assets.core.entities import Month
from finance_assets.core.records import RESULT_TYPES
from finance_assets.proof.cutoff import new_salt

CARRIED_TYPES = ("asset", "liability", "equity", "memo")
POSITIONS_PER_PART = 3_000_000


def result_accounts(chart: Chart) -> set[str]:
    """Those that hold one year's result alone. One that is also retained earnings holds all years'."""
    holders = {chart.roles[role] for role in ("profit", "loss") if role in chart.roles}
    return holders - {chart.roles.get("retained_earnings")}


def emptied_accounts(chart: Chart) -> list[str]:
    return [*chart.of_type(*RESULT_TYPES), *sorted(result_accounts(chart))]


def transfers(
    books: Books, chart: Chart, year_end: Month, base: int, holder: Callable[[str], str]
) -> Counter[str]:
    """Where the emptied accounts' balances go, had every year from `base` to this one been closed."""
    result, earlier = books.clickhouse.rows(
        "close/year_end/results",
        **year_end.params,
        base=base,
        income_and_expense=chart.of_type(*RESULT_TYPES),
        emptied=emptied_accounts(chart),
    )[0]
    amounts: Counter[str] = Counter()
    for role, amount_minor in (("loss" if result > 0 else "profit", result), ("retained_earnings", earlier)):
        if amount_minor:
            amounts[holder(role)] += amount_minor
    return amounts


def _transfers(snapshot: Snapshot) -> Counter[str]:
    books, chart, month = snapshot.books, snapshot.chart, snapshot.month
    return snapshot.once(
        "transfers", "TAX", lambda: transfers(books, chart, month, month.year_start, chart.holder)
    )


def _not_zero(snapshot: Snapshot, through: str, *types: str) -> list[Any]:
    clickhouse, accounts = snapshot.books.clickhouse, snapshot.chart.of_type(*types)

    def positions() -> list[Any]:
        return clickhouse.rows(
            "close/year_end/positions_not_zero", **snapshot.month.params, accounts=accounts, through=through
        )

    return snapshot.once(f"{types} not zero", through, positions) if accounts else []


def _closing_target(snapshot: Snapshot) -> Target:
    left_over = _not_zero(snapshot, "TAX", "clearing")
    require(snapshot.books, snapshot.month, CLEARING_ZERO, snapshot.lines_through("TAX"), left_over)
    params = {"emptied": emptied_accounts(snapshot.chart), "transfers": list(_transfers(snapshot).items())}
    return Target("close/year_end/closing_target", params)


def _prove_closed(snapshot: Snapshot) -> None:
    books, month, accounts = snapshot.books, snapshot.month, sorted(result_accounts(snapshot.chart))
    held = snapshot.once(
        "result accounts",
        "CLOSING",
        lambda: dict(
            books.clickhouse.rows("close/year_end/5_result_accounts", **month.params, accounts=accounts)
        ),
    )
    expected = _transfers(snapshot)
    wrong_results = [
        {"account": account, "balance_lcy_minor": held.get(account, 0), "result_lcy_minor": expected[account]}
        for account in accounts
        if held.get(account, 0) != expected[account]
    ]
    offenders = [*_not_zero(snapshot, "CLOSING", *RESULT_TYPES), *wrong_results]
    require(books, month, RESULTS_CLOSED, snapshot.lines_through("CLOSING"), offenders)


def _unequal_accounts(snapshot: Snapshot) -> dict[str, int]:
    """The accounts whose opening is not their closing, each with its number of monthly positions."""
    month, clickhouse = snapshot.month, snapshot.books.clickhouse
    params = {**month.params, "booked_period": month.generated_section("OPENING").period, "salt": new_salt()}
    return snapshot.once(
        "opening gap", "OPENING", lambda: dict(clickhouse.rows("close/year_end/opening_gap", **params))
    )


def _opening_target(snapshot: Snapshot) -> Target:
    unequal = _unequal_accounts(snapshot)
    carried = set(snapshot.chart.of_type(*CARRIED_TYPES))
    large = {account: count for account, count in unequal.items() if count > POSITIONS_PER_PART // 10}
    groups = [([account], 1 + count // POSITIONS_PER_PART) for account, count in large.items()]
    if small := [account for account in unequal if account not in large]:
        groups.append((small, 1 + sum(unequal[account] for account in small) // POSITIONS_PER_PART))
    parts = [
        {
            "only": accounts,
            "carried": sorted(carried.intersection(accounts)),
            "slices": slices,
            "slice": number,
        }
        for accounts, slices in groups
        for number in range(slices)
    ]
    return Target("close/year_end/opening_target", {}, parts)


def _prove_opened(snapshot: Snapshot) -> None:
    offenders = []
    if unequal := list(_unequal_accounts(snapshot)):
        closing = Target("close/year_end/opening_target", {"carried": unequal, "only": unequal})
        pieces, params = complement(snapshot, "OPENING", closing)
        offenders = snapshot.books.clickhouse.rows("close/generated/first_of_complement", pieces, **params)
    require(
        snapshot.books, snapshot.month, OPENING_EQUALS_CLOSING, snapshot.lines_through("OPENING"), offenders
    )


def _is_year_end(books: Books, month: Month) -> bool:
    return month.is_year_end


CLOSING = VoucherKind("CLOSING", "closing voucher", _is_year_end, _closing_target, _prove_closed)
OPENING = VoucherKind(
    "OPENING", "opening voucher", _is_year_end, _opening_target, _prove_opened, is_due=_unequal_accounts
)
