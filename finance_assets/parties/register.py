"""The register of who each pseudonym is. Postgres decides who may read it, and logs each reading."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

from finance_assets.core.books import Books
from finance_assets.core.records import PartyRow, in_chunks
from finance_assets.core.tables import Row
from finance_assets.errors import BadFile, Invalid, Problem, Refused
from finance_assets.messages import Message, Remedy
from finance_assets.parties import tax_ids
from finance_assets.parties.party_keys import FIELDS, Encrypted, Keys, StoredParty
from finance_assets.stores.postgres import Postgres

ROW_BYTES = 500


class Register:
    """As one person reads it. It is refused at once without the role, or with the wrong secret."""

    def __init__(self, books: Books, person: Postgres) -> None:
        self.person, self.keys = person, Keys(books.settings)
        person.call("enter_register", "privacy", self.keys.fingerprint)

    def find(self, tax_id: str) -> Row:
        if not (found := self._having(tax_id, "find")):
            raise Refused("No party has that tax id.")
        described = self._described(found[0])
        return {name: described[name] for name in ("party", "status", "name")}

    def show(self, party: int, blocked_too: bool = False) -> Row:
        return self._described(self._numbered(party, blocked_too))

    def correct(self, party: int, tax_id: str) -> None:
        with self.person.lock("parties"):
            details = self.keys.decrypted(self._numbered(party)) | {"tax_id": tax_id}
            if others := [each.party for each in self._having(tax_id, "correct") if each.party != party]:
                raise Refused("That tax id is already that of party {party}.", party=others[0])
            if tax_ids.stands_for(party, tax_id):
                raise Refused("That is the party's own number, which may not be its tax id.")
            self.person.call("correct_tax_id", self.keys.fingerprint, party, *self.keys.encrypted(details))

    def details(self, parties: Iterable[int], purpose: str, entity: str) -> dict[int, dict[str, str]]:
        return {each.party: self.keys.decrypted(each) for each in self._read(purpose, parties, entity=entity)}

    def import_rows(self, rows: list[PartyRow], path: Path, dry_run: bool = False) -> Counter[str]:
        """Count the rows that were `new`, `changed`, `unchanged` or `erased`."""
        counts: Counter[str] = Counter()
        problems = []
        changes: list[tuple[int | None, Encrypted]] = []
        # Given pseudonyms come first, so that none of them is generated for another row.
        ordered = sorted(rows, key=lambda row: row.party is None)
        with self.person.lock("parties"):
            for row, by_tax_id, by_number in self._with_stored(ordered):
                if fault := _clash(row, by_tax_id, by_number):
                    problems.append(Problem(row.row, None, fault))
                    continue
                stored = by_tax_id or by_number
                if stored and stored.is_erased:
                    counts["erased"] += 1
                elif details := self._changed_details(row, stored):
                    counts["changed" if by_tax_id else "new"] += 1
                    changes.append((stored.party if stored else row.party, self.keys.encrypted(details)))
                else:
                    counts["unchanged"] += 1
            if problems:
                raise BadFile(path, problems)
            if not dry_run:
                self._save(changes)
        return counts

    def _with_stored(
        self, rows: list[PartyRow]
    ) -> Iterator[tuple[PartyRow, StoredParty | None, StoredParty | None]]:
        """Each row with the party that has its tax id, and the one that has its number."""
        for chunk in in_chunks(rows, lambda _: ROW_BYTES):
            lookups = [self.keys.lookup(row.tax_id) for row in chunk]
            stored = self._read("import", [row.party for row in chunk if row.party], lookups)
            by_lookup = {each.lookup: each for each in stored}
            by_number = {each.party: each for each in stored}
            for row, lookup in zip(chunk, lookups, strict=True):
                yield row, by_lookup.get(lookup), by_number.get(row.party) if row.party else None

    def _changed_details(self, row: PartyRow, stored: StoredParty | None) -> dict[str, str] | None:
        """An empty cell keeps what is stored. None if the row changes nothing."""
        given, before = row._asdict(), self.keys.decrypted(stored) if stored else {}
        after = {name: given[name] or before.get(name, "") for name in FIELDS}
        return None if after == before else after

    def _save(self, changes: list[tuple[int | None, Encrypted]]) -> None:
        with self.person.transaction():
            for chunk in in_chunks(changes, lambda _: ROW_BYTES):
                self.person.call(
                    "save_parties",
                    self.keys.fingerprint,
                    [party for party, _ in chunk],
                    [each.lookup for _, each in chunk],
                    [each.wrapped_key for _, each in chunk],
                    [each.identity for _, each in chunk],
                    [each.contact for _, each in chunk],
                )

    def _numbered(self, party: int, blocked_too: bool = False) -> StoredParty:
        if not (found := self._read("show", [party], blocked_too=blocked_too)):
            raise Refused(
                "No party has that number.",
                remedy=Remedy("`finance party find` gives the number of a tax id."),
            )
        return found[0]

    def _having(self, tax_id: str, purpose: str) -> list[StoredParty]:
        try:
            return self._read(purpose, lookups=[self.keys.lookup(tax_id)])
        except Invalid as error:
            raise Refused("That {cause}.", cause=error.message) from None

    def _described(self, stored: StoredParty) -> Row:
        status = "active"
        if stored.is_purged:
            status = "purged"
        elif stored.is_erased:
            status = "blocked"
        return {"party": stored.party, "status": status, **self.keys.decrypted(stored)}

    def _read(
        self,
        purpose: str,
        parties: Iterable[int] = (),
        lookups: Iterable[bytes] = (),
        entity: str | None = None,
        blocked_too: bool = False,
    ) -> list[StoredParty]:
        wanted = list(parties), list(lookups)
        rows = self.person.call("read_parties", self.keys.fingerprint, *wanted, purpose, entity, blocked_too)
        return [StoredParty(*row) for row in rows]


def _clash(row: PartyRow, by_tax_id: StoredParty | None, by_number: StoredParty | None) -> Message | None:
    """A pseudonym and a tax id belong to each other alone."""
    if row.party and tax_ids.stands_for(row.party, row.tax_id):
        return Message("its party is its tax id, which is no pseudonym; leave party empty")
    if by_tax_id and row.party not in (None, by_tax_id.party):
        return Message("its tax id is already that of party {party}", party=by_tax_id.party)
    if by_number and not by_tax_id and not by_number.is_purged:
        return Message(
            "party {party} is already registered with another tax id",
            party=by_number.party,
            remedy=Remedy("`finance party correct` changes a mistyped one"),
        )
    return None


def erase(person: Postgres, party: int) -> date | None:
    """Returns the day from which its retention runs; None if the books never name it."""
    return person.value("erase_party", party)


def purge(books: Books) -> int:
    return books.pg.value("purge_parties", books.settings.retention_years)
