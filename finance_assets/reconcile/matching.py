"""Runs the rules over one month of one account, and keeps the items that they had to look at."""

import uuid
from contextlib import ExitStack
from typing import Any

from finance_assets.core.books import Books
from finance_assets.proof.cutoff import new_salt
from finance_assets.reconcile import accounts
from finance_assets.reconcile.accounts import BankAccount
from finance_assets.reconcile.fees import FEE_LINE, OpenFees
from finance_assets.stores.clickhouse import ClickHouse


def fee_basis(clickhouse: ClickHouse, pieces: dict[str, str], params: dict[str, Any]) -> dict[str, bool]:
    """Whether the month's lines have fees, and whether most of them are in the ledger under the same references.

    That only chooses what the fingerprints expect. A reference that was booked the other way is read in detail.
    """
    if not (busiest := clickhouse.rows("reconcile/matching/fee_days", **params)):
        return {"has_fees": False, "is_net": False}
    (sample,) = clickhouse.rows(
        "reconcile/matching/fee_basis", pieces, **params, is_net=False, sampled_day=busiest[0].day
    )
    return {"has_fees": True, "is_net": bool(sample.is_net)}


def match_month(
    books: Books,
    bank: BankAccount,
    pieces: dict[str, str],
    params: dict[str, Any],
    days: list[Any],
    decisions: list[Any],
) -> None:
    clickhouse, owner = books.clickhouse, accounts.lock_name(bank.entity, bank.account)
    params = params | fee_basis(clickhouse, pieces, params)
    params |= {"decided": _decided_lines(params["items"]), "salt": new_salt()}
    params["days"] = [
        row.day for row in clickhouse.rows("reconcile/matching/differing_days", pieces, **params)
    ]
    clickhouse.drop_abandoned(owner)
    with ExitStack() as scratch_tables:

        def filled(name: str, more: dict[str, str], **values: Any) -> str:
            table = scratch_tables.enter_context(clickhouse.scratch("bank_items", owner))
            clickhouse.run(name, {**pieces, **more, "into": table}, **params, **values)
            return table

        unsettled = "${reconcile/matching/unsettled}"
        if params["has_fees"]:
            table = filled("reconcile/matching/set_aside", {})
            clickhouse.run("reconcile/matching/add_fees", {"into": table}, **params)
            unsettled = f"SELECT side, ${{reconcile/matching/item_columns}} FROM {table}"
        elif not (params["days"] or params["decided"] or params["fee_vouchers"]):
            return clickhouse.replace("bank_items", bank.partition(params["period"]), None)
        items = filled("reconcile/matching/match", {"unsettled": unsettled})
        if clickhouse.rows("reconcile/matching/may_be_net", {"items": items}, **params)[0].may_be:
            items = filled(
                "reconcile/matching/match_net",
                {"items": items, "unsettled": "${reconcile/matching/netted_items}"},
            )
        if cleared := OpenFees(clickhouse, items, params, days, decisions).clear():
            parts, lines = (
                [term.name for term in cleared if bool(term.days) == kind] for kind in (True, False)
            )
            items = filled("reconcile/matching/clear_fees", {"items": items}, parts=parts, cleared=lines)
        accounts.swap_in(books, "bank_items", bank.partition(params["period"]), items)


def _decided_lines(items: list[str]) -> list[tuple[uuid.UUID, int]]:
    """With a single fee goes the line that it was taken from."""
    lines = [(uuid.UUID(id), int(line)) for id, line in (item.split(":") for item in items)]
    return lines + [(id, line - FEE_LINE) for id, line in lines if line // FEE_LINE == 1]
