"""How the books are set up: the chart, rates and entities, the changes that wait, and the log."""

from datetime import date

from starlette.responses import Response

from finance_assets.core import entity_register, log, people, periods, rates
from finance_assets.core.changes import Effect
from finance_assets.core.chart import load_chart
from finance_assets.core.chart_import import values_of
from finance_assets.core.tables import Table
from finance_assets.desk.visit import ROWS_PER_PAGE, Visit, link
from finance_assets.errors import Refused
from finance_assets.intake.cells import fold
from finance_assets.posting import proposals


def chart(visit: Visit) -> Response:
    accounts, sought = load_chart(visit.books, visit.entity.chart), fold(visit.given("find"))
    codes = [code for code, each in accounts.accounts.items() if sought in fold(code + each.name)]
    rows = [
        {
            "account": code,
            **(values_of(accounts.accounts[code]) or {}),
            "role": ", ".join(map(visit.language.label, accounts.accounts[code].roles)),
            "level": "group" if code in accounts.parents else "account",
            "depth": len(accounts.lineage(code)) - 1,
        }
        for code in sorted(codes, key=accounts.lineage)[_offset(visit) :][: ROWS_PER_PAGE + 1]
    ]
    return _page(visit, "setup_chart.html", rows)


def exchange_rates(visit: Visit) -> Response:
    month = visit.parsed("to", periods.parse)
    through = periods.last_day(month) if month else date.max
    rows = rates.listing(visit.books, visit.given("currency"), through, ROWS_PER_PAGE + 1, _offset(visit))
    return _page(visit, "setup_rates.html", rows)


def history(visit: Visit) -> Response:
    months = visit.parsed("from", periods.parse), visit.parsed("to", periods.parse)
    rows = log.entries(visit.books, visit.given("entity") or None, *months, ROWS_PER_PAGE + 1, _offset(visit))
    return _page(visit, "setup_log.html", rows)


def entity(visit: Visit) -> Response:
    rows = list(map(entity_register.described, visit.entities))
    is_empty = bool(rows) and entity_register.is_empty(visit.books, visit.entity)
    return visit.show("setup_entities.html", rows=rows, is_empty=is_empty)


def change_entity(visit: Visit) -> Response:
    people.require_role(visit.person, "approver")
    chosen = entity_register.entity_named(visit.books, visit.given("entity"))
    if visit.given("remove"):
        entity_register.remove_entity(visit.books, chosen)
        return visit.done("{entity} was removed.", entity=chosen.entity_id, to="/setup/entities")
    values = {
        "name": visit.given("name"),
        "tax_id": visit.given("tax_id"),
        "timezone": visit.given("timezone") or chosen.timezone,
        "chart": visit.given("chart") or chosen.chart,
        "revalue": visit.given("revalue") or chosen.revalue,
        "currency": visit.given("currency").upper() or chosen.currency,
        "first_period": visit.parsed("first_period", periods.parse) or chosen.first_period,
        "year_end_month": visit.whole("year_end_month", 12) or chosen.year_end_month,
        "cutoff_days": visit.whole("cutoff_days", 366) if visit.given("cutoff_days") else chosen.cutoff_days,
        "party": visit.whole("party") or None,
    }
    changed = entity_register.change_entity(visit.books, chosen, **values)
    return visit.done(
        "Values changed: {count}.", count=len(changed), to=link("/setup/entities", entity=chosen.entity_id)
    )


def changes(visit: Visit) -> Response:
    """Trying a change locks its chart for a moment, so only the chosen one is tried."""
    waiting = proposals.waiting(visit.books)
    chosen = next(
        (each for each in waiting if each.id == visit.whole("change")), waiting[0] if waiting else None
    )
    effect, fault = None, None
    if chosen:
        try:
            effect = proposals.effect_of(visit.books, chosen)
        except Refused as refusal:
            effect, fault = Effect(chosen.changes, []), refusal.message
    return visit.show("setup_changes.html", waiting=waiting, chosen=chosen, effect=effect, fault=fault)


def decide(visit: Visit) -> Response:
    number = visit.whole("change") or 0
    if visit.given("decision") == "reject":
        proposals.reject(visit.person, number, visit.given("reason"))
        return visit.done("Change {number} was rejected.", number=number, to="/setup/changes")
    proposals.approve(visit.books, visit.person, number)
    return visit.done("Change {number} is approved and in force.", number=number, to="/setup/changes")


def _offset(visit: Visit) -> int:
    return (visit.page_number - 1) * ROWS_PER_PAGE


def _page(visit: Visit, template: str, rows: Table) -> Response:
    return visit.show(template, rows=rows[:ROWS_PER_PAGE], has_more=len(rows) > ROWS_PER_PAGE)
