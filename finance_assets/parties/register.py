"""The register of who each pseudonym is. Postgres decides who may read it, and logs each reading."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

from finance_assets.core.books import Books
from finance_assets.core.records import PartyRow, in_chunks
from finance_assets.errors import BadFile, Problem, Refused
from finance_assets.parties import tax_ids
from finance_assets.parties.party_keys import FIELDS, Keys
from finance_assets.stores.postgres import Postgres

ROW_BYTES = 500


class Register:
    """As one person reads it. It is refused at once without the role, or with the wrong secret."""

    def __init__(self, books: Books, person: Postgres) -> None:
        self.person, self.keys = person, Keys(books.settings)
        person.call("enter_register", "privacy", self.keys.fingerprint)

    def find(self, tax_id: str) -> dict[str, Any]:
        if not (found := self._having(tax_id, "find")):
            raise Refused("No party has that tax id.")
        return {name: self._described(found[0])[name] for name in ("party", "status", "name")}

    def show(self, party: int, blocked_too: bool = False) -> dict[str, Any]:
        if not (found := self._read("show", [party], blocked_too=blocked_too)):
            raise Refused("No party has that number. `finance party find` gives the number of a tax id.")
        return self._described(found[0])

    def correct(self, party: int, tax_id: str) -> None:
        with self.person.lock("parties"):
            details = self.show(party) | {"tax_id": tax_id}
            if others := [each.party for each in self._having(tax_id, "correct") if each.party != party]:
                raise Refused(f"That tax id is already that of party {others[0]}.")
            if tax_ids.stands_for(party, tax_id):
                raise Refused("That is the party's own number, which may not be its tax id.")
            self.person.call("correct_tax_id", self.keys.fingerprint, party, *self.keys.encrypted(details))

    def details(self, parties: Iterable[int], purpose: str, entity: str) -> dict[int, dict[str, str]]:
        return {each.party: self.keys.decrypted(each) for each in self._read(purpose, parties, entity=entity)}

    def import_rows(self, rows: list[PartyRow], path: Path, dry_run: bool = False) -> Counter[str]:
        """Count the rows that were `new`, `changed`, `unchanged` or `erased`."""
        counts: Counter[str] = Counter()
        problems, changes = [], []
        # Given pseudonyms come first, so that none of them is generated for another row.
        ordered = sorted(rows, key=lambda row: row.party is None)
        with self.person.lock("parties"):
            for chunk in in_chunks(ordered, lambda _: ROW_BYTES):
                lookups = [self.keys.lookup(row.tax_id) for row in chunk]
                stored = self._read("import", [row.party for row in chunk if row.party], lookups)
                known = {key: each for each in stored for key in (each.party, each.lookup) if key}
                for row, lookup in zip(chunk, lookups, strict=True):
                    try:
                        outcome, change = self._compared(row, known.get(lookup), known.get(row.party))
                    except ValueError as error:
                        problems.append(Problem(row.row, None, str(error)))
                        continue
                    counts[outcome] += 1
                    changes += [change] if change else []
            if problems:
                raise BadFile(path, problems)
            with self.person.transaction():
                for some in in_chunks([] if dry_run else changes, lambda _: ROW_BYTES):
                    self.person.call(
                        "save_parties", self.keys.fingerprint, *map(list, zip(*some, strict=True))
                    )
        return counts

    def _compared(self, row: PartyRow, by_tax_id: Any, by_number: Any) -> tuple[str, tuple[Any, ...]]:
        if row.party and tax_ids.stands_for(row.party, row.tax_id):
            raise ValueError("its party is its tax id, which is no pseudonym; leave party empty")
        if by_tax_id and row.party not in (None, by_tax_id.party):
            raise ValueError(f"its tax id is already that of party {by_tax_id.party}")
        if by_number and not by_tax_id and not by_number.is_purged:
            raise ValueError(
                f"party {by_number.party} is already registered with another tax id; "
                "`finance party correct` changes a mistyped one"
            )
        if (stored := by_tax_id or by_number) and stored.is_erased:
            return "erased", ()
        before = self.keys.decrypted(stored) if stored else {}
        after = {name: getattr(row, name) or before.get(name, "") for name in FIELDS}
        if after == before:
            return "unchanged", ()
        party = stored.party if stored else row.party
        return "changed" if by_tax_id else "new", (party, *self.keys.encrypted(after))

    def _having(self, tax_id: str, purpose: str) -> list[Any]:
        try:
            return self._read(purpose, lookups=[self.keys.lookup(tax_id)])
        except ValueError as error:
            raise Refused(f"That {error}.") from None

    def _described(self, stored: Any) -> dict[str, Any]:
        status = "purged" if stored.is_purged else "blocked" if stored.is_erased else "active"
        return {"party": stored.party, "status": status, **self.keys.decrypted(stored)}

    def _read(
        self,
        purpose: str,
        parties: Iterable[int] = (),
        lookups: Iterable[bytes] = (),
        entity: str | None = None,
        blocked_too: bool = False,
    ) -> list[Any]:
        wanted = list(parties), list(lookups)
        return self.person.call("read_parties", self.keys.fingerprint, *wanted, purpose, entity, blocked_too)


def erase(person: Postgres, party: int) -> date | None:
    """Returns the day from which its retention runs; None if the books never name it."""
    return person.value("erase_party", party)


def purge(books: Books) -> int:
    return books.pg.value("purge_parties", books.settings.retention_years)
