"""Puts who each party is beside its pseudonym, for a person who is entitled to know."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from finance_assets.core.tables import Row
from finance_assets.errors import Refused
from finance_assets.parties.register import Register
from finance_assets.reports.report import Report

ROWS_AT_ONCE = 5000


def with_names(report: Report, register: Register) -> Report:
    """The rows pass through Python, since a name is never sent to ClickHouse."""
    if "party" not in report.columns:
        raise Refused("Names go with a report that shows parties, such as the trial balance by party.")

    def rows() -> Iterator[Row]:
        source = report.rows()
        while some := list(islice(source, ROWS_AT_ONCE)):
            parties = {party for row in some if (party := _party_of(row))}
            known = register.details(parties, report.title, report.entity.entity_id)
            for row in some:
                who = known.get(_party_of(row), {})
                yield row | {"party_name": who.get("name"), "tax_id": who.get("tax_id")}

    after = report.columns.index("party") + 1
    columns = [*report.columns[:after], "party_name", "tax_id", *report.columns[after:]]
    return replace(report, columns=columns, parts=rows)


def _party_of(row: Row) -> int:
    """Zero for a row of no party, such as a total."""
    party = row.get("party")
    return party if isinstance(party, int) else 0
