"""The `import` commands, and the templates to fill in for them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from finance_assets.cli.changes import CHANGES_SHOWN, show_effect
from finance_assets.cli.layouts import reads_a_table
from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import (
    AnyEntityOption,
    AuthorOption,
    CurrencyOption,
    DryRunOption,
    EntityOption,
    PersonOption,
    log_in,
    opened_books,
    say,
)
from finance_assets.errors import Refused
from finance_assets.intake.options import ReadOptions

if TYPE_CHECKING:
    from pyarrow import RecordBatch

    from finance_assets.core.changes import Effect, Saving

app = typer.Typer(help="Load a file. It is taken whole or not at all.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(metavar="FILE")]

PROGRESS_ROWS = 1_000_000


class Preset(StrEnum):
    puc = "puc"


class Template(StrEnum):
    chart = "chart"
    comparatives = "comparatives"
    journal = "journal"
    mapping = "mapping"
    parties = "parties"
    rates = "rates"
    statement = "statement"
    rules = "rules"
    schedules = "schedules"


def _report(result: str, dry_run: bool) -> None:
    print(f"Dry run, nothing saved: {result}" if dry_run else result)


def _shown_first(dry_run: bool) -> "Saving":
    from finance_assets.core.changes import Saving

    return Saving(dry_run, show_effect if dry_run else partial(show_effect, most_rows=CHANGES_SHOWN))


@app.command()
@reads_a_table
def chart(
    options: ReadOptions,
    file: File,
    name: Annotated[str, typer.Option("--chart", help="The chart's name.")] = "default",
    preset: Annotated[
        Preset | None, typer.Option(help="Derive the attributes and IFRS lines from bare codes.")
    ] = None,
    change: Annotated[
        bool, typer.Option("--change", help="Also move roles, and recast accounts in use.")
    ] = False,
    person: AuthorOption = None,
    dry_run: DryRunOption = False,
) -> None:
    """Add, update and remove accounts."""
    from finance_assets.core.changes import Saving
    from finance_assets.core.chart import load_chart, require_may_change
    from finance_assets.core.chart_import import import_chart
    from finance_assets.core.entity_register import all_entities
    from finance_assets.intake.chart import read_chart

    def review(effect: "Effect") -> None:
        _shown_first(dry_run).review(effect)
        if effect.has_warnings and not change:
            raise Refused(
                f"{file} was not imported: the rows with a warning change what the chart {name} means. "
                "If the file is another chart, name that with --chart. If the changes are meant, add --change."
            )

    with opened_books(author=person) as books:
        require_may_change(books, name)  # before the file is held against it
        stored = load_chart(books, name).accounts
        accounts = read_chart(file, options, preset == Preset.puc, stored)
        changed = import_chart(books, name, accounts, file, Saving(dry_run, review)).item_count
        users = ", ".join(entity.entity_id for entity in all_entities(books) if entity.chart == name)
    _report(f"{len(accounts):,} accounts read into the chart {name}; {changed:,} new or changed.", dry_run)
    print(f"It is the chart of {users or 'no entity yet'}.")


@app.command()
@reads_a_table
def mapping(
    options: ReadOptions,
    file: File,
    scheme: Annotated[str, typer.Option(help="ifrs, sat, cosif, or a name of your own.")],
    name: Annotated[str, typer.Option("--chart", help="The chart's name.")] = "default",
    person: AuthorOption = None,
    dry_run: DryRunOption = False,
) -> None:
    """Give accounts their lines in a scheme. A parent's row covers its descendants that have none."""
    from finance_assets.core.mapping_import import existing_chart, import_mapping, scheme_meant
    from finance_assets.intake.mappings import read_mapping

    scheme = scheme_meant(scheme)
    with opened_books(author=person) as books:
        rows = read_mapping(file, options, scheme, existing_chart(books, name))
        changed = import_mapping(books, name, scheme, rows, file, _shown_first(dry_run)).item_count
    _report(
        f"{len(rows):,} rows read into {scheme}, for the chart {name}; {changed:,} new or changed.", dry_run
    )


@app.command()
@reads_a_table
def comparatives(
    options: ReadOptions,
    file: File,
    entity: EntityOption,
    scheme: Annotated[str, typer.Option(help="The scheme whose lines it names.")] = "ifrs",
    person: AuthorOption = None,
    dry_run: DryRunOption = False,
) -> None:
    """Load the published statements of the fiscal year before the books' first, signed as they were printed."""
    from finance_assets.core import periods
    from finance_assets.core.entity_register import entity_named
    from finance_assets.core.schemes import scheme_named
    from finance_assets.intake.mappings import read_comparatives
    from finance_assets.statements.comparatives import import_comparatives, year_end

    lines = scheme_named(scheme.lower())
    figures = read_comparatives(file, options, lines)
    with opened_books(author=person) as books:
        owner = entity_named(books, entity)
        changed = import_comparatives(books, owner, lines, figures, file, _shown_first(dry_run)).item_count
    end = periods.last_day(year_end(owner))
    _report(f"{len(figures):,} figures read for the year to {end}; {changed:,} new or changed.", dry_run)


@app.command()
@reads_a_table
def rates(
    options: ReadOptions,
    file: File,
    currency: Annotated[
        str | None, typer.Option(help="The currency bought, where the file does not say.")
    ] = None,
    quote: Annotated[str | None, typer.Option(help="The currency it is priced in.")] = None,
    person: AuthorOption = None,
    dry_run: DryRunOption = False,
) -> None:
    """Load exchange rates. A later import corrects an earlier one."""
    from finance_assets.core.rates import import_rates
    from finance_assets.intake.rates import read_rates

    found = read_rates(file, options, currency, quote)
    with opened_books(author=person) as books:
        new = import_rates(books, found, file, _shown_first(dry_run)).item_count
    _report(f"{len(found):,} rates read; {new:,} new or corrected.", dry_run)


@app.command()
@reads_a_table
def journal(
    options: ReadOptions,
    file: File,
    entity: EntityOption,
    person: PersonOption,
    opening: Annotated[
        bool, typer.Option("--opening", help="The balances at the start of the first period.")
    ] = False,
    restate: Annotated[
        bool,
        typer.Option("--restate", help="Corrections of finalised months, dated as they should have been."),
    ] = False,
    dry_run: DryRunOption = False,
) -> None:
    """Load journal entries, which then wait for a second person's approval."""
    from finance_assets.core.entity_register import entity_named
    from finance_assets.intake.journal import read_journal
    from finance_assets.vouchers.journal_import import import_journal

    rows = read_journal(file, options)
    with opened_books() as books, log_in(books, person) as preparer:
        submitted = import_journal(
            books,
            preparer,
            entity_named(books, entity),
            rows,
            file,
            opening=opening,
            restate=restate,
            dry_run=dry_run,
        )
    new = len(submitted.voucher_ids)
    _report(f"{new:,} entries wait for approval; {submitted.repeats:,} skipped as already recorded.", dry_run)
    if new and not dry_run:
        which = submitted.voucher_ids[0] if new == 1 else "--all"
        say(f"A second person approves with `finance voucher approve {which} --as USER`.")


@app.command()
@reads_a_table
def parties(
    options: ReadOptions,
    file: File,
    person: PersonOption,
    dry_run: DryRunOption = False,
) -> None:
    """Register or update who the parties are. It needs the privacy role."""
    from finance_assets.intake.parties import read_parties
    from finance_assets.parties.register import Register

    rows = read_parties(file, options)
    with opened_books() as books, log_in(books, person) as login:
        counts = Register(books, login).import_rows(rows, file, dry_run)
    result = (
        f"{counts['new']:,} new parties; {counts['changed']:,} changed; {counts['unchanged']:,} unchanged"
    )
    _report(f"{result}; {counts['erased']:,} left out as erased.", dry_run)


@app.command()
@reads_a_table
def transactions(
    options: ReadOptions,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    dry_run: DryRunOption = False,
) -> None:
    """Load payments from Parquet or CSV into Postgres."""
    from finance_assets.intake.transactions import read_transactions
    from finance_assets.posting.transactions import import_transactions

    counts: Counter[str] = Counter()
    with opened_books() as books, books.pg.transaction(force_rollback=dry_run):
        for file in files:
            counts += import_transactions(books, file, _with_progress(file, read_transactions(file, options)))
    result = f"{counts['new']:,} new transactions; {counts['settled']:,} settled; {counts['skipped']:,} already known."
    _report(result, dry_run)


@app.command()
@reads_a_table
def statement(
    options: ReadOptions,
    file: File,
    entity: AnyEntityOption = None,
    account: Annotated[str | None, typer.Option(help="The ledger's account for it.")] = None,
    through: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="How far it reaches, if past its last row.")
    ] = None,
    currency: CurrencyOption = None,
    bank_account: Annotated[str | None, typer.Option(help="Which of the file's accounts, by number.")] = None,
    person: AuthorOption = None,
    dry_run: DryRunOption = False,
    format: FormatOption = Format.table,
) -> None:
    """Load a bank's statement or a gateway's settlement. --dry-run alone only reads it."""
    from finance_assets.core.chart import is_liability
    from finance_assets.core.entity_register import entity_named
    from finance_assets.intake.statements import read_statements
    from finance_assets.reconcile import statements

    if not (entity and account) and (entity or account or not dry_run):
        raise typer.BadParameter("Give --entity and --account, or --dry-run alone.")
    last_day = through.date() if through else None
    if not (entity and account):
        found = read_statements(file, options, last_day)
        for problem in (problem for each in found for problem in each.breaks):
            say(f"{file} could not be imported: {problem}")
        return emit(list(map(statements.summary, found)), format)
    with opened_books(author=person) as books:
        owner = entity_named(books, entity)
        options = replace(options, is_liability=is_liability(books, owner, account))
        found = read_statements(file, options, last_day)
        chosen = statements.choose(books, owner, account, found, file, currency, bank_account)
        results = statements.import_statements(books, owner, account, chosen, file, last_day, dry_run)
    rows = [{"account": account, "currency": each.bank.currency, **each._asdict()} for each in results]
    if format != Format.table:
        return emit([{name: row[name] for name in row if name != "bank"} for row in rows], format)
    for each in results:
        counts = f"{each.new:,} new lines; {each.known:,} already known"
        _report(f"{each.statements:,} statement(s) of {each.bank}: {counts}.", dry_run)


@app.command()
@reads_a_table
def rules(
    options: ReadOptions,
    file: File,
    entity: EntityOption,
    person: AuthorOption = None,
    dry_run: DryRunOption = False,
) -> None:
    """Load posting rules. A rule that differs gets a new version; with --as, once a second person approves."""
    from finance_assets.core.entity_register import entity_named
    from finance_assets.intake.recurring import read_rules
    from finance_assets.posting import proposals
    from finance_assets.posting.rules import import_rules

    rows = read_rules(file, options)
    with opened_books(author=person) as books:
        owner = entity_named(books, entity)
        effect = import_rules(books, owner, rows, file, _shown_first(dry_run or bool(person)))
        result = f"{len(rows):,} parts read; {effect.item_count:,} new version(s)"
        if dry_run or not (person and effect.changes):
            return _report(f"{result}.", dry_run)
        with log_in(books, person) as preparer:
            number = proposals.propose(preparer, "rules", owner.entity_id, file, rows, effect)
    print(f"{result} wait for approval, as change {number}.")
    say(f"A second person approves with `finance change approve {number} --as USER`.")


@app.command()
@reads_a_table
def schedules(
    options: ReadOptions,
    file: File,
    entity: EntityOption,
    person: AuthorOption = None,
    dry_run: DryRunOption = False,
) -> None:
    """Load accruals, depreciation, provisions and the income tax rate."""
    from finance_assets.core.entity_register import entity_named
    from finance_assets.intake.recurring import read_schedules
    from finance_assets.posting.schedules import import_schedules

    rows = read_schedules(file, options)
    with opened_books(author=person) as books:
        new = import_schedules(
            books, entity_named(books, entity), rows, file, _shown_first(dry_run)
        ).item_count
    _report(f"{len(rows):,} schedules read; {new:,} new or changed.", dry_run)


def _with_progress(file: Path, batches: Iterator["RecordBatch"]) -> Iterator["RecordBatch"]:
    done = 0
    for batch in batches:
        yield batch
        before, done = done, done + batch.num_rows
        if done // PROGRESS_ROWS > before // PROGRESS_ROWS:
            say(f"{file.name}: {done:,} rows")


def template(
    kind: Template, file: Annotated[Path | None, typer.Argument(help="Default: KIND.xlsx")] = None
) -> None:
    """Write a workbook to fill in and import."""
    from finance_assets.intake.templates import write_template

    path = file or Path(f"{kind}.xlsx")
    write_template(kind.value, path)
    print(f"Wrote {path}.")
