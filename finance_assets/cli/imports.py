"""The `import` commands, and the templates to fill in for them."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from finance_assets.cli.session import DryRunOption, EntityOption, PersonOption, log_in, opened_books, say
from finance_assets.intake.options import ReadOptions

app = typer.Typer(help="Load a file. It is taken whole or not at all.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(metavar="FILE")]
Encoding = Annotated[str | None, typer.Option(help="When it is not UTF-8, UTF-16 or Windows-1252.")]
DecimalMark = Annotated[
    str | None, typer.Option("--decimal", help="point or comma, when the file is ambiguous.")
]
DateOrder = Annotated[str | None, typer.Option(help="dmy or mdy, when the file is ambiguous.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]
PROGRESS_ROWS = 1_000_000


class Preset(StrEnum):
    puc = "puc"


class Template(StrEnum):
    chart = "chart"
    journal = "journal"
    rates = "rates"


def _report(result: str, dry_run: bool) -> None:
    print(f"Dry run, nothing saved: {result}" if dry_run else result)


@app.command()
def chart(
    file: File,
    name: Annotated[str, typer.Option("--chart", help="The chart's name.")] = "default",
    preset: Annotated[Preset | None, typer.Option(help="Derive the attributes from bare codes.")] = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    dry_run: DryRunOption = False,
) -> None:
    """Load or update a chart of accounts."""
    from finance_assets.intake.chart import read_chart
    from finance_assets.ledger.chart import import_chart

    accounts = read_chart(file, ReadOptions(encoding=encoding, sheet=sheet), preset)
    with opened_books() as books:
        changed = import_chart(books, name, accounts, file, dry_run)
    _report(f"{len(accounts):,} accounts read into the chart {name}; {changed:,} new or changed.", dry_run)


@app.command()
def rates(
    file: File,
    currency: Annotated[
        str | None, typer.Option(help="The currency bought, where the file does not say.")
    ] = None,
    quote: Annotated[str | None, typer.Option(help="The currency it is priced in.")] = None,
    encoding: Encoding = None,
    decimal: DecimalMark = None,
    date_order: DateOrder = None,
    sheet: Sheet = None,
    dry_run: DryRunOption = False,
) -> None:
    """Load exchange rates. A later import corrects an earlier one."""
    from finance_assets.intake.rates import read_rates
    from finance_assets.ledger.rates import import_rates

    found = read_rates(file, ReadOptions(encoding, decimal, date_order, sheet), currency, quote)
    with opened_books() as books:
        new = import_rates(books, found, file, dry_run)
    _report(f"{len(found):,} rates read; {new:,} new or corrected.", dry_run)


@app.command()
def journal(
    file: File,
    entity: EntityOption,
    person: PersonOption,
    opening: Annotated[
        bool, typer.Option("--opening", help="The balances at the start of the first period.")
    ] = False,
    encoding: Encoding = None,
    decimal: DecimalMark = None,
    date_order: DateOrder = None,
    sheet: Sheet = None,
    dry_run: DryRunOption = False,
) -> None:
    """Load journal entries, which then wait for a second person's approval."""
    from finance_assets.intake.journal import read_journal
    from finance_assets.ledger.entities import entity_named
    from finance_assets.ledger.entries import import_journal

    rows = read_journal(file, ReadOptions(encoding, decimal, date_order, sheet))
    with opened_books() as books, log_in(books, person) as preparer:
        submitted = import_journal(
            books, preparer, entity_named(books, entity), rows, file, opening=opening, dry_run=dry_run
        )
    new = len(submitted.voucher_ids)
    _report(f"{new:,} entries wait for approval; {submitted.repeats:,} skipped as already recorded.", dry_run)
    if new and not dry_run:
        which = submitted.voucher_ids[0] if new == 1 else "--all"
        say(f"A second person approves with `finance voucher approve {which} --as USER`.")


@app.command()
def transactions(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    encoding: Encoding = None,
    date_order: DateOrder = None,
    dry_run: DryRunOption = False,
) -> None:
    """Load payments from Parquet or CSV into Postgres."""
    from finance_assets.intake.transactions import read_transactions
    from finance_assets.ledger.transactions import import_transactions

    options = ReadOptions(encoding=encoding, date_order=date_order)
    counts: Counter[str] = Counter()
    with opened_books() as books, books.pg.transaction(force_rollback=dry_run):
        for file in files:
            counts += import_transactions(books, file, _with_progress(file, read_transactions(file, options)))
    result = f"{counts['new']:,} new transactions; {counts['settled']:,} settled; {counts['skipped']:,} already known."
    _report(result, dry_run)


def _with_progress(file: Path, batches: Iterator[Any]) -> Iterator[Any]:
    done = 0
    for batch in batches:
        yield batch
        if (done := done + batch.num_rows) % PROGRESS_ROWS < batch.num_rows and done >= PROGRESS_ROWS:
            say(f"{file.name}: {done:,} rows")


def template(
    kind: Template, file: Annotated[Path | None, typer.Argument(help="Default: KIND.xlsx")] = None
) -> None:
    """Write a workbook to fill in and import."""
    from finance_assets.intake.templates import write_template

    path = file or Path(f"{kind}.xlsx")
    write_template(kind.value, path)
    print(f"Wrote {path}.")
