"""The steps of a month's close, each with its controls. Each checks its own preconditions, so any can be run alone.

A step returns what to show, raises `Waiting`, or raises `ControlFailed`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import NamedTuple

from finance_assets.close import generated, sealing
from finance_assets.close.generated import VoucherKind
from finance_assets.close.kinds import KINDS
from finance_assets.close.run import CloseRun
from finance_assets.core import controls
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.checks import Check, Control, ControlFailed
from finance_assets.core.controls import Waiting, require
from finance_assets.core.entities import Month
from finance_assets.core.money import FunctionalAmount
from finance_assets.core.tables import Table
from finance_assets.errors import Refused
from finance_assets.messages import Message
from finance_assets.proof import cutoff, restores
from finance_assets.proof.balances import check_balances
from finance_assets.proof.journal import refresh
from finance_assets.proof.lines import ProvedLines
from finance_assets.reconcile.reconciliation import reconcile_all
from finance_assets.seal import archive, seals
from finance_assets.seal.audit import Audit
from finance_assets.seal.verify import BucketShelf
from finance_assets.vouchers import doubts, review, vouchers

LINES_SHOWN = 100
RESTORE_OBJECTS = Message("Restore those objects from a copy of the bucket, then execute this check again.")


@dataclass(frozen=True)
class Shown:
    """What a step has to show, by title."""

    facts: dict[str, str | int] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)


Work = Callable[[CloseRun, Month], Shown]


@dataclass(frozen=True)
class Step:
    work: Work
    # Every control that it requires. They are its checks in Dagster, and rows of the desk and the minutes.
    controls: tuple[Control, ...]
    # Evaluates those controls on the books as they stand, and freezes, posts and seals nothing.
    check: Callable[[CloseRun, Month], object]

    def __call__(self, run: CloseRun, month: Month) -> Shown:
        if not (done := next(run.done_ahead, None)):
            return self.work(run, month)
        assert done.controls == self.controls
        run.checks += done.checks
        if done.failure:
            raise ControlFailed(done.failure) if isinstance(done.failure, Check) else Refused(done.failure)
        return done.shown


def step(
    *required: Control, check: Callable[[CloseRun, Month], object] | None = None
) -> Callable[[Work], Step]:
    """Without `check`, the work itself changes no figure."""
    return lambda work: Step(work, required, check or work)


class SectionTotals(NamedTuple):
    section: str
    lines: int
    debit_lcy_minor: FunctionalAmount
    credit_lcy_minor: FunctionalAmount


def _check_cut_off(run: CloseRun, month: Month) -> None:
    if seals.month_states(run.books, month.entity, month.period)[-1].status == "OPEN":
        cutoff.compare(run.books, month)
    else:
        cut_off(run, month)


def _check_archive(run: CloseRun, month: Month) -> None:
    revision = seals.latest(run.books, month)
    if revision and revision.objects:
        faults = Audit(BucketShelf(run.books)).revision(revision.objects)
        require(
            run.books,
            month,
            controls.READ_BACK,
            revision.hash,
            [{"fault": fault} for fault in faults],
            RESTORE_OBJECTS,
        )


@step(controls.NOTHING_PENDING, controls.REPLICA_COMPLETE, check=_check_cut_off)
def cut_off(run: CloseRun, month: Month) -> Shown:
    restores.require_not_behind(run.books, month)
    cutoff.freeze(run.books, month)
    return Shown({"confirmed payments": cutoff.compare(run.books, month).tx_count})


@step(controls.COPIES_AGREE, controls.LINES_MATCH, controls.VOUCHERS_APPROVED)
def prove_lines(run: CloseRun, month: Month) -> Shown:
    lines = _month_lines(run, month)
    for control in prove_lines.controls:  # the lines could not have been brought up to date if one had failed
        require(run.books, month, control, lines.fingerprint)
    totals = [
        SectionTotals(
            state.section.name,
            state.summary.line_count,
            state.summary.debit_minor,
            state.summary.credit_minor,
        )
        for state in lines.filled
    ]
    return Shown(
        {"lines": sum(row.lines for row in totals)},
        {"by source": run.books.readable(totals, month.entity.currency)},
    )


@step(controls.BALANCES_MATCH, controls.DOUBLE_ENTRY, controls.ACCOUNTS_IN_CHART)
def prove_balances(run: CloseRun, month: Month) -> Shown:
    lines = _month_lines(run, month)
    check_balances(lines)
    return Shown()


@step(controls.ALL_LINES_PASS, *sealing.LAST_CONTROLS, check=sealing.check_month)
def seal(run: CloseRun, month: Month) -> Shown:
    books, currency = run.books, month.entity.currency
    restores.require_not_behind(books, month)
    sealing.seal_month(run, month, CONTROLS)
    revision = seals.latest(books, month)
    assert revision
    content = revision.seal
    totals = [
        SectionTotals(each["name"], each["line_count"], each["debit_minor"], each["credit_minor"])
        for each in content["sections"]
        if each["line_count"]
    ]
    return Shown(
        {
            "seal": revision.hash,
            "revision": revision.revision,
            "lines": content["line_count"],
            "digest of the lines": content["digest"],
            "previous seal": content["previous"] or "none: this is the first month",
        },
        {"sections": books.readable(totals, currency)},
    )


@step(controls.READ_BACK, check=_check_archive)
def write_archive(run: CloseRun, month: Month) -> Shown:
    revision = archive.archive_month(run.books, month)
    objects: Table = [
        {"file": name, "bytes": stored["size"], "key": stored["key"], "version": stored["version_id"]}
        for name, stored in sorted((revision.objects or {}).items())
    ]
    return Shown({"seal": revision.hash, "bucket": run.books.bucket.name}, {"objects": objects})


@step(controls.BANK_RECONCILED)
def reconcile_banks(run: CloseRun, month: Month) -> Shown:
    tables: dict[str, Table] = {}
    warnings: Table = []
    for view in reconcile_all(run.books, month):
        tables[f"{view.bank}: balances"] = view.tie()
        tables[f"{view.bank}: open items"] = list(map(view.shown, view.open_items(limit=LINES_SHOWN)))
        warnings += [{"account": str(view.bank), "warning": warning} for warning in view.warnings]
    require(run.books, month, controls.BANK_RECONCILED, "at the month's end", warnings)
    return Shown(tables=tables) if tables else Shown({"result": "No account has statements by this month."})


def _month_lines(run: CloseRun, month: Month) -> ProvedLines:
    chart = load_chart(run.books, month.entity.chart)
    states = refresh(run.books, month.entity, chart, month.sealed_sections())
    return ProvedLines(run.books, month, list(states.values()), run.answers)


def _book_vouchers(kinds: list[VoucherKind], run: CloseRun, month: Month) -> Shown:
    """The tables of the asset's last kind keep their plain titles."""
    due = [kind for kind in kinds if kind.applies(run.books, month)]
    if not due:
        return Shown({"result": f"No {kinds[-1].source.title} is due in this month."})
    tables: dict[str, Table] = {}
    for kind in due:
        _settle(run, month, kind)
        prefix = "" if kind is kinds[-1] else f"{kind.source.title}: "
        tables |= {
            prefix + title: table for title, table in _tables_of(run.books, month, kind, "POSTED").items()
        }
    return Shown(tables=tables) if tables else Shown({"result": "There was nothing to post."})


def _check_vouchers(kinds: list[VoucherKind], run: CloseRun, month: Month) -> None:
    """A month that is signed off is not held to rates or schedules that came later."""
    if seals.month_states(run.books, month.entity, month.period)[-1].status != "CLOSED":
        generated.require_settled(run.snapshot(month), KINDS[: KINDS.index(kinds[-1]) + 1])


def _settle(run: CloseRun, month: Month, kind: VoucherKind) -> None:
    # A finalised month stays current whatever changes later: the correction falls in a later month.
    if seals.is_current(run.books, month):
        return
    try:
        generated.settle(run, month, kind, after=KINDS[: KINDS.index(kind)])
    except Waiting as waiting:
        waiting.tables = _tables_of(run.books, month, kind, "WAITING")
        raise


def _tables_of(books: Books, month: Month, kind: VoucherKind, status: str) -> dict[str, Table]:
    found = [each for each in vouchers.generated(books, month, kind.source.name) if each.status == status]
    if not found:
        return {}
    return {
        "vouchers": [vouchers.heading(books, voucher) for voucher in found],
        "doubts": [{"doubt": doubt} for doubt in doubts.of_voucher(books, found[-1])],
        **review.notes(books, found[-1]),
        f"lines (the first {LINES_SHOWN})": list(vouchers.lines(books, found[-1], LINES_SHOWN)),
    }


# By the name of the asset that books them.
KINDS_BY_ASSET = {asset: list(kinds) for asset, kinds in groupby(KINDS, lambda kind: kind.asset)}
VOUCHER_STEPS = {
    asset: Step(
        partial(_book_vouchers, kinds),
        tuple(control for kind in kinds for control in kind.controls),
        partial(_check_vouchers, kinds),
    )
    for asset, kinds in KINDS_BY_ASSET.items()
}
STEPS = (cut_off, prove_lines, prove_balances, *VOUCHER_STEPS.values(), seal, write_archive)
CONTROLS: dict[str, Control] = {
    control.name: control for each in (*STEPS, reconcile_banks) for control in each.controls
}
