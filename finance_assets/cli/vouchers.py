"""The `voucher` commands."""

import json
from contextlib import closing
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import (
    WAITING,
    AnyEntityOption,
    PersonOption,
    cause_of,
    log_in,
    opened_books,
    period_option,
    say,
)
from finance_assets.core import periods
from finance_assets.errors import Refused
from finance_assets.reports.formats import plain

if TYPE_CHECKING:
    from finance_assets.core.books import Books
    from finance_assets.stores.postgres import Postgres
    from finance_assets.vouchers.vouchers import Approved

app = typer.Typer(help="Read and decide on vouchers.", no_args_is_help=True)

VoucherId = Annotated[str, typer.Argument(metavar="ID", help="Its id, or its number with --entity.")]
WhoseNumber = Annotated[str | None, typer.Option("--entity", help="Whose voucher a number names.")]
LINES_IN_A_TABLE = 200
DOUBTED_SHOWN = 50


@app.command("list")
def list_vouchers(
    entity: AnyEntityOption = None,
    period: Annotated[int | None, period_option("--period", "Only this month.")] = None,
    waiting: Annotated[bool, typer.Option("--waiting", help="Only those that wait for a decision.")] = False,
    format: FormatOption = Format.table,
) -> None:
    """List vouchers in the order in which they were prepared."""
    from finance_assets.core.entity_register import entity_named
    from finance_assets.vouchers import vouchers

    with opened_books() as books:
        entity_id = entity and entity_named(books, entity).entity_id
        with closing(vouchers.streamed(books, entity_id, period, "WAITING" if waiting else None)) as found:
            headings = (
                {**vouchers.heading(books, voucher), "doubts": list(map(str, doubts))}
                for voucher, doubts in found
            )
            if first := next(headings, None):
                emit(chain([first], headings), format, columns=list(first))
            else:
                emit([], format, columns=[])


@app.command()
def show(voucher_id: VoucherId, entity: WhoseNumber = None, format: FormatOption = Format.table) -> None:
    """Show a voucher. As CSV or a workbook, all of its lines."""
    from finance_assets.vouchers import attachments, doubts, review, vouchers

    with opened_books() as books:
        voucher = vouchers.find(books, voucher_id, entity)
        details = vouchers.heading(books, voucher) | {"digest": voucher.digest, "reason": voucher.reason}
        notes, doubted = review.notes(books, voucher), list(map(str, doubts.of_voucher(books, voucher)))
        if documents := attachments.listed(books.pg, [voucher])[voucher.id]:
            notes["documents"] = [dict(document) for document in documents]
        lines = vouchers.lines(
            books, voucher, voucher.line_count if format in ("csv", "xlsx") else LINES_IN_A_TABLE
        )
        if format == Format.json:
            print(
                json.dumps(
                    {**details, "doubts": doubted, **notes, "first lines": list(lines)},
                    default=plain,
                    indent=1,
                )
            )
        elif format == Format.table:
            emit(
                {"field": name, "value": plain(value)} for name, value in details.items() if value is not None
            )
            if doubted:
                print("\n  ".join(["\nDoubts", *doubted]))
            for title, table in notes.items():
                emit(table, title=f"\n{title.capitalize()}")
            partial = f": the first {LINES_IN_A_TABLE}; --format csv gives all"
            emit(lines, title=f"\nLines{partial if voucher.line_count > LINES_IN_A_TABLE else ''}")
        else:
            emit(lines, format, columns=list(next(vouchers.lines(books, voucher, 1))))


@app.command()
def approve(
    person: PersonOption,
    voucher_ids: Annotated[list[str] | None, typer.Argument(metavar="ID...")] = None,
    everything: Annotated[
        bool,
        typer.Option("--all", help="Every waiting voucher that you did not prepare, and that has no doubt."),
    ] = False,
    entity: AnyEntityOption = None,
) -> None:
    """Approve vouchers. A person's is posted at once, a generated one when the close resumes."""
    from finance_assets.vouchers import vouchers

    if everything == bool(voucher_ids):
        raise typer.BadParameter("Give either voucher ids or --all.")
    with opened_books() as books, log_in(books, person) as approver:
        if everything:
            approved = _approve_all(books, approver, entity, person.lower())
        else:
            named = (vouchers.find(books, voucher_id, entity) for voucher_id in voucher_ids or [])
            chosen = list({voucher.id: voucher for voucher in named}.values())
            vouchers.approve(approver, chosen)
            approved = [
                vouchers.Approved(each.entity, each.date, each.source, each.generated, 1) for each in chosen
            ]
        posted = [group for group in approved if not group.generated]
        print(f"Approved {_count(approved):,} voucher(s); {_count(posted):,} posted.")
        if len(posted) < len(approved):
            say(
                "Generated vouchers are posted when the close resumes: by itself in Dagster, or by `finance close`."
            )
        _bring_to_journal(books, posted)
        if everything and _name_doubted(books, entity, person.lower()):
            raise typer.Exit(WAITING)


def _count(groups: list["Approved"]) -> int:
    return sum(group.vouchers for group in groups)


def _name_doubted(books: "Books", entity_id: str | None, person: str) -> bool:
    """Those that `--all` has left. False if there are none."""
    from finance_assets.core.entity_register import entity_named
    from finance_assets.vouchers import vouchers

    entity_id = entity_id and entity_named(books, entity_id).entity_id
    with closing(vouchers.streamed(books, entity_id, None, "WAITING")) as waiting:
        doubted = (
            (voucher, doubts) for voucher, doubts in waiting if doubts and voucher.prepared_by != person
        )
        shown, more = list(islice(doubted, DOUBTED_SHOWN)), sum(1 for _ in doubted)
    for voucher, doubts in shown:
        say(
            "\n  ".join([f"{voucher.entity}: {voucher.name} ({voucher.id}) needs a look.", *map(str, doubts)])
        )
    if more:
        say(f"So do {more:,} more. `finance voucher list --waiting` has them all.")
    if shown:
        say("Reject what is wrong. Approve what is right by its id: `finance voucher approve ID --as USER`.")
    return bool(shown)


def _approve_all(
    books: "Books", approver: "Postgres", entity_id: str | None, person: str
) -> list["Approved"]:
    from finance_assets.core.entity_register import chosen_entities
    from finance_assets.vouchers import vouchers

    entity_ids = [entity.entity_id for entity in chosen_entities(books, entity_id)]
    for each in entity_ids:
        books.pg.call("supersede_stale_vouchers", each)
    waiting = approver.row("cli/status/waiting_counts", entities=entity_ids)
    if waiting.own:
        message = (
            f"{person} prepared {waiting.own:,} waiting voucher(s), so a second person must approve them."
        )
        if not waiting.others:
            raise Refused(message)
        say(message)
    return vouchers.approve_waiting(approver, entity_ids)


def _bring_to_journal(books: "Books", posted: list["Approved"]) -> None:
    """Postgres already has them, so a fault here loses nothing: the next report or close does the same."""
    from finance_assets.core.chart import load_chart
    from finance_assets.core.entities import Section
    from finance_assets.core.entity_register import entity_named
    from finance_assets.proof.journal import refresh

    places = {(group.entity, periods.of(group.date), group.source) for group in posted}
    try:
        for entity_id in sorted({group.entity for group in posted}):
            entity = entity_named(books, entity_id)
            sections = [
                Section(entity_id, period, source)
                for owner, period, source in sorted(places)
                if owner == entity_id
            ]
            refresh(books, entity, load_chart(books, entity.chart), sections)
    except Exception as error:
        say(f"Their lines will reach ClickHouse with the next report or close. {cause_of(error)}")


@app.command()
def attach(voucher_id: VoucherId, file: Path, person: PersonOption, entity: WhoseNumber = None) -> None:
    """Attach a supporting document to a waiting voucher. It is sealed and archived with it."""
    from finance_assets.vouchers import attachments, vouchers

    with opened_books() as books, log_in(books, person) as login, file.open("rb") as opened:
        content = opened.read(attachments.LARGEST_BYTES + 1)
        attachments.attach(login, vouchers.find(books, voucher_id, entity), file.name, content)
    print(f"Attached {file.name}.")


@app.command()
def reject(voucher_id: VoucherId, person: PersonOption, reason: str = "", entity: WhoseNumber = None) -> None:
    """Reject a waiting voucher, or withdraw your own."""
    from finance_assets.vouchers import vouchers

    with opened_books() as books, log_in(books, person) as login:
        vouchers.reject(login, vouchers.find(books, voucher_id, entity), reason)
    print(f"Rejected {voucher_id}.")


@app.command()
def reverse(
    voucher_id: VoucherId,
    person: PersonOption,
    date: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Default: the voucher's, unless finalised.")
    ] = None,
    entity: WhoseNumber = None,
) -> None:
    """Prepare the voucher that undoes a posted one, at the same amounts. It waits for approval."""
    from finance_assets.vouchers import vouchers

    with opened_books() as books, log_in(books, person) as preparer:
        reversal = vouchers.reverse(
            books, preparer, vouchers.find(books, voucher_id, entity), date.date() if date else None
        )
    say(f"The reversal is dated {reversal.date}, and waits for a second person's approval:")
    print(reversal.id)
