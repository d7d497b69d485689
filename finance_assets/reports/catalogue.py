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
    # The same statement by the lines of a scheme, where `function` follows the chart.
    by_line: str = ""

    def takes(self, option: str) -> bool:
        return option in self.options.split()

    @property
    def ways(self) -> list[str]:
        """The values of `by`."""
        return [each[3:].replace("_", "-") for each in self.options.split() if each.startswith("by_")]

    @property
    def needs_mapping(self) -> bool:
        """As every report of a group does, unless it can also follow an entity's chart."""
        return self.takes("group") and not self.by_line

    def __call__(self, books: "Books", request: "Request") -> "Report":
        # A group has no one chart, and a translation needs to know the lines of equity.
        is_by_line = self.by_line and (request.scheme or request.group or request.presentation)
        build = resolve_name(f"finance_assets.reports.{self.by_line if is_by_line else self.function}")
        return build(books, request)


REPORTS = {
    "trial-balance": ReportKind(
        "Trial balance",
        "Opening, debits, credits and closing by account.",
        "trial_balance.trial_balance",
        "first cost_center by_party by_cost_center after_closing names",
    ),
    "balance-sheet": ReportKind(
        "Balance sheet",
        "Assets, liabilities and equity, beside the year's opening.",
        "statements.balance_sheet",
        "group scheme presentation by_account by_month after_closing",
        by_line="by_line.position",
    ),
    "income-statement": ReportKind(
        "Income statement",
        "Income and expenses, beside the year before.",
        "statements.income_statement",
        "first group scheme presentation cost_center by_account by_month by_cost_center",
        by_line="by_line.results",
    ),
    "cash-flow": ReportKind(
        "Statement of cash flows",
        "Money in and out, by activity.",
        "by_line.cash_flows",
        "first group scheme presentation by_account by_month",
    ),
    "equity": ReportKind(
        "Statement of changes in equity",
        "What moved each part of equity.",
        "by_line.equity",
        "first group scheme presentation by_account",
    ),
    "restatement": ReportKind(
        "Restatement",
        "The year before as reported, its corrections, and restated.",
        "restatement.restatement",
        "group scheme presentation by_account",
    ),
    "intercompany": ReportKind(
        "Intercompany",
        "What each pair of a group's members says of the other, and their difference.",
        "intercompany.intercompany",
        "group",
    ),
    "by-month": ReportKind(
        "Result by month", "Each month's result and volume.", "statements.by_month", "first"
    ),
    "journal": ReportKind(
        "Journal",
        "Every line, in order.",
        "lines.journal",
        "first day cost_center by_cost_center after_closing names",
    ),
    "ledger": ReportKind(
        "Ledger",
        "An account's lines, with its running balance.",
        "lines.ledger",
        "first account party day cost_center by_day by_cost_center after_closing names",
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
