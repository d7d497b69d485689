"""The close board, and one month's page."""

from starlette.responses import Response

from finance_assets.close import months
from finance_assets.close.progress import Progress, progress
from finance_assets.close.steps import CONTROLS
from finance_assets.core import controls, periods
from finance_assets.core.entities import Month
from finance_assets.desk import group_differences, group_months
from finance_assets.desk.visit import Visit
from finance_assets.errors import Refused
from finance_assets.seal import seals
from finance_assets.stores import shortfall
from finance_assets.vouchers import vouchers

MONTHS_SHOWN = 12


def board(visit: Visit) -> Response:
    current = periods.current()
    latest = max([current, *(entity.first_period for entity in visit.entities)])
    rows = {entity: progress(visit.books, entity, 0, latest) for entity in visit.entities}
    to_do = [each for found in rows.values() for each in _to_do(found)]
    oldest = min((each.month.period for each in to_do), default=latest)
    last = visit.parsed("to", periods.parse) or min(latest, periods.shift(oldest, 2))
    shown = periods.between(periods.shift(last, 1 - MONTHS_SHOWN), last)
    has_earlier = any(entity.first_period < shown[0] for entity in rows)
    return visit.show(
        "board.html",
        months=shown,
        earlier=periods.shift(last, -MONTHS_SHOWN // 2) if has_earlier else None,
        later=min(periods.shift(last, MONTHS_SHOWN // 2), latest) if last < latest else None,
        rows={entity: {each.month.period: each for each in found} for entity, found in rows.items()},
        to_do=to_do,
        groups=group_months.tiles(visit, shown),
        is_moving=any(each.stage == "closing" for each in to_do),
    )


def _to_do(of_entity: list[Progress]) -> list[Progress]:
    """Its first month that is not done, and any later one that needs a person."""
    undone = [each for each in of_entity if not each.is_done]
    return undone[:1] + [each for each in undone[1:] if each.stage == "failed" or each.facts.waiting]


def month(visit: Visit) -> Response:
    books, found = visit.books, _progress(visit)
    results = controls.stored_results(books, found.month)
    is_moving = found.stage in ("closing", "queued")
    return visit.show(
        "month.html",
        each=found,
        checks=[(control, results[name]) for name, control in CONTROLS.items() if name in results],
        revisions=seals.revisions(books, visit.entity, found.month.period, found.month.period),
        vouchers=vouchers.page(books, visit.entity.entity_id, found.month.period, None, limit=20),
        awaits_earlier_vouchers=books.pg.value("awaits_earlier_vouchers", visit.entity.entity_id),
        is_behind=bool(shortfall.obstacle(books.pg)),
        is_moving=is_moving,
        # A page that reloads itself would read every member again and again.
        in_groups=[] if is_moving else group_differences.of_month(books, found.month),
    )


def move(visit: Visit) -> Response:
    month = _progress(visit).month
    name = visit.language.month(month.period)
    match visit.given("move"):
        case "request":
            months.request_close(visit.person, month)
            return visit.done("The close of {month} is requested.", month=name)
        case "reopen" if visit.given("sure"):
            months.reopen(visit.person, month)
            return visit.done("{month} is open again.", month=name)
        case "confirm_adoption" if visit.given("sure"):
            visit.person.call("confirm_adoption", month.entity.entity_id)
            return visit.done(
                "The earlier vouchers of {entity} are confirmed.", entity=month.entity.entity_id
            )
        case "finalize" if visit.given("sure"):
            seal_hash = months.finalize(visit.books, visit.person, month, visit.given("seal"))
            return visit.done(
                "{month} is signed off. Keep this hash outside the system: {seal}", month=name, seal=seal_hash
            )
    raise Refused("Tick the box to confirm.")


def _progress(visit: Visit) -> Progress:
    period = periods.parse(visit.given("period"))
    found = progress(visit.books, visit.entity, period, period)
    if not found or found[-1].month.period != period:
        raise Refused("There are no books for {month}.", month=Month(visit.entity, period))
    return found[-1]
