"""The documents that support a voucher. They are sealed with it, by their SHA-256."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple, TypedDict
from uuid import UUID

from finance_assets.core.voucher import Voucher
from finance_assets.errors import Refused
from finance_assets.stores.postgres import Postgres

LARGEST_BYTES = 20 * 2**20


class Document(TypedDict):
    """As a seal's `vouchers.json` lists it. `file` is its name in the audit pack."""

    name: str
    sha256: str
    bytes: int
    attached_by: str
    file: str


class Attached(NamedTuple):
    name: str
    content: bytes


def attach(person: Postgres, voucher: Voucher, name: str, content: bytes) -> None:
    printable = "".join(filter(str.isprintable, PurePath(name).name))[-255:]
    person.run("vouchers/attachments/attach", id=voucher.id, name=printable or "document", content=content)


def detach(person: Postgres, voucher: Voucher, sha256: str) -> None:
    person.run("vouchers/attachments/detach", id=voucher.id, sha256=sha256)


def listed(pg: Postgres, vouchers: Iterable[Voucher]) -> dict[UUID, list[Document]]:
    """By voucher id. A voucher with none has an empty list."""
    found = defaultdict(list)
    for row in pg.rows("vouchers/attachments/attachments", ids=[voucher.id for voucher in vouchers]):
        suffix = re.search(r"\.[a-z0-9]{1,8}$", row.name.lower())
        file = f"attachment-{row.sha256}{suffix[0] if suffix else ''}"
        found[row.voucher].append(
            Document(
                name=row.name, sha256=row.sha256, bytes=row.bytes, attached_by=row.attached_by, file=file
            )
        )
    return found


def read(pg: Postgres, voucher_id: UUID | str, sha256: str) -> Attached:
    found = pg.records(Attached, "vouchers/attachments/attachment", id=voucher_id, sha256=sha256)
    if not found:
        raise Refused("That voucher has no such document.")
    return found[0]
