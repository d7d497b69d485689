"""Trial balances as Dagster's narrow pane can show them: the closing balance first, with its currency and a total."""

from collections.abc import Iterable
from datetime import UTC, datetime

from finance_assets.close.steps import Shown
from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.core.tables import Row, Table
from finance_assets.errors import Refused
from finance_assets.reports.report import Report, Request
from finance_assets.reports.trial_balance import trial_balance
from finance_assets.seal import seals

TITLE = "trial balance"


def of_the_month(books: Books, month: Month) -> Shown:
    report = trial_balance(books, Request(month.entity, month.period, month.period))
    said = "As the books stood then. Vouchers of the close come later, and monthly_fingerprints has the sealed figures."
    return _shown(report, said)


def year_to_date(books: Books, month: Month) -> Shown:
    report = trial_balance(books, Request(month.entity, month.period, None))
    if report.standing.kind == "stale":  # they are not current, so they are not materialised
        raise Refused(report.warnings[0])
    return _shown(report, str(report.standing.message))


def sealed(books: Books, month: Month) -> dict[str, Table]:
    """Before any closing voucher, as in the minutes."""
    revision, currency = seals.latest(books, month), month.entity.currency
    assert revision
    found = seals.trial_balance(books, revision)
    minor = {row.account: (row.closing_minor, row.debit_minor, row.credit_minor) for row in found}
    labelled = [(f"{row.account} {row.name}", minor[row.account]) for row in found]
    total = tuple(sum(amounts[place] for amounts in minor.values()) for place in range(3))
    rows = [
        (label, *(books.major(each, currency) for each in amounts))
        for label, amounts in [("Total", total), *labelled]
    ]
    return {TITLE: [_row(currency, *row) for row in rows]}


def _shown(report: Report, standing: str) -> Shown:
    facts: dict[str, str | int] = {
        "covers": f"{report.entity.name}, {report.span}, up to {periods.last_day(report.request.last)}",
        "as of": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "standing": standing,
    }
    return Shown(facts, {TITLE: _table(report.entity.currency, report.rows())})


def _table(currency: str, rows: Iterable[Row]) -> Table:
    """The total comes first, since a long table is cut."""
    *accounts, total = (row for row in rows if row["level"] != "group")
    return [
        _row(currency, f"{row['account']} {row['name']}".strip(), row["closing"], row["debit"], row["credit"])
        for row in (total, *accounts)
    ]


def _row(currency: str, account: object, closing: object, debit: object, credit: object) -> Row:
    return {"account": account, f"closing ({currency})": closing, "debit": debit, "credit": credit}
