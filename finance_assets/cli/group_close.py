"""`group close`, `group seals` and the `group voucher` commands."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from finance_assets.cli.layouts import reads_a_table
from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import (
    WAITING,
    DryRunOption,
    PeriodArgument,
    PersonOption,
    log_in,
    opened_books,
    say,
)
from finance_assets.core import periods
from finance_assets.intake.options import ReadOptions

voucher = typer.Typer(help="The group's own entries, such as fair values.", no_args_is_help=True)

GroupId = Annotated[str, typer.Argument(metavar="GROUP")]
Number = Annotated[int, typer.Argument(metavar="NUMBER")]
LISTED = ["number", "name", "date", "status", "total", "currency", "prepared_by", "decided_by"]


def close(group_id: GroupId, period: PeriodArgument) -> None:
    """Seal the group's month over its members' seals, and each earlier month that needs it."""
    from finance_assets.core.controls import Waiting
    from finance_assets.group import closing, intercompany
    from finance_assets.group.register import group_named
    from finance_assets.group.seals import GroupMonth

    with opened_books() as books:
        month = GroupMonth(group_named(books, group_id), period)
        for warning in intercompany.blind_spots(month.group):
            say(str(warning))
        try:
            for each, revision in closing.close_through(books, month, lambda failed: say(str(failed))):
                print(f"{each} is sealed and archived, as revision {revision.revision}: {revision.hash}")
        except Waiting as waiting:
            say(str(waiting))
            raise typer.Exit(WAITING) from None


def seals(group_id: GroupId, format: FormatOption = Format.table) -> None:
    """List every revision of the group's seals."""
    from finance_assets.group.register import group_named
    from finance_assets.group.seals import Survey

    with opened_books() as books:
        survey = Survey(books, group_named(books, group_id), periods.current())
        current = {survey.current_hash(period) for period in {each.period for each in survey.revisions}}
        rows = (
            {
                "period": periods.label(each.period),
                "revision": each.revision,
                "current": each.hash in current,
                "archived": bool(each.objects),
                "seal": each.hash,
            }
            for each in survey.revisions
        )
        emit(rows, format)


@voucher.command("import")
@reads_a_table
def import_vouchers(
    options: ReadOptions,
    group_id: GroupId,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    person: PersonOption,
    dry_run: DryRunOption = False,
) -> None:
    """Load entries by line of the scheme, which then wait for a second person's approval."""
    from finance_assets.group import voucher_import
    from finance_assets.group.register import group_named
    from finance_assets.intake.journal import GROUP_JOURNAL, read_journal

    rows = read_journal(file, options, GROUP_JOURNAL)
    with opened_books() as books, log_in(books, person) as preparer:
        group = group_named(books, group_id)
        numbers, repeats = voucher_import.import_vouchers(books, preparer, group, rows, file, dry_run)
    result = f"{len(numbers):,} entries wait for approval; {repeats:,} skipped as already recorded."
    print(f"Dry run, nothing saved: {result}" if dry_run else result)
    if numbers and not dry_run:
        which = " ".join(map(str, numbers))
        say(
            f"A second person approves with `finance group voucher approve {group.group_id} {which} --as USER`."
        )


@voucher.command("list")
def list_vouchers(group_id: GroupId, format: FormatOption = Format.table) -> None:
    """List the group's vouchers."""
    from finance_assets.group import vouchers
    from finance_assets.group.register import group_named

    with opened_books() as books:
        group = group_named(books, group_id)
        rows = [vouchers.heading(books, group, each) for each in vouchers.listed(books, group)]
    emit(rows, format, LISTED if format == Format.table else None)


@voucher.command()
def show(group_id: GroupId, number: Number, format: FormatOption = Format.table) -> None:
    """Show a voucher's lines."""
    from finance_assets.group import vouchers
    from finance_assets.group.register import group_named

    with opened_books() as books:
        group = group_named(books, group_id)
        found = vouchers.numbered(books, group, number)
        title = f"{found.name}, {found.date}, in {group.currency}: {found.status}\n{found.digest}"
        emit(vouchers.shown_lines(books, group, found.lines), format, title=title)


@voucher.command()
def approve(
    group_id: GroupId,
    numbers: Annotated[list[int], typer.Argument(metavar="NUMBER...")],
    person: PersonOption,
) -> None:
    """Approve vouchers that another person prepared, which posts them."""
    from finance_assets.group import vouchers
    from finance_assets.group.register import group_named

    with opened_books() as books, log_in(books, person) as approver, approver.transaction():
        group = group_named(books, group_id)
        for number in set(numbers):
            vouchers.approve(approver, group, vouchers.numbered(books, group, number))
    print(f"Approved and posted {len(set(numbers)):,} voucher(s).")


@voucher.command()
def reject(
    group_id: GroupId,
    number: Number,
    person: PersonOption,
    reason: Annotated[str, typer.Option(help="Why, for the record.")],
) -> None:
    """Reject a waiting voucher, or withdraw your own."""
    from finance_assets.group import vouchers
    from finance_assets.group.register import group_named

    with opened_books() as books, log_in(books, person) as login:
        group = group_named(books, group_id)
        vouchers.reject(login, group, vouchers.numbered(books, group, number), reason)
    print(f"Voucher {number} is rejected.")


@voucher.command()
def reverse(
    group_id: GroupId,
    number: Number,
    person: PersonOption,
    date: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Default: the voucher's own date.")
    ] = None,
) -> None:
    """Prepare the mirror image of a posted voucher."""
    from finance_assets.group import vouchers
    from finance_assets.group.register import group_named

    with opened_books() as books, log_in(books, person) as preparer:
        group = group_named(books, group_id)
        found = vouchers.numbered(books, group, number)
        reversal = vouchers.reverse(preparer, group, found, date.date() if date else None)
    print(f"Its reversal, voucher {reversal}, waits for approval.")
