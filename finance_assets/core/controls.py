"""The accounting controls that hold for any month. Those of a generated voucher are in its own module.

Each control is given the offending rows, and passes when there are none.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from finance_assets.core.books import Books
from finance_assets.core.checks import Check, Control, ControlFailed
from finance_assets.core.entities import Month
from finance_assets.core.tables import Record, Table
from finance_assets.errors import Worded
from finance_assets.messages import Message, Remedy, from_json, to_json

REBUILD = Remedy(
    "Run `finance rebuild --from {period} --to {period}`, then close again.",
    desk="Ask an engineer to rebuild {period}, then request the close again.",
    dagster="Have an engineer run `finance rebuild --from {period} --to {period}`, then launch the job `close` again.",
)

NOTHING_PENDING = Control(
    "nothing_pending",
    "No payment of the month is still pending.",
    Remedy(
        "Confirm or reject each, or move them all to the next month with "
        "`finance period carry {period} --entity {entity}`.",
        desk="Have each confirmed or rejected, or move them all to the next month.",
    ),
)
REPLICA_COMPLETE = Control(
    "postgres_equals_clickhouse",
    "ClickHouse holds exactly the confirmed payments that Postgres holds, equal in every column.",
    Remedy(
        f"Check that CDC is running with `finance status`. If it is, the replica is damaged. {REBUILD.command}",
        desk="The copy of the payments is behind or damaged. Tell an engineer, then request the close again.",
    ),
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
    Remedy(
        "The lines kept in Postgres or in the bucket are not those that were approved. Restore them from a backup.",
        desk="The stored lines are not those that were approved. Ask an engineer to restore them.",
    ),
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
    Remedy("Correct the chart and import it again.", desk="Correct the chart and upload it again."),
)
ALL_LINES_PASS = Control(
    "all_lines_pass_controls",
    "Controls 0b and 1a to 1e also hold with the lines of the close's own vouchers.",
    REBUILD,
)
ROLLS_FORWARD = Control(
    "balances_roll_forward",
    "Each account starts the month with the balance that the month before was sealed with.",
    Remedy(
        "Run `finance verify` to find the earlier month that changed, and `finance rebuild` on it.",
        desk="An earlier month has changed. Ask an engineer to verify the books and rebuild it.",
    ),
)
READ_BACK = Control(
    "read_back_equals_seal",
    "The files, read back from the locked bucket, hold exactly what was sealed.",
    Remedy(
        "Close again: each attempt writes to a new path. If it keeps failing, check the bucket.",
        desk="Request the close again. If it keeps failing, ask an engineer to check the bucket.",
    ),
)
BANK_RECONCILED = Control(
    "bank_items_explained",
    "The statements reach the month's end, and every item open between the ledger and the bank is explained.",
    Remedy(
        "See `finance report reconciliation`. Import the statements that are missing, and match, book or explain "
        "each item with `finance reconcile`.",
        desk="Upload the statements that are missing, and match, book or explain each item in the reconciliation.",
        dagster="On the desk, upload the statements that are missing, and match, book or explain each item.",
    ),
    blocks=False,
)


class Waiting(Worded):
    """No failure: the close goes on once somebody, or the month before, has done their part."""

    def __init__(
        self, text: str | Message, /, *, page: str = "/", remedy: Remedy | None = None, **values: object
    ) -> None:
        super().__init__(text, remedy=remedy, **values)
        # The desk's page for whoever is waited for, and the tables that they should see.
        self.page = page
        self.tables: dict[str, Table] = {}


class Fault(NamedTuple):
    """An offending row that only says what is wrong."""

    fault: Message


class StoredResult(NamedTuple):
    control: str
    state: str
    passed: bool
    offenders: Table
    checked_at: datetime


def require(
    books: Books,
    month: Month,
    control: Control,
    state: str,
    offenders: Iterable[Record | Mapping[str, object]] = (),
    advice: Message | None = None,
) -> None:
    """Store a control's result with the state that it checked, and stop if it has offenders."""
    rows = books.readable(offenders, month.entity.currency)
    books.pg.run(
        "core/controls/record",
        **month.params,
        control=control.name,
        state=state,
        passed=not rows,
        offenders=books.pg.json([{name: to_json(cell) for name, cell in row.items()} for row in rows]),
    )
    check = Check(control, month, not rows, rows, advice)
    books.on_check(check)
    if rows and control.blocks:
        raise ControlFailed(check)


def stored_results(books: Books, month: Month) -> dict[str, StoredResult]:
    results = {}
    for result in books.pg.records(StoredResult, "core/controls/latest", **month.params):
        offenders = [{name: from_json(cell) for name, cell in row.items()} for row in result.offenders]
        results[result.control] = result._replace(offenders=offenders)
    return results
