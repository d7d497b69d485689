"""The `voucher` commands."""

import json
from contextlib import closing
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import (
    AnyEntityOption,
    PersonOption,
    cause_of,
    log_in,
    opened_books,
    period_option,
    say,
)
from finance_assets.errors import Refused
from finance_assets.ledger import periods
from finance_assets.reports.formats import plain

if TYPE_CHECKING:
    from finance_assets.ledger.books import Books
    from finance_assets.stores.postgres import Postgres

app = typer.Typer(help="Read and decide on vouchers.", no_args_is_help=True)

VoucherId = Annotated[str, typer.Argument(metavar="ID")]
LINES_IN_A_TABLE = 200


@app.command("list")
def list_vouchers(
    entity: AnyEntityOption = None,
    period: Annotated[int | None, period_option("--period", "Only this month.")] = None,
    waiting: Annotated[bool, typer.Option("--waiting", help="Only those that wait for a decision.")] = False,
    format: FormatOption = Format.table,
) -> None:
    """List vouchers in the order in which they were prepared."""
    from finance_assets.ledger import vouchers
    from finance_assets.ledger.entities import entity_named

    with opened_books() as books:
        entity_id = entity and entity_named(books, entity).entity_id
        with closing(vouchers.streamed(books, entity_id, period, "WAITING" if waiting else None)) as found:
            headings = (vouchers.heading(books, voucher) for voucher in found)
            first = list(islice(headings, 1))
            emit(chain(first, headings), format, columns=list(chain(*first)))


@app.command()
def show(voucher_id: VoucherId, format: FormatOption = Format.table) -> None:
    """Show a voucher. As CSV or a workbook, all of its lines."""
    from finance_assets.ledger import attachments, review, vouchers

    with opened_books() as books:
        voucher = vouchers.find(books, voucher_id)
        details = vouchers.heading(books, voucher) | {"digest": voucher.digest, "reason": voucher.reason}
        notes = review.notes(books, voucher)
        if documents := attachments.listed(books.pg, [voucher])[voucher.id]:
            notes["documents"] = documents
        lines = vouchers.lines(
            books, voucher, voucher.line_count if format in ("csv", "xlsx") else LINES_IN_A_TABLE
        )
        if format == Format.json:
            print(
                json.dumps(
                    {**details, **notes, "first lines": list(lines)},
                    default=plain,
                    indent=1,
                )
            )
        elif format == Format.table:
            emit(
                {"field": name, "value": plain(value)} for name, value in details.items() if value is not None
            )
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
        bool, typer.Option("--all", help="Every waiting voucher that you did not prepare.")
    ] = False,
    entity: AnyEntityOption = None,
) -> None:
    """Approve vouchers. A person's is posted at once, a generated one when the close resumes."""
    from finance_assets.ledger import vouchers

    if everything == bool(voucher_ids):
        raise typer.BadParameter("Give either voucher ids or --all.")
    with opened_books() as books, log_in(books, person) as approver:
        if everything:
            approved = _approve_all(books, approver, entity, person.lower())
            counts = [group.vouchers for group in approved]
        else:
            approved = [vouchers.find(books, voucher_id) for voucher_id in dict.fromkeys(voucher_ids or [])]
            vouchers.approve(approver, approved)
            counts = [1] * len(approved)
        posted = sum(count for count, some in zip(counts, approved, strict=True) if not some.generated)
        print(f"Approved {sum(counts):,} voucher(s); {posted:,} posted.")
        if posted < sum(counts):
            say(
                "Generated vouchers are posted when the close resumes: by itself in Dagster, or by `finance close`."
            )
        _bring_to_journal(books, [some for some in approved if not some.generated])


def _approve_all(books: "Books", approver: "Postgres", entity_id: str | None, person: str) -> list[Any]:
    from finance_assets.ledger import vouchers
    from finance_assets.ledger.entities import chosen_entities

    entity_ids = [entity.entity_id for entity in chosen_entities(books, entity_id)]
    for each in entity_ids:
        books.pg.call("supersede_stale_vouchers", each)
    waiting = approver.row("vouchers/waiting_counts", entities=entity_ids)
    if waiting.own:
        message = (
            f"{person} prepared {waiting.own:,} waiting voucher(s), so a second person must approve them."
        )
        if not waiting.others:
            raise Refused(message)
        say(message)
    return vouchers.approve_waiting(approver, entity_ids)


def _bring_to_journal(books: "Books", posted: list[Any]) -> None:
    """Postgres already has them, so a fault here loses nothing: the next report or close does the same."""
    from finance_assets.ledger.chart import load_chart
    from finance_assets.ledger.entities import Month, entity_named
    from finance_assets.ledger.journal import refresh

    places = {(voucher.entity, periods.of(voucher.date), voucher.source) for voucher in posted}
    try:
        for entity_id in sorted({place[0] for place in places}):
            entity = entity_named(books, entity_id)
            sections = [
                Month(entity, period).section(source)
                for owner, period, source in sorted(places)
                if owner == entity_id
            ]
            refresh(books, entity, load_chart(books, entity.chart), sections)
    except Exception as error:
        say(f"Their lines will reach ClickHouse with the next report or close. {cause_of(error)}")


@app.command()
def attach(voucher_id: VoucherId, file: Path, person: PersonOption) -> None:
    """Attach a supporting document to a waiting voucher. It is sealed and archived with it."""
    from finance_assets.ledger import attachments, vouchers

    with opened_books() as books, log_in(books, person) as login, file.open("rb") as opened:
        content = opened.read(attachments.LARGEST_BYTES + 1)
        attachments.attach(login, vouchers.find(books, voucher_id), file.name, content)
    print(f"Attached {file.name}.")


@app.command()
def reject(voucher_id: VoucherId, person: PersonOption, reason: str = "") -> None:
    """Reject a waiting voucher, or withdraw your own."""
    from finance_assets.ledger import vouchers

    with opened_books() as books, log_in(books, person) as login:
        vouchers.reject(login, vouchers.find(books, voucher_id), reason)
    print(f"Rejected {voucher_id}.")


@app.command()
def reverse(
    voucher_id: VoucherId,
    person: PersonOption,
    date: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Default: the voucher's, unless finalised.")
    ] = None,
) -> None:
    """Prepare the voucher that undoes a posted one, at the same amounts. It waits for approval."""
    from finance_assets.ledger import vouchers

    with opened_books() as books, log_in(books, person) as preparer:
        reversal = vouchers.reverse(
            books, preparer, vouchers.find(books, voucher_id), date.date() if date else None
        )
    say(f"The reversal is dated {reversal.date}, and waits for a second person's approval:")
    print(reversal.id)
