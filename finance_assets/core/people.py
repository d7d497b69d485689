"""People are Postgres logins, so the database records who prepared and who approved."""

import re
import secrets
from collections.abc import Sequence
from typing import LiteralString, NamedTuple

from psycopg import errors, sql

from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.stores.postgres import Postgres

# An application calls the posting functions, and can do nothing else.
APPLICATION = "application"
ROLES = ("preparer", "approver", "auditor", "privacy", APPLICATION)


class Person(NamedTuple):
    login: str
    enabled: bool
    roles: list[str]
    # The roles hold for these entities only. Empty means all.
    entities: list[str]


def list_people(pg: Postgres) -> list[Person]:
    return pg.records(Person, "core/people/people", roles=list(ROLES))


def may_act(roles: Sequence[str]) -> bool:
    """The other roles only read the books."""
    return "preparer" in roles or "approver" in roles


def require_role(person: Postgres, role: str) -> None:
    person.call("require_person", role)


def is_limited(person: Postgres) -> bool:
    return person.value("own_entities") is not None


def roles_of(pg: Postgres, login: str) -> list[str]:
    return [role for person in list_people(pg) if person.login == login for role in person.roles]


def approvers_of(pg: Postgres, entity_id: str) -> list[str]:
    """The logins that can approve this entity's vouchers."""
    return [
        person.login
        for person in list_people(pg)
        if person.enabled and "approver" in person.roles and entity_id in (person.entities or [entity_id])
    ]


def add_person(
    admin: Postgres, login: str, roles: Sequence[str], entities: Sequence[str] | None = None
) -> str:
    """Create a login, or enable a disabled one, and return its new password.

    Empty `entities` means all. With None, a disabled login keeps those that it had.
    """
    if not re.fullmatch(r"[a-z][a-z0-9_.@-]{0,62}", login) or login.startswith(("pg_", "finance_")):
        raise Refused(
            "A login starts with a letter, holds letters, digits and _ . @ -, and is no system name."
        )
    if APPLICATION in roles and set(roles) != {APPLICATION}:
        raise Refused("An application's login takes no other role.")
    known = {person.login: person for person in list_people(admin)}
    if login in known and known[login].enabled:
        raise Refused(
            "{login} already exists.",
            login=login,
            remedy=Remedy("To change the roles or entities, run `finance user disable` and add again."),
        )
    kept = known[login].entities if login in known else []
    entities = kept if entities is None else _as_spelled(admin, entities)
    if entities and "privacy" in roles:
        raise Refused(
            "All entities share the register of parties, so the privacy role cannot be for some only."
        )
    if login in known:  # a session goes by the entities that it started with
        admin.run("core/people/end_connections", login=login)
    with admin.transaction():
        try:
            _alter(admin, "ALTER ROLE {} LOGIN" if login in known else "CREATE ROLE {} LOGIN", login)
        except (errors.DuplicateObject, errors.ReservedName):
            raise Refused(
                "Postgres already has a role named {login}. Choose another name.", login=login
            ) from None
        for role in roles:
            _alter(admin, "GRANT {} TO {}", f"finance_{role}", login)
        admin.run("core/people/add_person", login=login, entities=entities)
        admin.log("user added", login=login, roles=list(roles), entities=entities or "all")
        return reset_password(admin, login)


def _as_spelled(pg: Postgres, given: Sequence[str]) -> list[str]:
    known = {entity_id.lower(): entity_id for (entity_id,) in pg.rows("core/people/entity_ids")}
    for entity_id in given:
        if entity_id.lower() not in known:
            raise Refused(
                "There is no entity {entity}",
                entity=entity_id,
                remedy=Remedy("`finance entity list` shows them."),
            )
    return sorted({known[entity_id.lower()] for entity_id in given})


def reset_password(admin: Postgres, login: str) -> str:
    person_named(admin, login)
    password = secrets.token_urlsafe(24)
    # Hashed here, so that the server's log can never show it.
    hashed = admin.connection.pgconn.encrypt_password(password.encode(), login.encode(), b"scram-sha-256")
    admin.execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(sql.Identifier(login), hashed.decode()))
    admin.log("password set", login=login)
    return password


def disable_person(admin: Postgres, login: str) -> None:
    """The login stays, since vouchers and the log name it."""
    with admin.transaction():
        for role in person_named(admin, login).roles:
            _alter(admin, "REVOKE {} FROM {}", f"finance_{role}", login)
        _alter(admin, "ALTER ROLE {} NOLOGIN", login)
        admin.log("user disabled", login=login)
    admin.run("core/people/end_connections", login=login)


def person_named(pg: Postgres, login: str) -> Person:
    for person in list_people(pg):
        if person.login == login:
            return person
    raise Refused("There is no user {login}.", login=login, remedy=Remedy("`finance user list` shows them."))


def _alter(admin: Postgres, template: LiteralString, *names: str) -> None:
    admin.execute(sql.SQL(template).format(*map(sql.Identifier, names)))
