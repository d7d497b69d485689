"""Commands that set the books up: `migrate`, `user` and `entity`."""

from enum import StrEnum
from typing import Annotated

import typer

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import AuthorOption, DryRunOption, opened_books, period_option, say, settings
from finance_assets.core import periods
from finance_assets.local import home
from finance_assets.local.environment import use_embedded_settings

user = typer.Typer(help="People, each a Postgres login.", no_args_is_help=True)
entity = typer.Typer(help="The companies whose books are kept.", no_args_is_help=True)

Login = Annotated[str, typer.Argument(parser=str.lower, metavar="NAME")]
EntityId = Annotated[str, typer.Argument(metavar="ID")]
PartyOption = Annotated[
    int | None,
    typer.Option(min=0, max=2**63 - 1, help="The party by which other entities name it; 0 for none."),
]


class Role(StrEnum):
    preparer = "preparer"
    approver = "approver"
    auditor = "auditor"
    privacy = "privacy"
    application = "application"


class Frequency(StrEnum):
    monthly = "monthly"
    yearly = "yearly"


def migrate(dry_run: DryRunOption = False) -> None:
    """Bring the schemas of the configured servers up to date, adopting a ledger that is there."""
    from finance_assets.operations import migrations

    applied = migrations.migrate(settings(), dry_run, tell=print)
    print("\n".join(f"{'Would apply' if dry_run else 'Applied'} {name}" for name in applied) or "Up to date.")


@user.command("add")
def add_user(
    name: Login,
    role: Annotated[list[Role], typer.Option(help="Repeat it for more than one.")],
    entities: Annotated[
        list[str] | None,
        typer.Option("--entity", help="Give the roles for this entity only. Repeat it for more."),
    ] = None,
    all_entities: Annotated[
        bool, typer.Option("--all-entities", help="Lift the limit that a disabled login had.")
    ] = False,
) -> None:
    """Create a person's login and print its password."""
    from finance_assets.core import people
    from finance_assets.operations.migrations import connect_as_admin

    if entities and all_entities:
        raise typer.BadParameter("Give either --entity or --all-entities.")
    with connect_as_admin(settings()) as admin:
        roles = [each.value for each in role]
        password = people.add_person(admin, name, roles, [] if all_entities else entities or None)
        if limit := people.person_named(admin, name).entities:
            say(f"{name} has these roles for {', '.join(limit)} only.")
    _hand_over(name, password)


@user.command("password")
def new_password(name: Login) -> None:
    """Give a person a new password and print it."""
    from finance_assets.core import people
    from finance_assets.operations.migrations import connect_as_admin

    with connect_as_admin(settings()) as admin:
        _hand_over(name, people.reset_password(admin, name))


@user.command("disable")
def disable_user(name: Login) -> None:
    """End a person's access. What they prepared and approved stays on record."""
    from finance_assets.core import people
    from finance_assets.operations.migrations import connect_as_admin

    with connect_as_admin(settings()) as admin:
        people.disable_person(admin, name)
    if use_embedded_settings():
        home.forget_password(name)
    print(f"{name} can no longer log in.")


@user.command("list")
def list_users(format: FormatOption = Format.table) -> None:
    """List people, their roles, and the entities to which those are limited."""
    from finance_assets.core import people

    with opened_books() as books:
        emit((person._asdict() for person in people.list_people(books.pg)), format)


def _hand_over(name: str, password: str) -> None:
    if use_embedded_settings():
        home.remember_password(name, password)
        say(f"The stack keeps this password, so `--as {name}` needs none.")
    say(f"The password of {name}, shown this once:")
    print(password)


@entity.command("add")
def add_entity(
    entity_id: EntityId,
    currency: Annotated[str, typer.Option(help="The functional currency, as an ISO 4217 code.")],
    timezone: Annotated[str, typer.Option(help="Decides a payment's day, such as America/Bogota.")],
    first_period: Annotated[int, period_option("--first-period", "The first month of its books.")],
    chart: Annotated[str, typer.Option(help="The chart's name.")] = "default",
    year_end: Annotated[int, typer.Option(min=1, max=12, help="The fiscal year's last month.")] = 12,
    revalue: Annotated[
        Frequency, typer.Option(help="How often foreign balances are restated.")
    ] = Frequency.monthly,
    cutoff_days: Annotated[
        int, typer.Option(min=0, max=366, help="Days that a past month takes payments.")
    ] = 3,
    name: Annotated[str, typer.Option(help="The legal name.")] = "",
    tax_id: str = "",
    party: PartyOption = None,
    person: AuthorOption = None,
) -> None:
    """Add an entity. Its months from the first period on are open."""
    from finance_assets.core import entities, entity_register

    wanted = entities.Entity(
        entity_id=entity_id,
        name=name or entity_id,
        tax_id=tax_id,
        currency=currency.upper(),
        timezone=timezone,
        chart=chart,
        first_period=first_period,
        year_end_month=year_end,
        revalue=revalue.value,
        cutoff_days=cutoff_days,
        party=party or None,
    )
    with opened_books(author=person) as books:
        adopted = entity_register.add_entity(books, wanted)
    _tell_stack()
    first_open = periods.shift(adopted.frozen_through, 1) if adopted.frozen_through else first_period
    print(f"Added {entity_id}, open from {periods.label(first_open)}.")
    if adopted.frozen_through:
        print(f"The months through {periods.label(adopted.frozen_through)} are frozen, and not yet sealed.")
    if adopted.has_earlier_rows:
        print(
            f"Its payments before {periods.label(first_period)} are outside the books: import opening balances."
        )


@entity.command("set")
def set_entity(
    entity_id: EntityId,
    name: str | None = None,
    tax_id: str | None = None,
    cutoff_days: Annotated[
        int | None, typer.Option(min=0, max=366, help="Moves open months' cut-offs.")
    ] = None,
    party: PartyOption = None,
    currency: str | None = None,
    timezone: str | None = None,
    first_period: Annotated[
        int | None, period_option("--first-period", "The first month of its books.")
    ] = None,
    chart: str | None = None,
    year_end: Annotated[int | None, typer.Option(min=1, max=12)] = None,
    revalue: Frequency | None = None,
    person: AuthorOption = None,
) -> None:
    """Correct an entity: its name, tax id, cut-off days and party at any time, the rest while it has no lines."""
    from finance_assets.core import entity_register

    options = {
        "name": name,
        "tax_id": tax_id,
        "cutoff_days": cutoff_days,
        "currency": currency and currency.upper(),
        "timezone": timezone,
        "first_period": first_period,
        "chart": chart,
        "year_end_month": year_end,
        "revalue": revalue and revalue.value,
    }
    values: dict[str, object] = {field: value for field, value in options.items() if value is not None}
    if party is not None:
        values["party"] = party or None
    if not values:
        raise typer.BadParameter("Give an option to change, such as --name.")
    with opened_books(author=person) as books:
        changes = entity_register.change_entity(
            books, entity_register.entity_named(books, entity_id), **values
        )
    if first_period:
        _tell_stack()
    print(
        "\n".join(f"{each.field}: {each.old!r} is now {each.new!r}." for each in changes)
        or "Nothing changed."
    )


@entity.command("remove")
def remove_entity(entity_id: EntityId, person: AuthorOption = None) -> None:
    """Remove an entity that has no lines, with its rules, schedules and rejected vouchers."""
    from finance_assets.core import entity_register

    with opened_books(author=person) as books:
        entity_register.remove_entity(books, entity_register.entity_named(books, entity_id))
    _tell_stack()
    print(f"Removed {entity_id}.")


@entity.command("list")
def list_entities(format: FormatOption = Format.table) -> None:
    """List the entities."""
    from finance_assets.core.entity_register import all_entities, described

    with opened_books() as books:
        emit(map(described, all_entities(books)), format)


def _tell_stack() -> None:
    if use_embedded_settings():
        from finance_assets.local import stack

        stack.entities_changed()
