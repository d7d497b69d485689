"""The groups and their members, under Setup."""

from starlette.responses import Response

from finance_assets.core import people, periods
from finance_assets.desk.visit import Visit
from finance_assets.errors import Refused
from finance_assets.group import intercompany, register


def groups(visit: Visit) -> Response:
    found = register.own_groups(visit.books)
    warnings = dict.fromkeys(each for group in found for each in intercompany.blind_spots(group))
    return visit.show("setup_groups.html", groups=found, rows=register.listing(found), warnings=warnings)


def change(visit: Visit) -> Response:
    people.require_role(visit.person, "approver")
    books, group, entity = visit.books, visit.given("group"), visit.given("member")
    match visit.given("change"):
        case "add":
            register.add_group(
                books, group, visit.given("parent"), visit.given("currency"), visit.given("name")
            )
            return visit.done("The group {group} was added.", group=group)
        case "include":
            first, share = periods.parse(visit.given("from")), register.parse_share(visit.given("share"))
            register.include(books, group, entity, first, share, visit.given("investment"))
            return visit.done("{entity} is now in {group}.", entity=entity, group=group)
        case "remove" if visit.given("sure"):
            register.remove(books, group, entity)
            return visit.done("{entity} was removed.", entity=entity or group)
    raise Refused("Tick the box to confirm.")
