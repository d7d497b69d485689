"""Where a section's lines come from: what they are proved against, and restored from."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, TypedDict
from uuid import UUID

from finance_assets.core.books import Books
from finance_assets.core.controls import LINES_MATCH, VOUCHERS_APPROVED, Fault
from finance_assets.core.entities import Month, Section
from finance_assets.core.sources import OPERATION
from finance_assets.messages import Message
from finance_assets.proof import cutoff, digests
from finance_assets.proof.digests import Summary, VoucherDigest
from finance_assets.proof.pairs import Pairs
from finance_assets.proof.progress import microseconds
from finance_assets.stores.bucket import Stored


class Overtaken(Exception):
    """Lines arrived between two reads, as when a slow transaction commits below the horizon. They may well be right."""


class Sealed(TypedDict):
    """What a seal says of a section."""

    line_count: int
    digest: str
    buckets: int | None


class WrongLine(NamedTuple):
    tx_id: UUID
    line_no: int
    account: str
    fault: Message


class WrongVoucher(NamedTuple):
    voucher: str
    fault: Message


class Posted(NamedTuple):
    """A generated voucher, or all those of people together."""

    line_count: int
    # These three only where its lines are in the bucket.
    staged: dict[str, Any] | None
    decided_by: str | None
    posted_at: datetime | None


class Transactions:
    """The replica, once Postgres has shown it complete. A sealed section needs it only for a repair."""

    control = LINES_MATCH

    def __init__(self, books: Books, month: Month, sealed: Sealed | None) -> None:
        self.books, self.month, self.sealed = books, month, sealed
        self.salt = cutoff.new_salt() if sealed else self.agreed.salt
        self.horizon = None if sealed else self.agreed.horizon
        self.params = {
            **month.section(OPERATION)._asdict(),
            "salt": self.salt,
            "horizon_us": microseconds(self.horizon),
            "buckets": sealed and sealed["buckets"],
        }
        self.line_count = sealed["line_count"] if sealed else 2 * self.agreed.tx_count

    @cached_property
    def agreed(self) -> cutoff.Agreed:
        return cutoff.compare(self.books, self.month)

    @property
    def pairs(self) -> Pairs | None:
        return None if self.sealed else self.agreed.pairs

    def differences(
        self, lines: dict[str, str], balances: str, summary: Summary
    ) -> list[WrongLine] | list[Fault]:
        if self.sealed and summary.digest == self.sealed["digest"]:
            return []
        # Also for a sealed month: no line is touched on the word of an incomplete replica.
        agreed = self.agreed
        if not self.sealed and (summary.line_count, summary.checksum) == (self.line_count, agreed.checksum):
            return []
        missing, wrong = Message("is missing"), Message("is not what its transaction implies")
        named = [
            WrongLine(row.tx_id, row.line_no, row.account, missing if row.is_missing else wrong)
            for row in self.books.clickhouse.rows("proof/origins/1c_differing_lines", lines, **self.params)
        ]
        if self.horizon and not named:
            raise Overtaken
        if not named:  # the replica may have been damaged since it was compared: that names the rows
            cutoff.compare(self.books, self.month)
        return named or [Fault(Message("the lines differ from those that were sealed or counted"))]

    def load(self, table: str) -> None:
        _ = self.agreed
        self.books.clickhouse.run("proof/origins/derive_lines", {"into": table}, **self.params, since_us=0)

    def catch_up(self) -> None:
        """After a swap in an open month, restore the lines that CDC wrote past the horizon meanwhile."""
        if since_us := self.params["horizon_us"]:
            params = {**self.params, "horizon_us": 0, "since_us": since_us}
            self.books.clickhouse.run(
                "proof/origins/derive_lines", {"into": "finance.journal_entries"}, **params
            )


class Vouchers:
    """The posted vouchers numbered after one and through another, with the digests that were approved."""

    control = VOUCHERS_APPROVED
    horizon = pairs = None

    def __init__(self, books: Books, section: Section, after: int, through: int, salt: int) -> None:
        self.books, self.salt = books, salt
        self.params = {**section._asdict(), "after": after, "through": through, "salt": salt, "horizon_us": 0}
        self.vouchers = books.pg.records(Posted, "proof/origins/posted_in_section", **self.params)
        self.line_count = sum(voucher.line_count for voucher in self.vouchers)

    def differences(self, lines: dict[str, str], balances: str, summary: Summary) -> list[WrongVoucher]:
        approved = self.books.pg.batches("proof/origins/approved_digests", **self.params)
        found = self.books.clickhouse.stream_records(
            VoucherDigest, "proof/origins/voucher_digests", digests.balances_in(balances), **self.params
        )
        return voucher_differences((row for some in approved for row in some), found)

    def load(self, table: str) -> None:
        if any(not voucher.staged for voucher in self.vouchers):
            self.books.clickhouse.load_csv(
                table, self.books.pg.copy_out("proof/origins/copy_posted_lines", **self.params)
            )
        for voucher in self.vouchers:
            if voucher.staged:
                self.books.clickhouse.run(
                    "proof/origins/load_staged",
                    {"into": table},
                    file=self.books.bucket.address(Stored(**voucher.staged)),
                    posted_by=voucher.decided_by,
                    posted_at_us=microseconds(voucher.posted_at),
                )

    def catch_up(self) -> None:
        """Nothing but the close writes voucher lines."""


Origin = Transactions | Vouchers


def voucher_differences(
    approved: Iterable[VoucherDigest], found: Iterable[VoucherDigest]
) -> list[WrongVoucher]:
    """There can be millions, in any order, and an offline audit has no server: so they meet in a temporary file."""
    with closing(sqlite3.connect("")) as spill:
        spill.execute("CREATE TABLE digests (id, digest, is_approved)")
        for is_approved, rows in ((True, approved), (False, found)):
            # As text: a pack could say null, which no comparison would find different.
            given = ((str(row.id), str(row.digest), is_approved) for row in rows)
            spill.executemany("INSERT INTO digests VALUES (?, ?, ?)", given)
        wrong = spill.execute(
            "SELECT id, min(is_approved), max(is_approved) FROM digests GROUP BY id "
            "HAVING min(is_approved) = max(is_approved) OR min(digest) <> max(digest) ORDER BY id LIMIT 50"
        ).fetchall()
    faults = {
        (True, True): Message("is posted, but its lines are missing"),
        (False, False): Message("has lines here, but was not approved and posted for this month"),
        (False, True): Message("has other lines than those approved"),
    }
    return [WrongVoucher(id, faults[has_no_lines, is_approved]) for id, has_no_lines, is_approved in wrong]
