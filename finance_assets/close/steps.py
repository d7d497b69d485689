"""The steps of a month's close. Each checks its own preconditions, so any can be run alone.

A step returns the figures to show, raises `Waiting`, or raises `ControlFailed`.
"""

from typing import Any

from finance_assets.close import generated, sealing
from finance_assets.close.generated import VoucherKind
from finance_assets.close.kinds import KINDS
from finance_assets.close.revaluation import FX
from finance_assets.close.schedule_vouchers import SCHEDULED, TAX
from finance_assets.close.year_end import CLOSING, OPENING
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.controls import (
    BANK_RECONCILED,
    COPIES_AGREE,
    LINES_MATCH,
    VOUCHERS_APPROVED,
    Waiting,
    require,
)
from finance_assets.core.entities import Month
from finance_assets.proof import cutoff, restores
from finance_assets.proof.balances import check_balances, fingerprint
from finance_assets.proof.journal import refresh
from finance_assets.proof.sections import SectionState
from finance_assets.reconcile.reconciliation import reconcile_all
from finance_assets.seal import archive, seals
from finance_assets.seal.seal_format import TRIAL_BALANCE
from finance_assets.vouchers import doubts, review, vouchers

Shown = dict[str, Any]
LINES_SHOWN = 100


def cut_off(books: Books, month: Month) -> Shown:
    restores.require_not_behind(books, month)
    cutoff.freeze(books, month)
    return {"confirmed payments": cutoff.compare(books, month).tx_count}


def prove_lines(books: Books, month: Month) -> Shown:
    states = _refreshed(books, month)
    for control in (COPIES_AGREE, LINES_MATCH, VOUCHERS_APPROVED):
        require(books, month, control, fingerprint(states))
    sections = [
        {
            "section": state.section.name,
            "lines": state.summary.line_count,
            "debit_lcy_minor": state.summary.debit_minor,
            "credit_lcy_minor": state.summary.credit_minor,
        }
        for state in states
        if state.summary.line_count
    ]
    return {"lines": sum(row["lines"] for row in sections), "by source": _table(books, month, sections)}


def prove_balances(books: Books, month: Month) -> None:
    check_balances(books, month, _refreshed(books, month))


def book_schedules(books: Books, month: Month) -> Shown:
    return _voucher_step(books, month, SCHEDULED)


def revalue(books: Books, month: Month) -> Shown:
    return _voucher_step(books, month, FX)


def close_results(books: Books, month: Month) -> Shown:
    tax = _voucher_step(books, month, TAX) if TAX.applies(books, month) else {}
    return _voucher_step(books, month, CLOSING) | {
        f"income tax: {title}": shown for title, shown in tax.items()
    }


def open_next_year(books: Books, month: Month) -> Shown:
    return _voucher_step(books, month, OPENING)


def seal(books: Books, month: Month) -> Shown:
    restores.require_not_behind(books, month)
    sealing.seal_month(books, month)
    revision = seals.latest(books, month)
    assert revision
    content = revision.seal
    filled = [section for section in content["sections"] if section["line_count"]]
    return {
        "seal": revision.hash,
        "revision": revision.revision,
        "lines": content["line_count"],
        "digest of the lines": content["digest"],
        "previous seal": content["previous"] or "none: this is the first month",
        "sections": _table(books, month, filled),
        "trial balance": _table(books, month, seals.document(books, revision, TRIAL_BALANCE)),
    }


def write_archive(books: Books, month: Month) -> Shown:
    revision = archive.archive_month(books, month)
    objects = [
        {"file": name, "bytes": stored["size"], "key": stored["key"], "version": stored["version_id"]}
        for name, stored in sorted((revision.objects or {}).items())
    ]
    return {"seal": revision.hash, "bucket": books.bucket.name, "objects": objects}


def reconcile_banks(books: Books, month: Month) -> Shown:
    shown: Shown = {}
    warnings = []
    for view in reconcile_all(books, month):
        shown[f"{view.bank}: balances"] = view.tie()
        shown[f"{view.bank}: open items"] = list(map(view.shown, view.open_items(limit=LINES_SHOWN)))
        warnings += [{"account": str(view.bank), "warning": warning} for warning in view.warnings]
    require(books, month, BANK_RECONCILED, "at the month's end", warnings)
    return shown or {"result": "No account has statements by this month."}


def _refreshed(books: Books, month: Month) -> list[SectionState]:
    chart = load_chart(books, month.entity.chart)
    return list(refresh(books, month.entity, chart, month.sealed_sections()).values())


def _table(books: Books, month: Month, rows: list[Any]) -> Any:
    return books.readable(rows, month.entity.currency)


def _voucher_step(books: Books, month: Month, kind: VoucherKind) -> Shown:
    if not kind.applies(books, month):
        return {"result": f"No {kind.title} is due in this month."}
    # A finalised month stays current whatever changes later: the correction falls in a later month.
    if not seals.is_current(books, month):
        try:
            generated.settle(books, month, kind, after=KINDS[: KINDS.index(kind)])
        except Waiting as waiting:
            waiting.shown = _vouchers_shown(books, month, kind, "WAITING")
            raise
    return _vouchers_shown(books, month, kind, "POSTED") or {"result": "There was nothing to post."}


def _vouchers_shown(books: Books, month: Month, kind: VoucherKind, status: str) -> Shown:
    found = [voucher for voucher in vouchers.generated(books, month, kind.name) if voucher.status == status]
    if not found:
        return {}
    doubted = doubts.of_voucher(books, found[-1])
    return {
        "vouchers": [vouchers.heading(books, voucher) for voucher in found],
        **({"doubts": [{"doubt": str(doubt)} for doubt in doubted]} if doubted else {}),
        **review.notes(books, found[-1]),
        f"lines (the first {LINES_SHOWN})": list(vouchers.lines(books, found[-1], LINES_SHOWN)),
    }
