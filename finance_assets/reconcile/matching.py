"""Runs the rules over one month of one account, and keeps the items that they had to look at."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import NamedTuple
from uuid import UUID

from finance_assets.core.books import Books
from finance_assets.proof.cutoff import new_salt
from finance_assets.reconcile import accounts
from finance_assets.reconcile.accounts import RecordedDay
from finance_assets.reconcile.bank_month import FEE_LINE, BankMonth
from finance_assets.reconcile.decided import Decision
from finance_assets.reconcile.fees import OpenFees
from finance_assets.stores.clickhouse import ClickHouse


class FeeBasis(NamedTuple):
    """It only chooses what the fingerprints expect. A reference that was booked the other way is read in detail."""

    has_fees: bool
    # Most fees are in the ledger under their lines' references.
    is_net: bool


def fee_basis(clickhouse: ClickHouse, pieces: dict[str, str], month: BankMonth) -> FeeBasis:
    busiest = clickhouse.rows("reconcile/matching/fee_days", **month.params)
    if not busiest:
        return FeeBasis(has_fees=False, is_net=False)
    (sample,) = clickhouse.rows(
        "reconcile/matching/fee_basis", pieces, **month.params, is_net=False, sampled_day=busiest[0].day
    )
    return FeeBasis(has_fees=True, is_net=bool(sample.is_net))


def match_month(
    books: Books, month: BankMonth, pieces: dict[str, str], days: list[RecordedDay], decisions: list[Decision]
) -> None:
    """Each step reads the items that the one before left in a scratch table. The last is swapped in."""
    clickhouse, bank = books.clickhouse, month.bank
    basis = fee_basis(clickhouse, pieces, month)
    params = {
        **month.params,
        "is_net": basis.is_net,
        "decided": _decided_lines(month.decided),
        "salt": new_salt(),
    }
    differing = [row.day for row in clickhouse.rows("reconcile/matching/differing_days", pieces, **params)]
    owner, partition = accounts.lock_name(bank.entity, bank.account), bank.partition(month.period)
    clickhouse.drop_abandoned(owner)
    if not (differing or basis.has_fees or month.decided or month.fee_vouchers):
        clickhouse.replace("bank_items", partition, None)
        return
    with ExitStack() as scratch_tables:

        def filled(name: str, sources: dict[str, str], **values: object) -> str:
            table = scratch_tables.enter_context(clickhouse.scratch("bank_items", owner))
            clickhouse.run(name, {**sources, "into": table}, **params, **values)
            return table

        items = filled("reconcile/matching/set_aside", pieces, days=differing)
        if basis.has_fees:
            clickhouse.run("reconcile/matching/add_fees", {"into": items}, **params)
        items = filled("reconcile/matching/match", {"items": items})
        if clickhouse.rows("reconcile/matching/may_be_net", {"items": items}, **params)[0].may_be:
            items = filled("reconcile/matching/match_net", {"items": items})
        fees = OpenFees(clickhouse, items, month, days, decisions).clear()
        if fees.cleared_fees or fees.cleared_lines:
            items = filled(
                "reconcile/matching/clear_fees",
                {"items": items},
                fee_groups=fees.cleared_fees,
                cleared=fees.cleared_lines,
            )
        accounts.swap_in(books, "bank_items", partition, items)


def _decided_lines(items: Iterable[str]) -> list[tuple[UUID, int]]:
    """With a single fee goes the line that it was taken from."""
    lines = []
    for item in items:
        source, number = item.split(":")
        lines.append((UUID(source), int(number)))
        if FEE_LINE <= int(number) < 2 * FEE_LINE:
            lines.append((UUID(source), int(number) - FEE_LINE))
    return lines
