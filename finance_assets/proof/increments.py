"""Adds to a month's proved payments those that came since, and hashes each day whole once it is over."""

from datetime import UTC, date, datetime
from typing import Any

from finance_assets.proof import census, digests
from finance_assets.proof.building import Workshop
from finance_assets.proof.census import Tally, Window
from finance_assets.proof.digests import LIVE_JOURNAL, Summary
from finance_assets.proof.origins import Transactions
from finance_assets.proof.progress import until_us
from finance_assets.proof.sections import quiet_days

NEW_LINES = {"lines": "${proof/increments/new_lines}", "table": LIVE_JOURNAL}


def extend(shop: Workshop, origin: Transactions) -> bool:
    """False unless the month has only grown, by exactly the lines that its new payments imply.

    After a replay, a late commit or damage, it is proved whole.
    """
    state, agreed = shop.state, origin.agreed
    if not (earlier := agreed.earlier) or not state.has_proved_balances or not state.has_same_parties:
        return False
    window = Window(earlier.until_us, until_us(agreed.horizon))
    lines = census.take(shop.clickhouse, census.LINES, shop.section, origin.salt, earlier.lines, window)
    implied = Tally(2 * (agreed.tx_count - earlier.tx_count), (agreed.checksum - earlier.checksum) % 2**64)
    if not lines.is_unchanged or lines.added != implied:
        return False
    summary, unhashed = state.summary, dict(state.unhashed_days)
    if implied.row_count:
        params: dict[str, Any] = {"since_us": window.since_us, "first_block": lines.first_block}
        added = shop.build(origin, NEW_LINES, **params)
        if _tally(added.summary) != implied:
            return False
        shop.publish(origin, added, append=True, **params)
        summary = digests.joined(summary, added.summary)
        unhashed |= {digests.date_of(day): datetime.now(UTC) for day in added.days}
    if days := quiet_days(unhashed) if agreed.horizon else list(unhashed):
        has_copies = sum(part.row_count for part in lines.census.values()) != summary.line_count
        if not (hashed := _hash_whole(shop, origin, summary, days, has_copies)):
            return False
        summary, unhashed = hashed, {day: at for day, at in unhashed.items() if day not in days}
        if agreed.horizon:  # at the freeze, somebody is waiting
            _compact_positions(shop)
    # The lines keep their mark from before the census, so a change since is not taken as proved.
    shop.record(origin, summary, state.parts[0], agreed.progress(lines.census), unhashed)
    return True


def _tally(summary: Summary) -> Tally:
    return Tally(summary.line_count, summary.checksum)


def _hash_whole(
    shop: Workshop, origin: Transactions, proved: Summary, days: list[date], has_copies: bool
) -> Summary | None:
    """Replace these days' balances, which came an hour at a time, by the seal's leaves."""
    balances, lines = shop.scratch("daily_balances"), digests.lines_in(LIVE_JOURNAL, has_copies)
    shop.clickhouse.run("proof/increments/keep_other_days", {"into": balances}, **origin.params, days=days)
    of_days = {**lines, "all_lines": lines["lines"], "lines": "${proof/increments/lines_of_days}"}
    summary = shop.build(origin, of_days, balances, days=days).summary
    if _tally(summary) != _tally(proved):
        return None
    shop.rewrite("daily_balances", balances)
    return summary


def _compact_positions(shop: Workshop) -> None:
    """Each hour adds a row for each party that it touched."""
    positions = shop.scratch("positions")
    shop.clickhouse.run("proof/increments/sum_positions", {"into": positions}, **shop.section._asdict())
    shop.rewrite("positions", positions)
