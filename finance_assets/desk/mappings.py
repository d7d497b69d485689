"""The set-up of the statements: each account's line, and the comparatives of the year before the books."""

from starlette.responses import Response

from finance_assets.core import mappings, periods
from finance_assets.core.chart import load_chart
from finance_assets.core.mapping_import import without_line
from finance_assets.core.mappings import IFRS
from finance_assets.core.schemes import Line, scheme_named, shipped_schemes
from finance_assets.core.tables import Row, Table
from finance_assets.desk.visit import ROWS_PER_PAGE, Visit
from finance_assets.intake.cells import fold
from finance_assets.messages import Message
from finance_assets.statements import comparatives


def mapping(visit: Visit) -> Response:
    chart = load_chart(visit.books, visit.entity.chart)
    schemes = list(dict.fromkeys([*shipped_schemes(), *sorted(chart.mappings)]))
    scheme = visit.given("scheme") if visit.given("scheme") in schemes else IFRS
    known = scheme_named(scheme).mappable if scheme in shipped_schemes() else {}
    placings, unmapped = mappings.placings(chart, scheme), set(without_line(chart, scheme))

    def row(code: str) -> Row:
        found: Row = {
            "account": code,
            "name": chart.accounts[code].name,
            "type": chart.accounts[code].type,
            "level": "group" if code in chart.parents else "account",
            "depth": len(chart.lineage(code)) - 1,
        }
        placing = placings.get(code)
        if code in unmapped:
            return found | {"warning": placing.fault if placing else Message("it has no line")}
        if not placing:
            return found
        return found | {
            "line": placing.line,
            "shown_as": _name(visit, known[placing.line]) if placing.line in known else "",
            "given_on": placing.given_on if placing.given_on != code else "",
        }

    sought, start = fold(visit.given("find")), (visit.page_number - 1) * ROWS_PER_PAGE
    every = map(row, sorted(unmapped if visit.given("unmapped") else chart.accounts, key=chart.lineage))
    rows = [
        each for each in every if sought in fold(f"{each['account']} {each['name']} {each.get('line', '')}")
    ]
    return visit.show(
        "setup_mapping.html",
        scheme=scheme,
        schemes=schemes,
        unmapped=len(unmapped),
        rows=rows[start:][:ROWS_PER_PAGE],
        has_more=len(rows) > start + ROWS_PER_PAGE,
    )


def published(visit: Visit) -> Response:
    books, entity, scheme = visit.books, visit.entity, scheme_named(IFRS)
    figures = comparatives.of(books, entity, scheme)

    def rows(part: str) -> Table:
        return [
            {
                "level": "total" if line.adds else "account",
                "line": line.code,
                "name": _name(visit, line),
                "amount": comparatives.as_read(books, entity, line, minor),
            }
            for line in scheme.parts[part]
            if (minor := comparatives.total(scheme, part, line.code, figures[part]))
        ]

    tables = [rows(part) for part in scheme.parts if part in figures]
    last_day = periods.last_day(comparatives.year_end(entity))
    return visit.show("setup_comparatives.html", tables=tables, last_day=last_day)


def _name(visit: Visit, line: Line) -> str:
    return line.spanish if visit.language.code == "es" else line.name
