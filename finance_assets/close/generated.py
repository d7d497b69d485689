"""What the generated vouchers share: stage the complement, wait for approval, post."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from finance_assets.close.snapshot import ATTEMPTS, Snapshot, keeps_changing, take_snapshot
from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.chart import posting_faults
from finance_assets.core.controls import DOUBLE_ENTRY, Waiting, require
from finance_assets.core.entities import Month
from finance_assets.core.people import list_people
from finance_assets.core.voucher import Voucher
from finance_assets.errors import Refused
from finance_assets.proof import digests
from finance_assets.proof.cutoff import microseconds, new_salt
from finance_assets.vouchers import vouchers
from finance_assets.vouchers.doubts import Facts

STORED_LINES = {"lines": "${seal/verify/stored_lines}"}


class Target(NamedTuple):
    """A statement that gives the lines which all of a month's vouchers of one kind must add up to."""

    statement: str
    params: dict[str, Any]
    # The parameters of each part in which a large voucher is drafted, to bound its memory.
    parts: Sequence[dict[str, Any]] = ({},)


class VoucherKind(NamedTuple):
    name: str
    title: str
    applies: Callable[[Books, Month], bool]
    # Runs the controls that come before the voucher. None: there is nothing to post, and nothing posted.
    target: Callable[[Snapshot], Target | None]
    # Runs the controls that come after it.
    prove: Callable[[Snapshot], None]
    notes: Callable[[Snapshot], dict[str, Any]] = lambda snapshot: {}
    doubts: Callable[[Snapshot], list[Facts]] = lambda snapshot: []
    # A quicker way to know whether the complement has lines.
    is_due: Callable[[Snapshot], object] | None = None


def complement(snapshot: Snapshot, kind: str, target: Target) -> tuple[dict[str, str], dict[str, Any]]:
    booked = snapshot.month.generated_section(kind)
    whole = {"only": [], "slices": 1, "slice": 0}
    params = {
        **snapshot.month.params,
        **whole,
        **target.params,
        "booked_period": booked.period,
        "source": kind,
        "salt": new_salt(),
    }
    return {"target": f"${{{target.statement}}}"}, params


def is_settled(snapshot: Snapshot, kind: VoucherKind) -> bool:
    """True when nothing is left to post and the controls pass; an error when they fail."""
    if not kind.applies(snapshot.books, snapshot.month):
        return True
    if target := kind.target(snapshot):
        pieces, params = complement(snapshot, kind.name, target)

        def has_lines() -> bool:
            return bool(
                snapshot.books.clickhouse.rows("close/generated/first_of_complement", pieces, **params)
            )

        if kind.is_due(snapshot) if kind.is_due else snapshot.once(f"{kind.name} due", kind.name, has_lines):
            return False
    kind.prove(snapshot)
    return True


def require_settled(snapshot: Snapshot, kinds: Sequence[VoucherKind]) -> None:
    for kind in kinds:
        if not is_settled(snapshot, kind):
            raise Waiting(f"{snapshot.month} waits: its {kind.title} must be posted first.")


def settle(books: Books, month: Month, kind: VoucherKind, after: Sequence[VoucherKind]) -> None:
    """Post a kind's complement until none is left, or raise `Waiting` for its approval."""
    entity = month.entity.entity_id
    for _ in range(ATTEMPTS):
        books.pg.call("supersede_stale_vouchers", entity)
        snapshot = take_snapshot(books, month)
        require_settled(snapshot, after)
        voucher = _undecided(books, month, kind)
        if not voucher:
            if is_settled(snapshot, kind):
                return
            _stage(snapshot, kind)
            voucher = _undecided(books, month, kind)
        if voucher and voucher.status == "WAITING" and not books.ask_approval(voucher):
            raise Waiting(_who_approves(books, month, kind, voucher), page=f"/vouchers/{voucher.id}")
        if voucher:
            books.pg.call("post_generated_voucher", entity, voucher.id)
    raise keeps_changing(month)


def _undecided(books: Books, month: Month, kind: VoucherKind) -> Voucher | None:
    found = vouchers.generated(books, month, kind.name)
    return next((voucher for voucher in found if voucher.status in ("WAITING", "APPROVED")), None)


def _who_approves(books: Books, month: Month, kind: VoucherKind, voucher: Voucher) -> str:
    approvers = [
        person.login for person in list_people(books.pg) if person.enabled and "approver" in person.roles
    ]
    who = ", ".join(approvers) or "nobody yet: run `finance user add NAME --role approver`"
    return (
        f"{month} waits for approval of its {kind.title}. Who can approve: {who}. "
        f"Read it with `finance voucher show {voucher.id}`, "
        f"then run `finance voucher approve {voucher.id} --as USER`."
    )


def _stage(snapshot: Snapshot, kind: VoucherKind) -> None:
    """Write the lines to the bucket, and record the digest of what was read back from it."""
    books, month = snapshot.books, snapshot.month
    section = month.generated_section(kind.name)
    day = periods.first_day(section.period) if kind.name == "OPENING" else periods.last_day(month.period)
    earlier, instant = books.pg.row(
        "close/generated/generated_count",
        **month.params,
        kind=kind.name,
        day=day,
        timezone=month.entity.timezone,
    )
    voucher_id = uuid.uuid5(uuid.NAMESPACE_OID, f"{month.key}|{kind.name}|{earlier}")
    key = f"{section.entity}/{periods.label(month.period)}/vouchers/{kind.name}-{uuid.uuid4().hex}.parquet"
    with _draft(snapshot, kind) as (draft, totals):
        if not snapshot.still_stands():
            return
        _require_postable(snapshot, kind, totals)
        heading = {"voucher_id": voucher_id, "day": day, "instant_us": microseconds(instant)}
        books.clickhouse.run(
            "close/generated/stage", {"draft": draft}, **section._asdict(), **heading, file=key
        )
    staged = books.bucket.describe(key)
    address = books.bucket.address(staged)
    summary, _ = digests.of_lines(books.clickhouse, STORED_LINES, section, file=address, salt=0)
    books.bucket.lock(staged.key, staged.version_id)
    by_account = [
        {
            "account": row.account,
            "name": snapshot.chart.accounts[row.account].name,
            "debit_lcy_minor": row.debit,
            "credit_lcy_minor": row.credit,
        }
        for row in totals
    ]
    notes = {"totals": by_account, **kind.notes(snapshot)}
    voucher = {
        "tx_id": voucher_id,
        "entity_id": section.entity,
        "period": month.period,
        "accounting_date": day,
        "event_ts": instant,
        "kind": kind.name,
        "name": f"{kind.title[0].upper()}{kind.title[1:]} {periods.label(month.period)}",
        "line_count": summary.line_count,
        "total_minor": summary.debit_minor,
        "digest": summary.digest,
        "basis": snapshot.basis,
        "staged": staged._asdict(),
        "doubts": kind.doubts(snapshot),
        # Pairs keep the order of the columns, which jsonb would lose.
        "notes": [[title, [list(row.items()) for row in table]] for title, table in notes.items() if table],
    }
    books.pg.call("record_generated_voucher", voucher)


@contextmanager
def _draft(snapshot: Snapshot, kind: VoucherKind) -> Iterator[tuple[str, list[Any]]]:
    """A table that holds the complement, and its totals by account."""
    books, target = snapshot.books, kind.target(snapshot)
    assert target
    pieces, params = complement(snapshot, kind.name, target)
    owner = f"draft of {snapshot.month.key}"
    with books.pg.lock(owner):
        books.clickhouse.drop_abandoned(owner)
        with books.clickhouse.scratch("positions", owner) as draft:
            for part in target.parts:
                books.clickhouse.run("close/generated/draft", {**pieces, "into": draft}, **params | part)
            yield draft, books.clickhouse.rows("close/generated/draft_totals", {"draft": draft})


def _require_postable(snapshot: Snapshot, kind: VoucherKind, totals: list[Any]) -> None:
    month = snapshot.month
    if not totals:
        kind.prove(snapshot)  # something is due that the target does not give: the control names it
    if kind.name in ("SCHEDULED", "TAX"):  # the chart may have changed since the schedule was imported
        postings = [(row.account, month.entity.currency) for row in totals]
        if faults := posting_faults(snapshot.books, month.entity, postings):
            raise Refused(f"In {month}, {min(faults.values())}. Correct the schedule and close again.")
    if gap := sum(row.debit - row.credit for row in totals):
        offender = {"voucher": kind.title, "gap_lcy_minor": gap}
        require(snapshot.books, month, DOUBLE_ENTRY, snapshot.lines_through(kind.name), [offender])
    if too_large := [row.account for row in totals if row.largest_minor >= 2**63]:
        raise Refused(
            f"In {month}, a position on account {too_large[0]} is larger than one line can hold (2^63 minor "
            "units). Move part of it to another account or cost centre."
        )
