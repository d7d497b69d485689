"""The documents that a seal covers beside the lines: what was approved, used and proved, and the minutes."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from finance_assets.close.kinds.fx import rates_used
from finance_assets.close.snapshot import Snapshot
from finance_assets.core import mappings, money
from finance_assets.core.books import Books
from finance_assets.core.checks import Control
from finance_assets.core.controls import stored_results
from finance_assets.core.entities import Month
from finance_assets.core.tables import Row, Table
from finance_assets.core.voucher import Voucher
from finance_assets.reconcile.reconciliation import reconcile_all
from finance_assets.seal.seal_format import (
    CHART,
    HASH_TO_COME,
    MINUTES,
    RATES,
    TRIAL_BALANCE,
    VOUCHERS,
    Seal,
    TrialBalanceRow,
    as_text,
)
from finance_assets.stores.documents import Document
from finance_assets.vouchers import attachments, doubts, restatements, vouchers

if TYPE_CHECKING:
    from jinja2 import Template

CONTROLS, BANKS = "controls.json", "banks.json"
# Of each bank account. Its balances count them all.
OPEN_ITEMS_SEALED = 500
VOUCHERS_IN_MINUTES = 500


def sealed_documents(
    snapshot: Snapshot, seal: Seal, trial_balance: list[TrialBalanceRow], controls: Mapping[str, Control]
) -> dict[str, Document]:
    books, month = snapshot.books, snapshot.month
    posted = _PostedVouchers(books, month)
    documents = {
        TRIAL_BALANCE: Document([as_text([row._asdict() for row in trial_balance])]),
        VOUCHERS: Document(posted.text()),
    }
    contents = {
        CHART: [
            {name: value for name, value in account._asdict().items() if name not in ("row", "is_puc")}
            for account in snapshot.chart.accounts.values()
        ],
        RATES: _rates(snapshot),
        CONTROLS: _passed_controls(books, month, controls),
        BANKS: _banks(books, month),
    }
    if lines := list(mappings.for_seal(snapshot.chart)):
        contents[mappings.MAPPINGS] = [dict(line) for line in lines]
    minutes = _minutes_template().render(
        seal=seal,
        seal_hash=HASH_TO_COME,
        is_year_end=month.is_year_end,
        trial_balance=trial_balance,
        vouchers=posted.first,
        voucher_count=posted.count,
        rates=contents[RATES],
        controls=contents[CONTROLS],
        banks=contents[BANKS],
    )
    documents |= {name: Document([as_text(content)]) for name, content in contents.items()}
    return documents | {MINUTES: Document([minutes])}


class _PostedVouchers:
    """Writes VOUCHERS a batch at a time, and keeps what the minutes show of it."""

    def __init__(self, books: Books, month: Month) -> None:
        self.books, self.month = books, month
        self.first: list[Row] = []
        self.count = 0

    def text(self) -> Iterator[str]:
        """In pieces, which together are `as_text` of all the rows."""
        start, end = "[\n", "\n]\n"
        yield start
        for some in vouchers.posted(self.books, self.month):
            rows = _vouchers(self.books, some)
            yield (",\n" if self.count else "") + as_text(rows).removeprefix(start).removesuffix(end)
            self.first += rows[: VOUCHERS_IN_MINUTES - len(self.first)]
            self.count += len(rows)
        yield end


def _vouchers(books: Books, posted: list[Voucher]) -> Table:
    attached, doubted = attachments.listed(books.pg, posted), doubts.of_vouchers(books, posted)
    restated = {
        id: {"as_written": [line._asdict() for line in lines]}
        for id, lines in restatements.as_written(books, posted).items()
    }
    return [
        {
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
            "attachments": attached.get(voucher.id, []),
            "doubts": list(map(str, doubted.get(voucher.id, []))),
            **restated.get(voucher.id, {}),
        }
        for voucher in posted
    ]


def _rates(snapshot: Snapshot) -> Table:
    return [
        {
            "currency": used.currency,
            "quote": used.quote,
            "rate": used.rate,
            "valid on": used.valid_on,
            "quoted on": used.quoted_on,
            "exactly": snapshot.basis["rates"][used.currency],
        }
        for used in rates_used(snapshot)
    ]


def _passed_controls(books: Books, month: Month, controls: Mapping[str, Control]) -> Table:
    return [
        {"control": name, "proves": controls[name].proves, "state": result.state, "at": result.checked_at}
        for name, result in stored_results(books, month).items()
        if result.passed and name in controls and controls[name].blocks
    ]


def _banks(books: Books, month: Month) -> Table:
    return [
        {
            "account": view.bank.account,
            "currency": view.bank.currency,
            "balances": view.tie(),
            "warnings": view.warnings,
            "open_items": list(map(view.shown, view.open_items(limit=OPEN_ITEMS_SEALED))),
        }
        for view in reconcile_all(books, month)
    ]


@cache
def _minutes_template() -> "Template":
    import jinja2  # slow to import, and most commands seal nothing

    @jinja2.pass_context
    def major(context: jinja2.runtime.Context, minor: int) -> str:
        return f"{money.major(minor, context['seal']['entity']['minor_units']):,f}"

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["major"] = major
    return environment.from_string(files(__package__).joinpath("minutes.html").read_text(encoding="utf-8"))
