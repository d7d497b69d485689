"""Exchanges a journal's tax ids for pseudonyms, before anything else sees its rows."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from finance_assets.core.books import Books
from finance_assets.core.records import JournalRow, in_chunks, stop_if_hopeless
from finance_assets.errors import BadFile, Problem
from finance_assets.messages import Message, Remedy
from finance_assets.parties import tax_ids
from finance_assets.parties.party_keys import Keys
from finance_assets.stores.postgres import Postgres

ROW_BYTES = 1000
REFUSED_PARTY = -1
LOOKS_LIKE_A_TAX_ID = Message(
    "it is as long as a tax id, and no known party has this number",
    remedy=Remedy(
        "register the party with `finance import parties`, or give its tax id beside its number, "
        "in a column named tax_id",
        desk="have the party registered, or give its tax id beside its number, in a column named tax_id",
    ),
)


class _Registered(NamedTuple):
    party: int
    is_erased: bool


def with_pseudonyms(
    books: Books, preparer: Postgres, rows: Iterable[JournalRow], path: Path
) -> Iterator[JournalRow]:
    """A bad file raises after its last row. Until then a refused row comes too, for its other checks."""
    problems = []
    for chunk in in_chunks(rows, lambda row: ROW_BYTES + len(row.reference) + len(row.description)):
        numbers = [number for number in {row.party for row in chunk} if len(str(number)) >= tax_ids.SHORTEST]
        doubtful = preparer.call("doubtful_pseudonyms", numbers) if numbers else []
        readings = {number: tax_ids.readings(number) for (number,) in doubtful}
        written = {row.tax_id for row in chunk if row.tax_id}
        found = _registered(books, preparer, written.union(*readings.values()))
        mistaken = {number for number, each in readings.items() if each & found.keys()}
        unknown = _unknown(preparer, [n for n in numbers if len(str(n)) in tax_ids.USUAL_LENGTHS])
        for row in chunk:
            registered = found.get(row.tax_id)
            if problem := _problem(row, registered, row.party in mistaken, row.party in unknown):
                problems.append(problem)
                yield row._replace(party=REFUSED_PARTY, tax_id="")
            elif row.tax_id:
                yield row._replace(party=registered.party if registered else row.party, tax_id="")
            else:
                yield row
        stop_if_hopeless(path, problems)
    if problems:
        raise BadFile(path, problems)


def _problem(
    row: JournalRow, registered: _Registered | None, is_mistaken: bool, is_unknown: bool
) -> Problem | None:
    if is_mistaken:
        cause = Message("it is a registered tax id, not a party's number; put it in a column named tax_id")
        return Problem(row.row, "party", cause)
    if not row.tax_id:
        # On a broken row, the tax id may be what could not be read.
        return Problem(row.row, "party", LOOKS_LIKE_A_TAX_ID) if is_unknown and not row.is_broken else None
    if row.party and tax_ids.stands_for(row.party, row.tax_id):
        return Problem(row.row, "party", Message("it is the row's tax id; leave party empty"))
    if (registered or not row.party) and (fault := _fault(row, registered)):
        return Problem(row.row, "tax_id", fault)
    return None


def _unknown(preparer: Postgres, numbers: list[int]) -> set[int]:
    return {number for (number,) in preparer.call("unknown_parties", numbers)} if numbers else set()


def _registered(books: Books, preparer: Postgres, wanted: set[str]) -> dict[str, _Registered]:
    if not wanted:
        return {}
    keys = Keys(books.settings)
    lookups = {tax_id: keys.lookup(tax_id) for tax_id in wanted}
    found = {
        row.lookup: _Registered(row.party, row.is_erased)
        for row in preparer.call("pseudonyms_of", keys.fingerprint, list(lookups.values()))
    }
    return {tax_id: found[lookup] for tax_id, lookup in lookups.items() if lookup in found}


def _fault(row: JournalRow, registered: _Registered | None) -> Message | None:
    if not registered:
        return Message(
            "no party has this tax id",
            remedy=Remedy(
                "register it with `finance import parties`",
                desk="have someone with the privacy role register it",
            ),
        )
    if registered.is_erased:
        return Message("its party asked for erasure, and can be named only by its number")
    if row.party not in (0, registered.party):
        return Message("it is the tax id of another party than the row's")
    return None
