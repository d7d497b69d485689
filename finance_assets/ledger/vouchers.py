"""Reading vouchers, and the decisions that people take on them under their own login."""

import uuid
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from datetime import date
from typing import Any

from finance_assets.errors import Refused
from finance_assets.ledger import periods
from finance_assets.ledger.books import Books
from finance_assets.ledger.entities import Month
from finance_assets.stores.bucket import Stored
from finance_assets.stores.postgres import Postgres
from finance_assets.stores.sql import statement

VOUCHERS_PER_FETCH = 5_000


def listed(
    books: Books, entity: str | None = None, period: int | None = None, status: str | None = None
) -> list[Any]:
    return books.pg.rows("vouchers/list", entity=entity, period=period, status=status)


def streamed(
    books: Books, entity: str | None, period: int | None, status: str | None
) -> Generator[Any, None, None]:
    """As `listed`, for more vouchers than should be held at once."""
    with books.pg.connection.cursor("vouchers", withhold=True) as cursor:
        cursor.itersize = VOUCHERS_PER_FETCH
        yield from cursor.execute(
            statement("vouchers/list", "pg"), {"entity": entity, "period": period, "status": status}
        )


def page(
    books: Books, entity: str | None, period: int | None, status: str | None, limit: int, offset: int = 0
) -> list[Any]:
    """Newest first."""
    return books.pg.rows(
        "vouchers/page", entity=entity, period=period, status=status, limit=limit, offset=offset
    )


def generated(books: Books, month: Month, kind: str) -> list[Any]:
    return books.pg.rows("vouchers/generated", **month.params, kind=kind)


def find(books: Books, voucher_id: str) -> Any:
    try:
        voucher = books.pg.row("vouchers/by_id", id=uuid.UUID(voucher_id))
    except ValueError:
        voucher = None
    if not voucher:
        raise Refused(f"There is no voucher {voucher_id}. `finance voucher list` shows their ids.")
    return voucher


def heading(books: Books, voucher: Any) -> dict[str, Any]:
    return {
        "id": str(voucher.id),
        "number": voucher.number,
        "entity": voucher.entity,
        "period": periods.label(voucher.period),
        "kind": voucher.kind,
        "status": voucher.status,
        "date": voucher.date,
        "name": voucher.name,
        "lines": voucher.line_count,
        "total": books.major(voucher.total_minor, voucher.currency),
        "currency": voucher.currency,
        "prepared_by": voucher.prepared_by,
        "decided_by": voucher.decided_by,
    }


def lines(books: Books, voucher: Any, limit: int) -> Iterator[dict[str, Any]]:
    rows: Iterable[Any]
    if voucher.staged:
        rows = books.clickhouse.stream(
            "vouchers/staged_lines", file=books.bucket.address(Stored(**voucher.staged)), limit=limit
        )
    else:
        rows = books.pg.rows("vouchers/lines", id=voucher.id, limit=limit)
    for row in rows:
        yield from books.readable([row], voucher.currency)


def approve(approver: Postgres, vouchers: list[Any]) -> None:
    """All or none. Each is approved by the digest with which it was read."""
    by_entity = defaultdict(list)
    for voucher in vouchers:
        by_entity[voucher.entity].append(voucher)
    with approver.transaction():
        for entity, some in sorted(by_entity.items()):
            approver.call("approve_vouchers", entity, [v.id for v in some], [v.digest for v in some])


def approve_waiting(approver: Postgres, entity_ids: list[str]) -> list[Any]:
    """Approves all that others prepared, or none, without fetching them. Counts them by day and source."""
    with approver.transaction():
        return [
            row
            for entity in sorted(entity_ids)
            for row in approver.rows("vouchers/approve_waiting", entity=entity)
        ]


def reject(person: Postgres, voucher: Any, reason: str) -> None:
    person.call("reject_voucher", voucher.id, reason)


def reverse(books: Books, preparer: Postgres, voucher: Any, day: date | None) -> Any:
    return find(books, str(preparer.value("reverse_voucher", voucher.id, day)))
