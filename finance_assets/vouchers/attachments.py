"""The documents that support a voucher. They are sealed with it, by their SHA-256."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from finance_assets.core.voucher import Voucher
from finance_assets.stores.postgres import Postgres

LARGEST_BYTES = 20 * 2**20


def attach(person: Postgres, voucher: Voucher, name: str, content: bytes) -> None:
    printable = "".join(filter(str.isprintable, PurePath(name).name))[-255:]
    person.run("vouchers/attachments/attach", id=voucher.id, name=printable or "document", content=content)


def detach(person: Postgres, voucher: Voucher, sha256: str) -> None:
    person.run("vouchers/attachments/detach", id=voucher.id, sha256=sha256)


def listed(pg: Postgres, vouchers: Iterable[Voucher]) -> dict[Any, list[dict[str, Any]]]:
    """By voucher id. `file` is the document's name in the audit pack."""
    found = defaultdict(list)
    for voucher_id, name, sha256, size, person in pg.rows(
        "vouchers/attachments/attachments", ids=[v.id for v in vouchers]
    ):
        suffix = re.search(r"\.[a-z0-9]{1,8}$", name.lower())
        file = f"attachment-{sha256}{suffix[0] if suffix else ''}"
        found[voucher_id].append(
            {"name": name, "sha256": sha256, "bytes": size, "attached_by": person, "file": file}
        )
    return found


def read(pg: Postgres, voucher_id: Any, sha256: str) -> Any:
    """Its name and content, or None."""
    return pg.row("vouchers/attachments/attachment", id=voucher_id, sha256=sha256)
