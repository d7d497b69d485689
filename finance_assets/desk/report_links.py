"""The links that lead from a figure one step nearer to where it comes from."""

from dataclasses import dataclass
from functools import cached_property, partial

from finance_assets.core import periods
from finance_assets.core.entities import Month
from finance_assets.core.sources import OPERATION
from finance_assets.core.tables import Row
from finance_assets.desk.requests import of_centre
from finance_assets.desk.visit import Visit, link
from finance_assets.reports.catalogue import REPORTS
from finance_assets.reports.report import Report
from finance_assets.statements.the_set import Column


@dataclass
class Links:
    visit: Visit
    name: str
    report: Report
    # The accounts that are kept by party.
    by_party: set[str]

    def of_row(self, row: Row) -> str | None:
        if self.report.months:
            return self._of_figure(
                row, self.report.months.get("amount") or [*self.report.months.values()][-1]
            )
        request = self.report.request
        span = {
            "entity": request.entity.entity_id,
            "from": request.first and periods.label(request.first),
            "to": periods.label(request.last),
        }
        is_of_a_centre = request.by == "cost-center" and "cost_center" in row
        centre = of_centre(str(row["cost_center"]) if is_of_a_centre else request.cost_center)
        after_closing = "1" if request.after_closing else None
        ledger = partial(
            link, "/reports/ledger", **span, **centre, account=request.account, after_closing=after_closing
        )
        if row.get("id"):
            is_payment = row.get("source", OPERATION.name) == OPERATION.name
            return f"/payments/{row['id']}" if is_payment else f"/vouchers/{row['id']}"
        if row.get("period"):
            return link("/reports/income-statement", **span | {"from": row["period"], "to": row["period"]})
        if row.get("party") and (account := row.get("account", request.account)) in self.by_party:
            return ledger(account=account, party=row["party"])
        if row.get("level") == "account":
            return ledger(account=row["account"], by="day")
        return ledger(day=row["date"]) if self.name == "ledger" and row.get("date") else None

    def of_cell(self, row: Row, heading: str) -> str | None:
        """Of a statement, whose columns each have their own months."""
        return self._of_figure(row, self.report.months.get(self._columns[heading]))

    @cached_property
    def _columns(self) -> dict[str, str]:
        language = self.visit.language
        return {
            heading: column
            for column, heading in self.report.names_for_people(language.dated, language).items()
        }

    def _of_figure(self, row: Row, column: Column | None) -> str | None:
        """A line leads to its accounts, and an account to its ledger."""
        request, here = self.report.request, partial(link, self.visit.request.url.path)
        asked = {key: value for key, value in self.visit.request.query_params.items() if key != "lang"}
        if row["level"] == "line":
            return here(**asked | {"line": None if row["line"] == request.line else row["line"]})
        months = row.get("months", column)
        if row["level"] != "account" or not row["account"] or not isinstance(months, Column):
            return None
        member = request.group.member(str(row["entity"])) if request.group else None
        entity = member.entity if member else request.entity
        # Opening balances lie before the first month, and are at the top of its ledger.
        first, last = (max(period, entity.first_period) for period in (months.first, months.last))
        year_start = Month(entity, last).year_start
        span = {"from": periods.label(first), "to": periods.label(last), **of_centre(months.cost_center)}
        # A ledger lies within one fiscal year.
        if first < year_start and "month" in REPORTS[self.name].ways:
            return here(**asked | span | {"by": "month", "line": row.get("line")})
        span["from"] = periods.label(max(first, year_start))
        return link("/reports/ledger", entity=entity.entity_id, **span, account=row["account"], by="day")
