"""What posts by itself: schedules, posting rules, and the wallets and holds of applications."""

from datetime import date
from decimal import Decimal

from starlette.responses import Response

from finance_assets.desk.visit import Visit
from finance_assets.posting import rules, schedules, wallets

ROWS_SHOWN = 25


def postings(visit: Visit) -> Response:
    books, entity = visit.books, visit.entity
    period = visit.month_in_hand
    amount, day = visit.parsed("amount", Decimal), visit.parsed("day", date.fromisoformat)
    legs = (
        rules.try_rule(books, entity, visit.given("rule"), amount, visit.given("currency"), day)
        if amount
        else []
    )
    return visit.show(
        "postings.html",
        period=period,
        schedules=schedules.listing(books, entity, period),
        rules=rules.listing(books, entity),
        legs=legs,
        wallets=wallets.listing(books, entity, visit.whole("party"), ROWS_SHOWN),
        holds=wallets.open_holds(books, entity, ROWS_SHOWN),
        shown=ROWS_SHOWN,
    )
