"""Every report by name, with the options that it takes. The command and the desk are both made from this."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from finance_assets.core.books import Books
    from finance_assets.reports.report import Report, Request


class ReportKind(NamedTuple):
    title: str
    about: str
    # Named, not imported, so that the command starts quickly.
    function: str
    # Fields of `Request`. `by_party` and the like stand for the values of `by`, and `names` for `with_names`.
    # With `group`, it is asked of an entity or of a group.
    options: str

    def takes(self, option: str) -> bool:
        return option in self.options.split()

    @property
    def ways(self) -> list[str]:
        """The values of `by`."""
        return [each[3:].replace("_", "-") for each in self.options.split() if each.startswith("by_")]

    def __call__(self, books: "Books", request: "Request") -> "Report":
        build = resolve_name(f"finance_assets.reports.{self.function}")
        return build(books, request)


REPORTS = {
    "trial-balance": ReportKind(
        "Trial balance",
        "Opening, debits, credits and closing by account.",
        "trial_balance.trial_balance",
        "first by_party after_closing names",
    ),
    "balance-sheet": ReportKind(
        "Balance sheet",
        "Assets, liabilities and equity, beside the year's opening.",
        "statements.balance_sheet",
        "after_closing",
    ),
    "income-statement": ReportKind(
        "Income statement",
        "Income and expenses, beside the year before.",
        "statements.income_statement",
        "first",
    ),
    "by-month": ReportKind(
        "Result by month", "Each month's result and volume.", "statements.by_month", "first"
    ),
    "journal": ReportKind(
        "Journal", "Every line, in order.", "lines.journal", "first day after_closing names"
    ),
    "ledger": ReportKind(
        "Ledger",
        "An account's lines, with its running balance.",
        "lines.ledger",
        "first account party day by_day after_closing names",
    ),
    "ageing": ReportKind("Ageing", "Each party's balance, by age.", "ageing.ageing", "account names"),
    "reconciliation": ReportKind(
        "Bank reconciliation",
        "The items open between an account and its statements.",
        "reconciliation.reconciliation",
        "account currency",
    ),
    "kpis": ReportKind(
        "Indicators", "Payments, volume, customers and ticket sizes.", "payments.kpis", "first"
    ),
    "fx-audit": ReportKind(
        "Amounts against desk rates",
        "Foreign payments that were not recorded at their rate.",
        "payments.fx_audit",
        "first",
    ),
    "anomalies": ReportKind(
        "Anomalies",
        "Unusual amounts, duplicates, and money that leaves as soon as it came.",
        "payments.anomalies",
        "first names",
    ),
}
