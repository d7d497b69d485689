"""The state of one run of the close, which `Books` knows nothing of."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from finance_assets.close.snapshot import Snapshot, take_snapshot
from finance_assets.core.books import Books
from finance_assets.core.checks import Check, Control
from finance_assets.core.entities import Month
from finance_assets.core.voucher import Voucher
from finance_assets.messages import Message
from finance_assets.proof.lines import Answers

# Offered each generated voucher that would wait; true if a person then approved it.
AskApproval = Callable[[Voucher], bool]


class Done(NamedTuple):
    """How a step ended in another process."""

    # They tell which step it was.
    controls: tuple[Control, ...]
    checks: list[Check]
    shown: Any = None
    # The check that stopped it, or another cause.
    failure: Check | Message | None = None


class CloseRun:
    def __init__(
        self, books: Books, ask_approval: AskApproval | None = None, done_ahead: Iterable[Done] = ()
    ) -> None:
        # Its first steps, in order, where another process has begun them.
        self.done_ahead = iter(done_ahead)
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
