"""Tells a webhook of failed controls and waiting approvals, each at least once.

Events leave the system, so they hold no amount and no text that anybody typed. The URL is a secret.
"""

import json
from datetime import datetime
from http.client import HTTPException
from typing import NamedTuple
from urllib import request
from urllib.error import HTTPError
from urllib.parse import urlencode

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.errors import Refused

TIMEOUT_S = 10
EVENTS_IN_A_TURN = 200
# So that setting the URL does not replay years of failures.
FAILURES_KEPT_DAYS = 7


class _Event(NamedTuple):
    event_id: str
    # control_failed, check_failed or approval_waiting.
    event: str
    happened_at: datetime
    # The control, the check, or the kind of voucher.
    subject: str
    # Null for a check, which belongs to no month.
    entity_id: str | None
    period: int | None
    vouchers: int


class _NoRedirects(request.HTTPRedirectHandler):
    """A redirected POST would become a GET, and its success would pass for a delivery."""

    def redirect_request(self, *_: object) -> None:
        return None


def deliver(books: Books) -> int:
    """Send what is untold, oldest first, and count it."""
    if not (url := books.settings.webhook_url):
        return 0
    untold = _untold(books, EVENTS_IN_A_TURN)
    for row in untold:
        if fault := _post(url.get_secret_value(), _body(row, books.settings.desk_url)):
            raise Refused(f"The webhook {fault}. Check FINANCE_WEBHOOK_URL. The event will be sent again.")
        books.pg.run("operations/webhook/record_told", event_id=row.event_id)
    return len(untold)


def first_untold(books: Books) -> str | None:
    return next((event.event_id for event in _untold(books, 1)), None)


def _untold(books: Books, most: int) -> list[_Event]:
    return books.pg.records(_Event, "operations/webhook/untold_events", days=FAILURES_KEPT_DAYS, most=most)


def _body(row: _Event, desk_url: str | None) -> dict[str, object]:
    head = {"id": row.event_id, "event": row.event, "at": row.happened_at.isoformat()}
    if row.period is None:
        return {
            **head,
            "check": row.subject,
            "text": f"The check {row.subject} failed. Dagster has its rows.",
        }
    month = {"entity": row.entity_id, "period": periods.label(row.period)}
    if row.event == "control_failed":
        facts: dict[str, object] = {"control": row.subject}
        text, page = f"the control {row.subject} failed", "/months/{entity}/{period}".format(**month)
    else:
        facts = {"kind": row.subject, "vouchers": row.vouchers}
        text = f"{row.vouchers:,} {row.subject} voucher(s) wait for approval"
        page = f"/vouchers?{urlencode(month)}"
    link = desk_url and desk_url.rstrip("/") + page
    return {
        **head,
        **month,
        **facts,
        "link": link,
        "text": f"{row.entity_id} {month['period']}: {text}. {link or ''}".strip(),
    }


def _post(url: str, event: dict[str, object]) -> str | None:
    """What went wrong. It is returned, not raised, because an error's text or context may quote the URL."""
    if not url.lower().startswith(("https://", "http://")):
        return "has an address that is neither https:// nor http://"
    try:
        message = request.Request(url, json.dumps(event).encode(), {"Content-Type": "application/json"})
        request.build_opener(_NoRedirects).open(message, timeout=TIMEOUT_S).close()
    except HTTPError as error:
        error.close()
        return f"answered {error.code}"
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", None)
        return f"could not be reached ({type(cause if isinstance(cause, OSError) else error).__name__})"
    return None
