"""The `demo` command."""

import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from finance_assets.cli import group_close
from finance_assets.cli.closing import close_through
from finance_assets.cli.output import emit
from finance_assets.cli.session import log_in, opened_books, say
from finance_assets.errors import Refused
from finance_assets.local import home
from finance_assets.local.environment import use_embedded_settings

if TYPE_CHECKING:
    from finance_assets.core.books import Books
    from finance_assets.core.entities import Entity
    from finance_assets.core.records import JournalRow

PREPARER, APPROVER = "accountant", "controller"
SAMPLE = Path("sample")
HEADLINES = {
    "Assets": ("asset", 1),
    "Liabilities": ("liability", -1),
    "Income": ("income", -1),
    "Expenses": ("expense", 1),
}


def demo(
    no_ui: Annotated[
        bool, typer.Option("--no-ui", help="Leave out the web pages and Dagster's daemon.")
    ] = False,
) -> None:
    """Start the stack, load a sample company's year, close it, and leave January for you to close."""
    from finance_assets.core.chart import load_chart
    from finance_assets.core.entity_register import all_entities
    from finance_assets.group.register import all_groups
    from finance_assets.local import sample, sample_group, stack
    from finance_assets.vouchers import vouchers

    if not use_embedded_settings():
        raise Refused("The demo never writes to your own servers. Unset FINANCE_POSTGRES_URL to run it.")
    stack.up(ui=False)
    december = sample.YEAR * 100 + 12
    with opened_books() as books:
        entities, stored = all_entities(books), load_chart(books, sample.ENTITY.chart).accounts.keys()
        has_other_chart = not entities and stored - {account.code for account in sample.accounts()}
        # Earlier releases' demo gave its company no party.
        samples = {sample.ENTITY, replace(sample.ENTITY, party=None), sample_group.SUBSIDIARY}
        if has_other_chart or not samples.issuperset(entities):
            raise Refused(
                f"{home.Home().path} holds other books. Set FINANCE_HOME to another folder for the demo."
            )
        _load(books, is_new=not entities)
        if status := close_through(december, None, APPROVER, ask=False):
            raise typer.Exit(status)
        for group in all_groups(books):
            group_close.close(group.group_id, december)
        _submit(books, sample.ENTITY, sample.waiting_adjustment(), approve=False)
        _show_headlines(books, december)
        waiting = vouchers.listed(books, status="WAITING")
    stack.up(ui=not no_ui)
    if not (desk := stack.url("desk")):
        print("\n`finance up` starts the desk and Dagster's pages.")
    else:
        print(
            f"\nThe desk: {desk}\nDagster:  {stack.url('dagster-webserver')}/locations/finance_assets/jobs/close"
        )
    print(
        f"January {sample.YEAR + 1} is yours to close, with {len(waiting)} voucher(s) to approve. "
        "One login opens both the desk and Dagster:"
    )
    for login in (APPROVER, PREPARER):
        print(f"  {login}, with the password {home.password_of(login)}")
    print("`finance down` stops everything.")


def _load(books: "Books", is_new: bool) -> None:
    from finance_assets.client import Ledger
    from finance_assets.core import chart_import, entity_register, people, rates
    from finance_assets.intake.options import ReadOptions
    from finance_assets.intake.recurring import read_rules, read_schedules
    from finance_assets.intake.statements import read_statements
    from finance_assets.intake.transactions import read_transactions
    from finance_assets.local import sample
    from finance_assets.operations.migrations import connect_as_admin
    from finance_assets.posting import rules, schedules, transactions
    from finance_assets.reconcile import statements
    from finance_assets.seal import seals

    if seals.revisions(books, sample.ENTITY):
        return
    say("Loading the sample company.")
    known = {person.login for person in people.list_people(books.pg) if person.enabled}
    with connect_as_admin(books.settings) as admin:
        for login, role in ((PREPARER, "preparer"), (APPROVER, "approver")):
            if login not in known:
                home.remember_password(login, people.add_person(admin, login, [role]))
    chart_import.import_chart(books, sample.ENTITY.chart, sample.accounts(), SAMPLE)
    if is_new:
        entity_register.add_entity(books, sample.ENTITY)
    rates.import_rates(books, sample.rates(), SAMPLE)
    with tempfile.TemporaryDirectory() as folder, books.pg.transaction():
        path = Path(folder) / "sample.parquet"
        sample.write_payments(path)
        counts = transactions.import_transactions(books, path, read_transactions(path, ReadOptions()))
    say(f"{counts.total():,} payments are in Postgres, and on their way to ClickHouse by CDC.")
    _submit(books, sample.ENTITY, sample.opening_balances(), opening=True)
    _submit(books, sample.ENTITY, sample.adjustments())
    _load_group(books)
    schedules.import_schedules(books, sample.ENTITY, read_schedules(sample.SCHEDULES, ReadOptions()), SAMPLE)
    rules.import_rules(books, sample.ENTITY, read_rules(sample.RULES, ReadOptions()), SAMPLE)
    sample.post_purchases(Ledger(books.pg.connection, sample.ENTITY.entity_id))
    with tempfile.TemporaryDirectory() as folder:
        sample.write_statement(path := Path(folder) / "extracto.csv")
        statements.import_statements(
            books,
            sample.ENTITY,
            sample.DOLLAR_BANK,
            read_statements(path, ReadOptions()),
            path,
            sample.LAST_DAY,
        )


def _load_group(books: "Books") -> None:
    from finance_assets.core import entity_register, mapping_import
    from finance_assets.core.chart import load_chart
    from finance_assets.core.mappings import IFRS
    from finance_assets.group import register
    from finance_assets.intake.mappings import read_mapping
    from finance_assets.intake.options import ReadOptions
    from finance_assets.local import sample, sample_group, stack

    parent, subsidiary = sample.ENTITY, sample_group.SUBSIDIARY
    lines = read_mapping(sample_group.MAPPING, ReadOptions(), IFRS, load_chart(books, parent.chart))
    mapping_import.import_mapping(books, parent.chart, IFRS, lines, SAMPLE)
    if not register.all_groups(books):
        with books.pg.transaction():
            entity_register.add_entity(books, subsidiary)
            group = register.add_group(books, sample_group.GROUP, parent.entity_id, name=sample_group.NAME)
            terms = subsidiary.first_period, sample_group.SHARE, sample_group.INVESTMENT
            register.include(books, group.group_id, subsidiary.entity_id, *terms)
    stack.entities_changed()
    _submit(books, subsidiary, sample_group.subsidiarys_opening(), opening=True)
    _submit(books, subsidiary, sample_group.subsidiarys_journal())
    _submit(books, parent, sample_group.parents_journal())


def _submit(
    books: "Books", entity: "Entity", rows: "list[JournalRow]", opening: bool = False, approve: bool = True
) -> None:
    from finance_assets.vouchers import journal_import, vouchers

    with log_in(books, PREPARER) as preparer:
        journal_import.import_journal(books, preparer, entity, rows, SAMPLE, opening=opening)
    if approve:
        with log_in(books, APPROVER) as approver:
            waiting = vouchers.listed(books, status="WAITING")
            vouchers.approve(approver, [voucher for voucher in waiting if not voucher.generated])


def _show_headlines(books: "Books", december: int) -> None:
    from finance_assets.local import sample
    from finance_assets.reports.report import Request
    from finance_assets.reports.scope import scope_of

    figures = scope_of(books, Request(sample.ENTITY, december)).figures
    by_type: Counter[str] = Counter()
    for row in figures.by_account():
        by_type[figures.chart.accounts[row.account].type] += (
            row.opening_minor + row.debit_minor - row.credit_minor
        )
    amounts = {title: sign * by_type[kind] for title, (kind, sign) in HEADLINES.items()}
    amounts["Profit for the year"] = amounts["Income"] - amounts["Expenses"]
    amounts["Equity, with that profit"] = amounts["Profit for the year"] - by_type["equity"]
    rows = [{"": title, "COP": books.major(amount, "COP")} for title, amount in amounts.items()]
    emit(rows, title=f"\n{sample.ENTITY.name}, year {sample.YEAR}")
