"""Seals a month: an append-only record of its lines, chained to the month before."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

from finance_assets.close.documents import sealed_documents
from finance_assets.close.figures import AccountFigures, Figures
from finance_assets.close.generated import require_settled
from finance_assets.close.kinds import KINDS
from finance_assets.close.run import CloseRun
from finance_assets.close.snapshot import ATTEMPTS, Snapshot, keeps_changing
from finance_assets.core import periods
from finance_assets.core.chart import Chart
from finance_assets.core.checks import Control, ControlFailed
from finance_assets.core.controls import ALL_LINES_PASS, ROLLS_FORWARD, require
from finance_assets.core.entities import Month
from finance_assets.core.sources import OPENING
from finance_assets.core.tables import Record
from finance_assets.proof import digests
from finance_assets.proof.balances import check_balances
from finance_assets.proof.lines import ProvedLines
from finance_assets.proof.sections import SectionState
from finance_assets.seal import seals
from finance_assets.seal.seal_format import (
    FORMAT,
    Seal,
    SealedSection,
    TrialBalanceRow,
    as_text,
    broken_roll_forward,
    sha256,
)
from finance_assets.stores.documents import Document, save


def seal_month(run: CloseRun, month: Month, controls: Mapping[str, Control]) -> None:
    """Append a revision, unless the latest is current. It lists those of the controls that the month passed."""
    books = run.books
    for _ in range(ATTEMPTS):
        if seals.is_current(books, month):
            return
        snapshot = run.snapshot(month)
        _check_lines(snapshot)
        require_settled(snapshot, KINDS)
        trial_balance = _trial_balance(snapshot)
        offenders = {control: find(snapshot) for control, find in LAST_CONTROLS.items()}
        if snapshot.still_stands():
            for control, rows in offenders.items():
                require(books, month, control, snapshot.through(OPENING).fingerprint, rows)
            if _record(snapshot, trial_balance, controls):
                return
    raise keeps_changing(month)


def check_month(run: CloseRun, month: Month) -> None:
    """The controls of a month that is sealed, or is ready to be."""
    snapshot = run.snapshot(month)
    if not seals.is_current(run.books, month):
        require_settled(snapshot, KINDS)
    _check_lines(snapshot)
    for control, find in LAST_CONTROLS.items():
        require(run.books, month, control, snapshot.through(OPENING).fingerprint, find(snapshot))


def _not_rolled_forward(snapshot: Snapshot) -> Sequence[Record]:
    previous = seals.latest(snapshot.books, snapshot.month.shifted(-1))
    if not previous:
        return []
    return broken_roll_forward(seals.trial_balance(snapshot.books, previous), _trial_balance(snapshot))


# Required once every voucher is posted, of the very snapshot that is sealed. Each with what finds its offenders.
LAST_CONTROLS: dict[Control, Callable[[Snapshot], Sequence[Record]]] = {ROLLS_FORWARD: _not_rolled_forward}


def _check_lines(snapshot: Snapshot) -> None:
    """A snapshot has already passed 1b, 1c and 1d."""
    books, month = snapshot.books, snapshot.month
    offenders = []
    try:
        check_balances(snapshot.lines_of(month.sealed_sections()))
    except ControlFailed as failure:
        offenders = [{"control": failure.check.control.name, **row} for row in failure.check.rows]
    require(books, month, ALL_LINES_PASS, snapshot.through(OPENING).fingerprint, offenders)


def _figures(lines: ProvedLines) -> list[AccountFigures]:
    """The year's own opening is in the lines, so the figures need no chart to assume one."""
    month = lines.month
    if not lines.filled:
        return []
    return Figures(lines.books, Chart([]), month.period, month, month.year_start).by_account()


def _trial_balance(snapshot: Snapshot) -> list[TrialBalanceRow]:
    chart = snapshot.chart
    rows = []
    for row in snapshot.at_month_end().once(_figures):
        closing = row.opening_minor + row.debit_minor - row.credit_minor
        rows.append(
            TrialBalanceRow(
                account=row.account,
                name=chart.accounts[row.account].name,
                opening_minor=row.opening_minor,
                debit_minor=row.debit_minor,
                credit_minor=row.credit_minor,
                closing_minor=closing,
                after_closing_minor=closing + row.closed_minor,
            )
        )
    return rows


def _record(
    snapshot: Snapshot, trial_balance: list[TrialBalanceRow], controls: Mapping[str, Control]
) -> bool:
    """False if Postgres finds that the month's inputs have changed, or that another close was first."""
    books, month, seal = snapshot.books, snapshot.month, _seal(snapshot)
    documents = sealed_documents(snapshot, seal, trial_balance, controls)
    seal["documents"] = {name: document.sha256 for name, document in documents.items()}
    text = as_text(seal)
    with books.pg.transaction() as transaction:
        save(books.pg, [Document([text]), *documents.values()])
        taken = books.pg.value(
            "record_seal",
            month.entity.entity_id,
            month.period,
            seal["revision"],
            sha256(text),
            snapshot.basis,
        )
        transaction.force_rollback = not taken
    return bool(taken)


def _seal(snapshot: Snapshot) -> Seal:
    month, entity = snapshot.month, snapshot.month.entity
    replaced = seals.latest(snapshot.books, month)
    sections = [
        SealedSection(
            name=state.section.name,
            line_count=state.summary.line_count,
            debit_minor=state.summary.debit_minor,
            credit_minor=state.summary.credit_minor,
            buckets=_buckets(state, replaced),
            digest=state.summary.digest,
        )
        for state in snapshot.lines_of(month.sealed_sections()).states
    ]
    return Seal(
        format=FORMAT,
        entity={
            "id": entity.entity_id,
            "name": entity.name,
            "tax_id": entity.tax_id,
            "currency": entity.currency,
            "minor_units": snapshot.books.minor_units[entity.currency],
        },
        period=periods.label(month.period),
        revision=replaced.revision + 1 if replaced else 1,
        previous=snapshot.basis["previous"],
        replaces=replaced.hash if replaced else None,
        sealed_at=datetime.now(UTC).isoformat(timespec="seconds"),
        line_count=sum(section["line_count"] for section in sections),
        debit_minor=sum(section["debit_minor"] for section in sections),
        credit_minor=sum(section["credit_minor"] for section in sections),
        digest=sha256("".join(section["digest"] for section in sections)),
        sections=sections,
    )


def _buckets(state: SectionState, replaced: seals.Revision | None) -> int | None:
    """Lines that were sealed before keep their digest, and so their buckets."""
    for sealed in replaced.seal["sections"] if replaced else []:
        if sealed["digest"] == state.summary.digest:
            return sealed["buckets"]
    is_split = state.section.has_payments and digests.buckets_of_day(state.summary.busiest_day) > 1
    return None if is_split else 1
