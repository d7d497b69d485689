"""Seals a month: an append-only record of its lines, chained to the month before."""

from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from finance_assets.close.figures import Figures
from finance_assets.close.generated import require_settled
from finance_assets.close.kinds import KINDS
from finance_assets.close.kinds.fx import rates_used
from finance_assets.close.run import CloseRun
from finance_assets.close.snapshot import ATTEMPTS, Snapshot, keeps_changing
from finance_assets.core import controls, money, periods
from finance_assets.core.checks import Control, ControlFailed
from finance_assets.core.controls import ALL_LINES_PASS, ROLLS_FORWARD, require
from finance_assets.core.entities import Month
from finance_assets.core.sources import OPENING
from finance_assets.core.voucher import Voucher
from finance_assets.proof import digests
from finance_assets.proof.balances import check_balances
from finance_assets.reconcile.reconciliation import reconcile_all
from finance_assets.seal.seal_format import (
    FORMAT,
    HASH_TO_COME,
    MINUTES,
    TRIAL_BALANCE,
    VOUCHERS,
    as_text,
    broken_roll_forward,
    sha256,
)
from finance_assets.seal.seals import Revision, document, is_current, latest
from finance_assets.vouchers import attachments, doubts, vouchers

# Of each bank account. Its balances count them all.
OPEN_ITEMS_SEALED = 500


def seal_month(run: CloseRun, month: Month, known: dict[str, Control]) -> None:
    """Append a revision, unless the latest is current. It lists those of the known controls that the month passed."""
    books = run.books
    for _ in range(ATTEMPTS):
        if is_current(books, month):
            return
        snapshot = run.snapshot(month)
        _check_lines(snapshot)
        require_settled(snapshot, KINDS)
        trial_balance = _trial_balance(snapshot)
        previous = latest(books, month.shifted(-1))
        brought = document(books, previous, TRIAL_BALANCE) if previous else None
        broken = broken_roll_forward(brought, trial_balance) if brought is not None else []
        if snapshot.still_stands():
            require(books, month, ROLLS_FORWARD, snapshot.through(OPENING).fingerprint, broken)
            if _record(snapshot, trial_balance, known):
                return
    raise keeps_changing(month)


def _check_lines(snapshot: Snapshot) -> None:
    """A snapshot has already passed 1b, 1c and 1d."""
    books, month, state = snapshot.books, snapshot.month, snapshot.through(OPENING).fingerprint
    offenders = []
    try:
        check_balances(snapshot.lines_of(month.sealed_sections()))
    except ControlFailed as failure:
        offenders = [{"control": failure.check.control.name, **row} for row in failure.check.rows]
    require(books, month, ALL_LINES_PASS, state, offenders)


def _trial_balance(snapshot: Snapshot) -> list[dict[str, Any]]:
    month, chart = snapshot.month, snapshot.chart
    return [
        {
            "account": row.account,
            "name": chart.accounts[row.account].name,
            "opening_minor": row.opening_minor,
            "debit_minor": row.debit_minor,
            "credit_minor": row.credit_minor,
            "closing_minor": (closing := row.opening_minor + row.debit_minor - row.credit_minor),
            "after_closing_minor": closing + row.closed_minor,
        }
        for row in Figures(snapshot.books, chart, month.period, month, month.year_start).by_account()
    ]


def _record(snapshot: Snapshot, trial_balance: list[dict[str, Any]], known: dict[str, Control]) -> bool:
    books, month = snapshot.books, snapshot.month
    replaced = latest(books, month)
    seal = _seal(snapshot, replaced)
    posted = vouchers.listed(books, *_key(month), "POSTED")
    attached, doubted = attachments.listed(books.pg, posted), doubts.of_vouchers(books, posted)
    contents = {
        TRIAL_BALANCE: trial_balance,
        VOUCHERS: [
            {
                **_approval(voucher),
                "attachments": attached.get(voucher.id, []),
                "doubts": list(map(str, doubted.get(voucher.id, []))),
            }
            for voucher in posted
        ],
        "chart.json": [
            {name: value for name, value in account._asdict().items() if name != "row"}
            for account in snapshot.chart.accounts.values()
        ],
        "rates.json": [
            {**row, "exactly": snapshot.basis["rates"][row["currency"]]} for row in rates_used(snapshot)
        ],
        "controls.json": [
            {
                "control": name,
                "proves": known[name].proves,
                "state": result.state,
                "at": result.checked_at,
            }
            for name, result in controls.stored_results(books, month).items()
            if result.passed and name in known and known[name].blocks
        ],
        "banks.json": [
            {
                "account": view.bank.account,
                "currency": view.bank.currency,
                "balances": view.tie(),
                "warnings": view.warnings,
                "open_items": list(map(view.shown, view.open_items(limit=OPEN_ITEMS_SEALED))),
            }
            for view in reconcile_all(books, month)
        ],
    }
    texts = {name: as_text(content) for name, content in contents.items()}
    texts[MINUTES] = _minutes_template().render(
        seal=seal,
        seal_hash=HASH_TO_COME,
        is_year_end=month.is_year_end,
        trial_balance=trial_balance,
        vouchers=contents[VOUCHERS],
        rates=contents["rates.json"],
        controls=contents["controls.json"],
        banks=contents["banks.json"],
    )
    text = as_text({**seal, "documents": {name: sha256(content) for name, content in texts.items()}})
    saved = [text, *texts.values()]
    with books.pg.transaction() as transaction:
        books.pg.run("close/sealing/save_documents", hashes=list(map(sha256, saved)), contents=saved)
        taken = books.pg.value("record_seal", *_key(month), seal["revision"], sha256(text), snapshot.basis)
        transaction.force_rollback = not taken
    return bool(taken)


def _key(month: Month) -> tuple[str, int]:
    return month.entity.entity_id, month.period


def _seal(snapshot: Snapshot, replaced: Revision | None) -> dict[str, Any]:
    month, entity = snapshot.month, snapshot.month.entity
    summaries = {section: snapshot.states[section].summary for section in month.sealed_sections()}
    sections: list[dict[str, Any]] = [
        {
            "name": section.name,
            "line_count": summary.line_count,
            "debit_minor": summary.debit_minor,
            "credit_minor": summary.credit_minor,
            "buckets": digests.buckets(section, summary.busiest_day),
            "digest": summary.digest,
        }
        for section, summary in summaries.items()
    ]
    return {
        "format": FORMAT,
        "entity": {
            "id": entity.entity_id,
            "name": entity.name,
            "tax_id": entity.tax_id,
            "currency": entity.currency,
            "minor_units": snapshot.books.minor_units[entity.currency],
        },
        "period": periods.label(month.period),
        "revision": replaced.revision + 1 if replaced else 1,
        "previous": snapshot.basis["previous"],
        "replaces": replaced and replaced.hash,
        "sealed_at": datetime.now(UTC).isoformat(timespec="seconds"),
        **{
            name: sum(section[name] for section in sections)
            for name in ("line_count", "debit_minor", "credit_minor")
        },
        "digest": sha256("".join(section["digest"] for section in sections)),
        "sections": sections,
    }


def _approval(voucher: Voucher) -> dict[str, Any]:
    return {
        "id": voucher.id,
        "number": voucher.number,
        "kind": voucher.kind,
        "date": voucher.date,
        "name": voucher.name,
        "line_count": voucher.line_count,
        "total_minor": int(voucher.total_minor),
        "digest": voucher.digest,
        "reverses": voucher.reverses,
        "prepared_by": voucher.prepared_by,
        "prepared_at": voucher.prepared_at,
        "approved_by": voucher.decided_by,
        "approved_at": voucher.decided_at,
    }


@cache
def _minutes_template() -> Any:
    import jinja2

    @jinja2.pass_context
    def major(context: Any, minor: int) -> str:
        return f"{money.major(minor, context['seal']['entity']['minor_units']):,f}"

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["major"] = major
    return environment.from_string(files(__package__).joinpath("minutes.html").read_text(encoding="utf-8"))
