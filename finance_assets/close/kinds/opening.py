"""The opening voucher, which starts the next year with this year's closing balances."""

from finance_assets.close.complement import Target, first_lines
from finance_assets.close.generated import VoucherKind
from finance_assets.close.snapshot import Snapshot
from finance_assets.core.checks import Control
from finance_assets.core.controls import REBUILD, require
from finance_assets.core.sources import OPENING
from finance_assets.proof.cutoff import new_salt
from finance_assets.proof.lines import ProvedLines
from finance_assets.proof.slices import slices_of

CARRIED_TYPES = ("asset", "liability", "equity", "memo")
TARGET = "close/kinds/opening/opening_target"

OPENING_EQUALS_CLOSING = Control(
    "opening_equals_closing",
    "The next year opens with this year's closing balance in every account, cost centre, currency and party.",
    REBUILD,
)


def _unequal_accounts(snapshot: Snapshot) -> dict[str, int]:
    """The accounts whose opening is not their closing, each with its number of monthly positions."""
    return snapshot.through(OPENING).once(_gaps)


def _gaps(lines: ProvedLines) -> dict[str, int]:
    return dict(
        lines.books.clickhouse.rows(
            "close/kinds/opening/opening_gap", lines.tables, **lines.params, salt=new_salt()
        )
    )


def _target(snapshot: Snapshot) -> Target:
    carried = set(snapshot.chart.of_type(*CARRIED_TYPES))
    parts = [
        {**part._asdict(), "carried": sorted(carried.intersection(part.only))}
        for part in slices_of(_unequal_accounts(snapshot))
    ]
    return Target(TARGET, {}, parts=parts)


def _prove(snapshot: Snapshot) -> None:
    unequal = list(_unequal_accounts(snapshot))
    offenders = (
        first_lines(snapshot, OPENING, Target(TARGET, {"carried": unequal, "only": unequal}))
        if unequal
        else []
    )
    require(
        snapshot.books,
        snapshot.month,
        OPENING_EQUALS_CLOSING,
        snapshot.through(OPENING).fingerprint,
        offenders,
    )


KIND = VoucherKind(
    source=OPENING,
    asset="opening_balances",
    description="In the fiscal year's last month, opens the next year with every asset, liability, equity "
    "and memo balance.",
    controls=(OPENING_EQUALS_CLOSING,),
    applies=lambda books, month: month.is_year_end,
    target=_target,
    prove=_prove,
    is_due=lambda snapshot: bool(_unequal_accounts(snapshot)),
)
