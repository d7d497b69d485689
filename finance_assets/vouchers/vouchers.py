"""Reading vouchers, and the decisions that people take on them under their own login."""

import re
import uuid
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from datetime import date
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.core.entity_register import chosen_entities
from finance_assets.core.money import Amount, FunctionalAmount
from finance_assets.core.tables import Row
from finance_assets.core.voucher import Voucher
from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy
from finance_assets.stores.bucket import Stored
from finance_assets.stores.postgres import Postgres
from finance_assets.vouchers import doubts


class StagedLine(NamedTuple):
    """Of a generated voucher."""

    line: int
    account: str
    cost_center: str
    party: int
    currency: str
    amount_minor: Amount
    debit_lcy_minor: FunctionalAmount
    credit_lcy_minor: FunctionalAmount


class PreparedLine(NamedTuple):
    """Of a person's voucher."""

    line: int
    account: str
    cost_center: str
    party: int
    currency: str
    amount_minor: Amount
    debit_lcy_minor: FunctionalAmount
    credit_lcy_minor: FunctionalAmount
    reference: str
    description: str
    # Of an opening line that is older than its voucher.
    arose_on: date | None


class Approved(NamedTuple):
    """How many vouchers of one day and source were approved."""

    entity: str
    date: date
    source: str
    generated: bool
    vouchers: int


def listed(
    books: Books, entity: str | None = None, period: int | None = None, status: str | None = None
) -> list[Voucher]:
    return _read(books.pg, "vouchers/vouchers/list", entity=entity, period=period, status=status)


def streamed(
    books: Books, entity: str | None, period: int | None, status: str | None
) -> Generator[tuple[Voucher, list[Message]], None, None]:
    """As `listed`, for more vouchers than should be held at once. Each comes with its doubts."""
    chosen = {"entity": entity, "period": period, "status": status}
    for some in books.asker.batches("vouchers/vouchers/list_with_doubts", **chosen):
        for *heading, _place, found in some:
            yield Voucher(*heading), [doubts.worded(facts, books.major) for facts in found or []]


def posted(books: Books, month: Month) -> Iterator[list[Voucher]]:
    """A batch at a time, in the order in which they were prepared."""
    for some in books.pg.batches("vouchers/vouchers/list", **month.params, status="POSTED"):
        yield [Voucher(*row) for row in some]


def page(
    books: Books, entity: str | None, period: int | None, status: str | None, limit: int, offset: int = 0
) -> list[Voucher]:
    """Newest first."""
    return _read(
        books.asker,
        "vouchers/vouchers/page",
        entity=entity,
        period=period,
        status=status,
        limit=limit,
        offset=offset,
    )


def generated(books: Books, month: Month, kind: str) -> list[Voucher]:
    return _read(books.pg, "vouchers/vouchers/generated", **month.params, kind=kind)


def _read(pg: Postgres, name: str, **params: object) -> list[Voucher]:
    return [Voucher(*row) for row in pg.rows(name, **params)]


def find(books: Books, voucher_id: str, entity_id: str | None = None) -> Voucher:
    """By its id, or by its number in an entity's series."""
    if re.fullmatch("[0-9]{1,18}", voucher_id):
        return _numbered(books, int(voucher_id), entity_id)
    try:
        voucher = books.asker.row("vouchers/vouchers/by_id", id=uuid.UUID(voucher_id))
    except ValueError:
        voucher = None
    if not voucher:
        raise Refused(
            "There is no voucher {id}.",
            id=voucher_id,
            remedy=Remedy("`finance voucher list` shows their ids."),
        )
    return Voucher(*voucher)


def _numbered(books: Books, number: int, entity_id: str | None) -> Voucher:
    entities = chosen_entities(books, entity_id)
    if len(entities) != 1:
        raise Refused(
            "Each entity numbers its own vouchers.",
            number=number,
            remedy=Remedy("Say whose {number} it is with --entity."),
        )
    entity = entities[0].entity_id
    voucher = books.pg.row("vouchers/vouchers/by_number", entity=entity, number=number)
    if not voucher:
        raise Refused(
            "{entity} has no voucher {number}. One gets its number when it is posted.",
            entity=entity,
            number=number,
        )
    return Voucher(*voucher)


def heading(books: Books, voucher: Voucher) -> Row:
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


def lines(books: Books, voucher: Voucher, limit: int) -> Iterator[Row]:
    rows: Iterable[StagedLine | PreparedLine]
    if voucher.staged:
        rows = books.clickhouse.stream_records(
            StagedLine,
            "vouchers/vouchers/staged_lines",
            file=books.bucket.address(Stored(**voucher.staged)),
            limit=limit,
        )
    else:
        rows = books.pg.records(
            PreparedLine, "vouchers/vouchers/lines", id=voucher.id, entity=voucher.entity, limit=limit
        )
    for row in rows:
        yield from books.readable([row], voucher.currency)


def approve(approver: Postgres, vouchers: list[Voucher], *, is_looked_at: bool = True) -> None:
    """All or none. Each is approved by the digest with which it was read. One with doubts must be looked at."""
    by_entity = defaultdict(list)
    for voucher in vouchers:
        by_entity[voucher.entity].append(voucher)
    with approver.transaction():
        for entity, some in sorted(by_entity.items()):
            ids, digests = [voucher.id for voucher in some], [voucher.digest for voucher in some]
            if approver.value("approve_vouchers", entity, ids, digests, is_looked_at):
                raise Refused("One of them needs a look. Approve it from its own page.")


def approve_waiting(approver: Postgres, entity_ids: list[str]) -> list[Approved]:
    """Approves all that others prepared and that have no doubt, without fetching them."""
    with approver.transaction():
        return [
            row
            for entity in sorted(entity_ids)
            for row in approver.records(Approved, "vouchers/vouchers/approve_waiting", entity=entity)
        ]


def reject(person: Postgres, voucher: Voucher, reason: str) -> None:
    person.call("reject_voucher", voucher.id, reason)


def reverse(books: Books, preparer: Postgres, voucher: Voucher, day: date | None) -> Voucher:
    return find(books, str(preparer.value("reverse_voucher", voucher.id, day)))


def undoing(books: Books, entity_id: str) -> set[uuid.UUID]:
    """The posted reversals that undo an entry. The reversal of one of these makes the entry again."""
    return {row.tx_id for row in books.pg.rows("vouchers/vouchers/undoing", entity=entity_id)}
