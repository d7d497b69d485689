"""The state of one run of the close, which `Books` knows nothing of."""

from collections.abc import Callable

from finance_assets.close.snapshot import Snapshot, take_snapshot
from finance_assets.core.books import Books
from finance_assets.core.checks import Check
from finance_assets.core.entities import Month
from finance_assets.core.voucher import Voucher
from finance_assets.proof.lines import Answers

# Offered each generated voucher that would wait; true if a person then approved it.
AskApproval = Callable[[Voucher], bool]


class CloseRun:
    def __init__(self, books: Books, ask_approval: AskApproval | None = None) -> None:
        self.checks: list[Check] = []
        self.books = books.also_telling(self.checks.append)
        self.ask_approval = ask_approval
        self.answers: Answers = {}
        self._snapshot: Snapshot | None = None

    def snapshot(self, month: Month) -> Snapshot:
        """The steps share one. Another is taken only once the books have changed, as by posting a voucher."""
        kept = self._snapshot
        if not kept or kept.month != month or not kept.is_current():
            kept = self._snapshot = take_snapshot(self.books, month, self.answers)
        return kept
