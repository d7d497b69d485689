"""Compares the live ledger and the bucket with the seals, rehashing every line. It changes no figure."""

import json
from ast import literal_eval
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity, Month, Section
from finance_assets.proof import digests, restores
from finance_assets.proof.digests import LIVE_BALANCES, LIVE_LINES, Engine, Summary
from finance_assets.proof.journal import disagreeing_copies
from finance_assets.proof.sections import parts_of, stray_partitions
from finance_assets.seal import seals
from finance_assets.seal.audit import Audit, matches, sealed_section
from finance_assets.seal.group_audit import GroupAudit
from finance_assets.seal.seal_format import SEAL, SealedSection, sha256
from finance_assets.seal.seals import GroupRevision, Revision
from finance_assets.stores import replica, shortfall
from finance_assets.stores.bucket import Stored
from finance_assets.stores.clickhouse import EVERY


class BucketShelf:
    lines = "${seal/verify/stored_lines}"
    balances = "${seal/archive/stored_balances}"

    def __init__(self, books: Books) -> None:
        self.bucket = books.bucket
        self.engine: Engine = books.clickhouse

    def holds(self, stored: Stored) -> bool:
        return self.bucket.holds(stored)

    def content(self, stored: Stored) -> Iterator[bytes]:
        return self.bucket.content(stored)

    def address(self, stored: Stored) -> str:
        return self.bucket.address(stored)


def verify(books: Books, entity: Entity) -> Iterator[tuple[Month, list[str]]]:
    """Each sealed month, with what differs in it."""
    audit = Audit(BucketShelf(books))
    history = seals.revisions(books, entity)
    audit.seals |= {revision.hash: revision.seal for revision in history}
    for period in sorted({revision.period for revision in history}):
        month = Month(entity, period)
        revisions = [revision for revision in history if revision.period == period]
        faults = list(_live_faults(books, month, revisions[-1], audit.salt))
        for revision in revisions:
            if revision is revisions[-1] and not revision.objects:
                faults.append("its seal is not archived: run `finance close`")
            faults += _stored_faults(audit, revision)
            faults += audit.links(revision.hash)
        yield month, faults


def verify_groups(books: Books) -> Iterator[tuple[str, int, list[str]]]:
    """Each group's sealed months, with what differs in them. `verify` checks the seals that they rest on."""
    for (group_id,) in books.pg.rows("seal/verify/sealed_groups"):
        audit, history = GroupAudit(BucketShelf(books)), seals.group_revisions(books, group_id)
        audit.seals |= {revision.hash: revision.seal for revision in history}
        hashes = [seal_hash for seal in audit.seals.values() for seal_hash in seal["members"].values()]
        found = books.pg.rows("seal/verify/member_seals", hashes=hashes)
        members = {row.seal_hash: json.loads(row.content) for row in found}
        for period, revisions in groupby(history, lambda revision: revision.period):
            faults: list[str] = []
            for revision in revisions:
                if not revision.objects:
                    faults.append("its seal is not archived: run `finance group close`")
                faults += [*_stored_faults(audit, revision), *audit.links(revision.seal, members)]
            yield group_id, period, faults


def strays(books: Books) -> Iterator[str]:
    """What ClickHouse or the bucket holds, and Postgres knows nothing of."""
    restores.find_lost_seals(books)
    proved = {row.period for row in books.pg.rows("seal/verify/proved_periods")}
    for period in set(replica.periods_held(books.pg, books.clickhouse)) - proved:
        shortfall.is_behind(books.pg, books.clickhouse, period)
    for section in restores.voucher_sections(books):
        restores.find_unknown_vouchers(books, section)
    if obstacle := shortfall.obstacle(books.pg):
        yield str(obstacle)
    for table, partition in stray_partitions(books):
        entity, period, source = literal_eval(partition)
        place = f"{entity!r} {periods.label(period)} {source!r}"
        yield f"{table} has rows under {place}, which is part of no entity's books: run `finance rebuild`"


def _stored_faults(audit: Audit | GroupAudit, revision: Revision | GroupRevision) -> Iterator[str]:
    if sha256(revision.text) != revision.hash:
        yield f"the seal of revision {revision.revision} does not have its own hash"
    if not revision.objects:
        return
    if revision.objects[SEAL]["sha256"] != revision.hash:
        yield f"the archive of revision {revision.revision} holds another seal"
    else:
        yield from (f"in the bucket, {fault}" for fault in audit.revision(revision.objects))


def _live_faults(books: Books, month: Month, revision: Revision, salt: int) -> Iterator[str]:
    seal, label = revision.seal, periods.label(month.period)
    parts = books.clickhouse.parts(month.entity.entity_id)
    for sealed in seal["sections"]:
        section = sealed_section(seal, sealed)
        posted = books.pg.rows("proof/origins/posted_in_section", **section._asdict(), after=0, through=EVERY)
        has_rows = sealed["line_count"] or any(parts_of(section, parts))
        if sum(voucher.line_count for voucher in posted) > sealed["line_count"]:
            yield f"{section.source} vouchers were posted after its seal: run `finance close {label}`"
        elif has_rows and (fault := _section_fault(books, section, sealed, salt)):
            if books.pg.row("proof/journal/sealed_section", **month.params, name=section.name):
                yield f"{fault}: run `finance rebuild --from {label} --to {label}`"
            else:
                yield f"it was reopened, and {fault}: run `finance close {label}`"


def _section_fault(books: Books, section: Section, sealed: SealedSection, salt: int) -> str | None:
    params: dict[str, Any] = {"salt": salt, "horizon_us": 0, "buckets": sealed["buckets"]}
    summary, _ = digests.of_lines(books.clickhouse, LIVE_LINES, section, **params)
    if not matches(summary, sealed):
        counts = f"{summary.line_count:,} lines, {sealed['line_count']:,} sealed"
        return f"its {section.source} lines differ from the seal ({counts})"
    if copies := disagreeing_copies(books, summary.line_count, **section._asdict(), **params):
        return f"copies of line {copies[0].line_no} of {copies[0].tx_id} disagree"
    if _balances_differ(digests.of_balances(books.clickhouse, LIVE_BALANCES, section, salt), summary):
        return f"its {section.source} balances are not the sums of its lines"
    return None


def _balances_differ(stored: Summary, rehashed: Summary) -> bool:
    return (stored.digest, stored.balances_checksum) != (rehashed.digest, rehashed.balances_checksum)
