"""What the generated vouchers share: stage what is missing from the target, wait for approval, post."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from finance_assets.close import staging
from finance_assets.close.complement import Target, first_lines
from finance_assets.close.run import CloseRun
from finance_assets.close.snapshot import ATTEMPTS, Snapshot, keeps_changing
from finance_assets.core.books import Books
from finance_assets.core.checks import Control
from finance_assets.core.controls import Waiting
from finance_assets.core.entities import Month
from finance_assets.core.people import approvers_of
from finance_assets.core.sources import Source
from finance_assets.core.voucher import Voucher
from finance_assets.messages import Message, Remedy
from finance_assets.vouchers import vouchers
from finance_assets.vouchers.doubts import Facts
from finance_assets.vouchers.notes import Notes


@dataclass(frozen=True, kw_only=True)
class VoucherKind:
    source: Source
    # The Dagster asset that books it, and what that says of it. Neighbours may share one.
    asset: str
    description: str
    # The assets that it reads, beside the step before it.
    inputs: tuple[str, ...] = ()
    # Every control that `target` and `prove` require.
    controls: tuple[Control, ...]
    applies: Callable[[Books, Month], bool]
    # Runs the controls that come before the voucher. None: there is nothing to post, and nothing posted.
    target: Callable[[Snapshot], Target | None]
    # Runs the controls that come after it.
    prove: Callable[[Snapshot], None]
    # What its approver is shown.
    notes: Callable[[Snapshot], Notes] = lambda snapshot: {}
    doubts: Callable[[Snapshot], list[Facts]] = lambda snapshot: []
    # A quicker way to know whether anything is left to post.
    is_due: Callable[[Snapshot], bool] | None = None


def is_settled(snapshot: Snapshot, kind: VoucherKind) -> bool:
    """True when nothing is left to post and the controls pass; an error when they fail."""
    return not kind.applies(snapshot.books, snapshot.month) or _is_met(snapshot, kind, kind.target(snapshot))


def _is_met(snapshot: Snapshot, kind: VoucherKind, target: Target | None) -> bool:
    if target:
        is_due = kind.is_due(snapshot) if kind.is_due else first_lines(snapshot, kind.source, target)
        if is_due:
            return False
    kind.prove(snapshot)
    return True


def require_settled(snapshot: Snapshot, kinds: Sequence[VoucherKind]) -> None:
    for kind in kinds:
        if not is_settled(snapshot, kind):
            title = Message(kind.source.title)
            raise Waiting(
                "{month} waits: its {voucher} must be posted first.", month=snapshot.month, voucher=title
            )


def settle(run: CloseRun, month: Month, kind: VoucherKind, after: Sequence[VoucherKind]) -> None:
    """Post a kind's complement until none is left, or raise `Waiting` for its approval."""
    books, entity = run.books, month.entity.entity_id
    for _ in range(ATTEMPTS):
        books.pg.call("supersede_stale_vouchers", entity)
        snapshot = run.snapshot(month)
        require_settled(snapshot, after)
        voucher = _undecided(books, month, kind)
        if not voucher:
            target = kind.target(snapshot)
            if not (target and _is_likely_due(snapshot, kind) and _propose(snapshot, kind, target)):
                if _is_met(snapshot, kind, target):
                    return
                assert target
                _require_not_rejected(books, month, kind)
                if not _propose(snapshot, kind, target):
                    kind.prove(snapshot)  # the control names what is due, though the target does not give it
            voucher = _undecided(books, month, kind)
        if not voucher:  # the books changed while it was being drafted
            continue
        if voucher.status == "WAITING" and not (run.ask_approval and run.ask_approval(voucher)):
            raise _waiting_for_approval(books, month, kind, voucher)
        books.pg.call("post_generated_voucher", entity, voucher.id)
    raise keeps_changing(month)


def _is_likely_due(snapshot: Snapshot, kind: VoucherKind) -> bool:
    """Asking whether a voucher is due costs as much as drafting it, so a month's first is drafted at once."""
    return not kind.is_due and not vouchers.generated(snapshot.books, snapshot.month, kind.source.name)


def _undecided(books: Books, month: Month, kind: VoucherKind) -> Voucher | None:
    found = vouchers.generated(books, month, kind.source.name)
    return next((voucher for voucher in found if voucher.status in ("WAITING", "APPROVED")), None)


def _require_not_rejected(books: Books, month: Month, kind: VoucherKind) -> None:
    if rejected := books.pg.row("close/generated/standing_rejection", **month.params, kind=kind.source.name):
        raise Waiting(
            "{month} waits: {who} rejected its {voucher}.",
            month=month,
            who=rejected.decided_by,
            voucher=Message(kind.source.title),
            page=f"/vouchers/{rejected.id}",
            remedy=Remedy(
                "Correct the books, or close it again.",
                desk="Correct the books, or request the close again.",
                dagster="A preparer corrects the books, or launches the job `close` to propose it again.",
            ),
        )


def _propose(snapshot: Snapshot, kind: VoucherKind, target: Target) -> bool:
    """False if the target leaves nothing to post."""
    with staging.drafted(snapshot, kind.source, target) as draft:
        if not snapshot.still_stands():
            return True
        if not draft.totals:
            return False
        staged = staging.stage(snapshot, draft)
    staging.record(snapshot, draft, staged, kind.notes(snapshot), kind.doubts(snapshot))
    return True


def _waiting_for_approval(books: Books, month: Month, kind: VoucherKind, voucher: Voucher) -> Waiting:
    approvers = approvers_of(books.pg, month.entity.entity_id)
    add_one = Remedy("run `finance user add NAME --role approver`", desk="ask an engineer to add an approver")
    return Waiting(
        "{month} waits for approval of its {voucher}. Who can approve: {who}.",
        month=month,
        voucher=Message(kind.source.title),
        who=approvers or Message("nobody yet", remedy=add_one),
        id=voucher.id,
        page=f"/vouchers/{voucher.id}",
        remedy=Remedy(
            "Read it with `finance voucher show {id}`, then run `finance voucher approve {id} --as USER`.",
            dagster="Approve it on the desk, or with `finance voucher approve {id} --as USER`. "
            "The close then goes on by itself.",
        ),
    )
