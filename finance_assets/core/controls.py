"""The accounting controls. Each returns the offending rows, and passes when there are none."""

from collections.abc import Iterable
from typing import Any

from finance_assets.core.books import Books
from finance_assets.core.checks import Check, Control, ControlFailed
from finance_assets.core.entities import Month

REBUILD = "Run `finance rebuild --from {period} --to {period}`, then close again."


NOTHING_PENDING = Control(
    "nothing_pending",
    "No payment of the month is still pending.",
    "Confirm or reject each, or move them all to the next month with "
    "`finance period carry {period} --entity {entity}`.",
)
REPLICA_COMPLETE = Control(
    "postgres_equals_clickhouse",
    "ClickHouse holds exactly the confirmed payments that Postgres holds, equal in every column.",
    f"Check that CDC is running with `finance status`. If it is, the replica is damaged. {REBUILD}",
)
COPIES_AGREE = Control(
    "control_1b_copies_agree", "Where replication delivered a line twice, the copies are the same.", REBUILD
)
LINES_MATCH = Control(
    "control_1c_lines_match_transactions",
    "The journal has the two lines of every confirmed payment, in every column, and no others.",
    REBUILD,
)
VOUCHERS_APPROVED = Control(
    "control_1d_vouchers_approved",
    "The journal has every posted voucher exactly as a second person approved it, and no other.",
    "The lines kept in Postgres or in the bucket are not those that were approved. Restore them from a backup.",
)
BALANCES_MATCH = Control(
    "control_0b_balances_match_lines",
    "The balances by day and the positions by party, each added up from the lines, agree.",
    REBUILD,
)
DOUBLE_ENTRY = Control(
    "control_1a_double_entry",
    "Debits equal credits on each day and in each voucher; payments also balance in their own currency.",
    REBUILD,
)
ACCOUNTS_IN_CHART = Control(
    "control_1e_accounts_in_chart",
    "Every line is on an account of the chart that takes postings, in a currency that it accepts.",
    "Correct the chart and import it again.",
)
SCHEDULES_BOOKED = Control(
    "schedules_booked",
    "On each account, the scheduled vouchers add up to what the schedules have come to so far.",
    REBUILD,
)
MONETARY_DECLARED = Control(
    "monetary_accounts_declared",
    "For each asset or liability with a foreign balance, the chart says whether it is monetary.",
    "Set `monetary` to yes or no for each account, and import the chart again.",
)
RATES_PRESENT = Control(
    "rates_present",
    "Each currency to revalue has an official rate that is valid on the month's last day.",
    "Load the rates through that day with `finance import rates FILE`, then close again. If the last one held "
    "until then, as over a holiday, give it a valid_to.",
)
REVALUED = Control(
    "local_equals_foreign_at_rate",
    "Each monetary position stands at its foreign balance times the closing rate, and gains and losses are "
    "each in their own account.",
    REBUILD,
)
TAX_BOOKED = Control(
    "income_tax_booked", "The income tax expense is the rate times the year's profit.", REBUILD
)
CLEARING_ZERO = Control(
    "clearing_accounts_zero",
    "Nothing is left in a clearing account at the end of the year.",
    "Move each balance to its final account with `finance import journal`, then close again.",
)
RESULTS_CLOSED = Control(
    "control_5_results_closed",
    "Income and expenses are zero in every position, and the result account holds this year's result alone.",
    REBUILD,
)
OPENING_EQUALS_CLOSING = Control(
    "opening_equals_closing",
    "The next year opens with this year's closing balance in every account, cost centre, currency and party.",
    REBUILD,
)
ALL_LINES_PASS = Control(
    "all_lines_pass_controls",
    "Controls 0b and 1a to 1e also hold with the lines of the close's own vouchers.",
    REBUILD,
)
ROLLS_FORWARD = Control(
    "balances_roll_forward",
    "Each account starts the month with the balance that the month before was sealed with.",
    "Run `finance verify` to find the earlier month that changed, and `finance rebuild` on it.",
)
READ_BACK = Control(
    "read_back_equals_seal",
    "The files, read back from the locked bucket, hold exactly what was sealed.",
    "Close again: each attempt writes to a new path. If it keeps failing, check the bucket.",
)
BANK_RECONCILED = Control(
    "bank_items_explained",
    "The statements reach the month's end, and every item open between the ledger and the bank is explained.",
    "See `finance report reconciliation`. Import the statements that are missing, and match, book or explain "
    "each item with `finance reconcile`.",
    blocks=False,
)
ALL = [found for found in globals().values() if isinstance(found, Control)]


class Waiting(Exception):
    """No failure: the close goes on once somebody, or the month before, has done their part."""

    def __init__(self, message: str, page: str = "/") -> None:
        super().__init__(message)
        # The desk's page for whoever is waited for, and the figures that they should see.
        self.page = page
        self.shown: dict[str, Any] = {}


def named(name: str) -> Control:
    return next(found for found in ALL if found.name == name)


def require(books: Books, month: Month, control: Control, state: str, offenders: Iterable[Any] = ()) -> None:
    """Store a control's result with the state that it checked, and stop if it has offenders."""
    rows = books.readable(offenders, month.entity.currency)
    books.pg.run(
        "core/controls/record",
        **month.params,
        control=control.name,
        state=state,
        passed=not rows,
        offenders=books.pg.json(rows),
    )
    books.checks.append(Check(control, month, not rows, rows))
    if rows and control.blocks:
        raise ControlFailed(books.checks[-1])


def stored_results(books: Books, month: Month) -> dict[str, Any]:
    return {row.control: row for row in books.pg.rows("core/controls/latest", **month.params)}
