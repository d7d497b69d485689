"""An auditor's commands: `verify`, `archive` and `seal`."""

import json
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import (
    AnyEntityOption,
    EntityOption,
    FromOption,
    PeriodArgument,
    ToOption,
    opened_books,
    say,
)
from finance_assets.core import periods
from finance_assets.errors import Refused
from finance_assets.messages import verbatim
from finance_assets.reports.formats import plain

if TYPE_CHECKING:
    from finance_assets.seal.group_format import GroupSeal
    from finance_assets.seal.seal_format import Seal

archive = typer.Typer(help="The legal archive.", no_args_is_help=True)
seal = typer.Typer(help="The seals and their revisions.", no_args_is_help=True)

PROGRESS_MONTHS = 12


def verify(
    entity: AnyEntityOption = None,
    folder: Annotated[
        Path | None, typer.Option("--archive", help="Check this downloaded pack instead.")
    ] = None,
    signed: Annotated[
        str | None, typer.Option("--seal", help="A hash that the pack's chain must hold.")
    ] = None,
) -> None:
    """Hash every sealed line again, and name each month that differs from its seal."""
    if folder and entity:
        raise typer.BadParameter("A pack is checked whole: leave out --entity.")
    if signed is not None and not (folder and signed.strip()):
        raise typer.BadParameter("--seal takes a hash, and goes with --archive.")
    if folder:
        _verify_pack(folder, signed and signed.strip().lower())
    else:
        _verify_live(entity)


def _verify_live(entity_id: str | None) -> None:
    from finance_assets.core.entity_register import chosen_entities
    from finance_assets.seal import verify as live

    checked = differing = 0
    with opened_books() as books:
        of_entities = (
            (str(month), faults)
            for entity in chosen_entities(books, entity_id)
            for month, faults in live.verify(books, entity)
        )
        of_groups = (
            (f"{group_id} {periods.label(period)}", faults)
            for group_id, period, faults in (() if entity_id else live.verify_groups(books))
        )
        for month, faults in chain(of_entities, of_groups):
            checked += 1
            if faults:
                differing += 1
            for fault in faults:
                print(f"{month}: {fault}")
            if checked % PROGRESS_MONTHS == 0:
                say(f"{checked} months checked")
        strays = list(live.strays(books))
    if strays:
        raise Refused(verbatim("\n".join(strays)))
    if differing:
        raise Refused(f"{differing} of {checked} sealed month(s) differ from their seals.")
    print(f"{checked} sealed month(s) checked: the live ledger and the archive match the seals.")


def _verify_pack(folder: Path, signed: str | None) -> None:
    from finance_assets.local.offline import OfflineEngine
    from finance_assets.seal import pack

    verdict = pack.check(folder, OfflineEngine(), signed)
    if verdict.faults:
        print("\n".join(verdict.faults))
        raise Refused(
            "The pack does not match its seals. Download it again; if that fails too, it was altered."
        )
    _print_chains([(seal["entity"]["id"], seal_hash, seal) for seal_hash, seal in verdict.seals.items()])
    _print_chains([(seal["group"]["id"], seal_hash, seal) for seal_hash, seal in verdict.group_seals.items()])
    if not signed:
        say("A pack that was forged whole would pass too. Add --seal with the hash that was signed off.")
    for name in verdict.uncovered:
        say(f"Not vouched for by that seal: {name}")


def _print_chains(seals: list[tuple[str, str, "Seal | GroupSeal"]]) -> None:
    """Each comes with its owner's id and its hash."""
    seals.sort(key=lambda each: (each[0], each[2]["period"], each[2]["revision"]))
    for owner, found in groupby(seals, lambda each: each[0]):
        own = list(found)
        (_, _, first), (_, last_hash, last) = own[0], own[-1]
        extract = " (earlier months are not in the pack)" if first["previous"] else ""
        print(
            f"{owner}: {first['period']} to {last['period']} match their seals{extract}. Last seal: {last_hash}"
        )


@archive.command()
def download(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    entity: AnyEntityOption = None,
    group: Annotated[str | None, typer.Option(help="Only this group and its members.")] = None,
    first: FromOption = None,
    last: ToOption = None,
) -> None:
    """Copy the audit pack out of the bucket, every revision of it."""
    from finance_assets.core.entity_register import chosen_entities
    from finance_assets.group.register import all_groups, group_named
    from finance_assets.seal import pack

    if entity and group:
        raise typer.BadParameter("Give either --entity or --group.")
    with opened_books() as books:
        if group:
            groups = [group_named(books, group)]
            entities = [member.entity for member in groups[0].members]
        else:
            groups, entities = [] if entity else all_groups(books), chosen_entities(books, entity)
        for revision in pack.download(
            books, folder, entities, first, last, [each.group_id for each in groups]
        ):
            say(f"Copied {revision}")
    print(f"The pack is in {folder}. Check it anywhere with `finance verify --archive {folder}`.")


@archive.command()
def lock() -> None:
    """Lock every object that the books refer to, as after a move to another bucket."""
    from finance_assets.seal import retention

    with opened_books() as books:
        if missing := retention.lock_again(books):
            print("\n".join(missing))
            raise Refused(
                f"The bucket lacks these {len(missing):,} object(s), or has other content under their keys."
            )
        print(f"Every object that the books refer to is locked for {books.settings.retention_years} year(s).")


@seal.command("list")
def list_seals(
    entity: AnyEntityOption = None,
    first: FromOption = None,
    last: ToOption = None,
    format: FormatOption = Format.table,
) -> None:
    """List every revision of every seal."""
    from finance_assets.core.entity_register import chosen_entities
    from finance_assets.reports.seal_history import seal_list

    with opened_books() as books:
        emit(
            (row for each in chosen_entities(books, entity) for row in seal_list(books, each, first, last)),
            format,
        )


@seal.command()
def diff(
    period: PeriodArgument,
    entity: EntityOption,
    old: Annotated[int | None, typer.Option(min=1, help="Default: the revision before --new.")] = None,
    new: Annotated[int | None, typer.Option(min=1, help="Default: the latest revision.")] = None,
    format: FormatOption = Format.table,
) -> None:
    """Show what changed between two revisions of a month's seal, by account and voucher."""
    from finance_assets.core.entities import Month
    from finance_assets.core.entity_register import entity_named
    from finance_assets.reports.seal_history import seal_diff

    with opened_books() as books:
        changes = seal_diff(books, Month(entity_named(books, entity), period), old, new)
    if format == Format.json:
        print(json.dumps(changes, default=plain, indent=1))
    elif format == Format.table:
        for title, rows in changes.items():
            emit(rows, title=f"\n{title.capitalize()}{'' if title == 'revisions' else ' that changed'}")
    else:
        emit(({"what": title, **row} for title, rows in changes.items() for row in rows), format)
