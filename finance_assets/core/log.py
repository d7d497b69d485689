"""Who changed what, and when."""

import getpass
import json
import os
import socket

from finance_assets.core.books import Books
from finance_assets.core.entity_register import own_entities
from finance_assets.core.periods import label
from finance_assets.core.tables import Table
from finance_assets.errors import Refused
from finance_assets.stores.postgres import Postgres

LONGEST_DETAIL = 200


def act_for(pg: Postgres, author: str) -> None:
    """Whatever this connection logs from now on is in that name."""
    pg.run("core/log/set_author", author=author)


def system_user() -> str:
    """In a form that no person's login can take."""
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        user = str(os.getuid())
    return f"{user}@{socket.gethostname()} (system)"


def entries(
    books: Books,
    entity_id: str | None,
    first: int | None,
    last: int | None,
    limit: int | None = None,
    offset: int = 0,
) -> Table:
    """Those made in these months, or about them. The entity may be one that was removed."""
    charts = {entity.entity_id.lower(): entity.chart for entity in own_entities(books)}
    if (
        entity_id
        and entity_id.lower() not in charts
        and not books.asker.rows("core/log/in_log", entity=entity_id)
    ):
        raise Refused(
            "There is no entity {entity}, and the log knows of none that was removed.", entity=entity_id
        )
    rows = books.asker.rows(
        "core/log/log",
        entity=entity_id,
        chart=charts.get((entity_id or "").lower()),
        first=first or 0,
        last=last or 999912,
        limit=limit,
        offset=offset,
    )
    return [
        {
            "when": row.logged_at.replace(microsecond=0),
            "who": row.who,
            "action": row.action,
            "entity": row.entity_id,
            "period": row.period and label(row.period),
            "item": row.item,
            "field": row.field,
            "old": row.old,
            "new": row.new,
            "warning": row.warning,
            "detail": _in_words(row.summary),
        }
        for row in rows
    ]


def _in_words(detail: dict[str, object]) -> str:
    words = "; ".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in detail.items()
        if value not in (None, "")
    )
    return words if len(words) <= LONGEST_DETAIL else f"{words[: LONGEST_DETAIL - 3]}..."
