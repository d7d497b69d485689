"""Puts who each party is beside its pseudonym, for a person who is entitled to know."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from finance_assets.errors import Refused
from finance_assets.parties.register import Register
from finance_assets.reports.report import Report, Row

ROWS_AT_ONCE = 5000


def with_names(report: Report, register: Register) -> Report:
    if "party" not in report.columns:
        raise Refused("Names go with a report that shows parties, such as the trial balance by party.")

    def rows() -> Iterator[Row]:
        source = report.rows()
        while some := list(islice(source, ROWS_AT_ONCE)):
            parties = {row["party"] for row in some if row.get("party")}
            known = register.details(parties, report.title, report.entity.entity_id)
            for row in some:
                who = known.get(row.get("party", 0), {})
                yield row | {"party_name": who.get("name"), "tax_id": who.get("tax_id")}

    after = report.columns.index("party") + 1
    columns = [*report.columns[:after], "party_name", "tax_id", *report.columns[after:]]
    return replace(report, columns=columns, rows=rows)
