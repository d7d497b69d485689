"""What each party owes or is owed on an account, by the age of its unpaid lines."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.core.records import Account
from finance_assets.proof.sections import SectionState, horizons

AGED_TYPES = ("asset", "liability")
# By name, the age in days at which each starts.
BUCKETS = {"days_0_30": 0, "days_31_60": 31, "days_61_90": 61, "days_91_180": 91, "over_180": 181}


class Aged(NamedTuple):
    """In the functional currency. Debts are positive, on a liability too."""

    party: int
    currency: str
    # The whole balance, in that currency.
    own_minor: int
    buckets: list[int]
    unapplied_minor: int
    oldest_days: int | None


def aged(
    books: Books,
    month: Month,
    account: Account,
    states: Iterable[SectionState],
    leave_out: Sequence[str] = (),
) -> Iterator[Aged]:
    """In no order."""
    params = ageing_params(books, month, account, states, leave_out)
    return books.clickhouse.stream_records(Aged, "parties/ageing/ageing", **params)


def ageing_params(
    books: Books,
    month: Month,
    account: Account,
    states: Iterable[SectionState],
    leave_out: Sequence[str] = (),
) -> dict[str, object]:
    """A generated opening has lost its dates, so the states are of every year. `leave_out`: sources of this month."""
    params = {
        **month.params,
        **horizons(states),
        "first_period": month.entity.first_period,
        "timezone": month.entity.timezone,
        "account": account.code,
        "end": periods.last_day(month.period),
        "side": 1 if account.type == "asset" else -1,
        "starts": [*BUCKETS.values()],
        "leave_out": list(leave_out),
    }
    return params | {"undone": [row.id for row in books.pg.rows("parties/ageing/undone", **params)]}
