"""ClickHouse's roles, with the least that each needs. docs/access.md explains them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from finance_assets.errors import Refused
from finance_assets.stores import replica
from finance_assets.stores.clickhouse import NAME, scratch_prefix

REPLICA = "finance.transactions"
BUILT = tuple(
    f"finance.{table}"
    for table in (
        "journal_entries",
        "daily_balances",
        "positions",
        "year_positions",
        "bank_lines",
        "bank_items",
    )
)
TABLES = (REPLICA, *BUILT)
EVERY_ROW, NO_ROW = "1", "0"

# Listed, so that a new column is hidden until it is added here. Besides the parties, these leave out free
# text, ids that an application may derive from a party, and hashes, against which a party could be guessed.
AMOUNTS = "currency, debit_minor, credit_minor, debit_lcy_minor, credit_lcy_minor"
WITHOUT_PARTIES = {
    REPLICA: "entity_id, accounting_date, event_ts, channel, tx_type, debit_account, credit_account, cost_center, "
    "currency, amount_minor, amount_lcy_minor, status, _peerdb_is_deleted",
    "finance.journal_entries": f"entity_id, source, accounting_date, event_ts, account, cost_center, {AMOUNTS}",
    "finance.daily_balances": f"entity_id, period, source, accounting_date, account, cost_center, {AMOUNTS}, "
    "entry_count",
}

READ = tuple(f"SELECT ON {table}" for table in TABLES)
# Replacing, attaching or dropping a partition counts as inserting and deleting.
SWAP = "SELECT, INSERT, ALTER DELETE"
SCRATCH = "CREATE TABLE, DROP TABLE, SELECT, INSERT"
BUILD_ASIDE = ("TABLE ENGINE ON MergeTree", "TABLE ENGINE ON ReplacingMergeTree", "SELECT ON system.parts")
ARCHIVE = ("CREATE TEMPORARY TABLE, S3 ON *.*", "NAMED COLLECTION ON finance_archive")
# A managed service may keep these from its administrator, and a plain GRANT would then end the script.
MAY_BE_WITHHELD = ("BACKUP ON", "NAMED COLLECTION ON", "TABLE ENGINE ON")


class Role(NamedTuple):
    name: str
    grants: tuple[str, ...]
    rows: str = EVERY_ROW


OWNER = Role(
    "finance_owner",
    (
        f"CREATE DATABASE, CREATE VIEW, ALTER VIEW, DROP VIEW, {SCRATCH}, ALTER TABLE ON finance.*",
        "BACKUP ON finance.*",
        *BUILD_ASIDE,
        *ARCHIVE,
    ),
)
CLOSE = Role(
    "finance_close",
    (
        f"SELECT ON {REPLICA}",
        *(f"{SWAP} ON {table}" for table in BUILT),
        f"{SCRATCH} ON finance.scratch_*",
        "BACKUP ON finance.journal_entries",
        *BUILD_ASIDE,
        *ARCHIVE,
    ),
)
CDC = Role(
    "finance_cdc",
    (f"{SWAP} ON {REPLICA}", f"{SCRATCH} ON finance.{scratch_prefix(replica.WRITERS)}*", *BUILD_ASIDE),
)
ANALYST = Role(
    "finance_analyst",
    tuple(f"SELECT({columns}) ON {table}" for table, columns in WITHOUT_PARTIES.items()),
    # Grants and policies each add up: beside an accountant's columns, every row would show every entity's parties.
    "NOT arrayExists(role -> startsWith(role, 'finance_accountant_'), enabledRoles())",
)
AUDITOR = Role("finance_auditor", READ)


def accountant(entity: str) -> Role:
    if not NAME.fullmatch(entity):
        raise Refused(f"{entity!r} is not an entity's id.")
    return Role(f"finance_accountant_{entity}", READ, f"entity_id = '{entity}'")


def all_roles(entities: Iterable[str]) -> list[Role]:
    return [OWNER, CLOSE, CDC, ANALYST, AUDITOR, *map(accountant, entities)]


def statements(entities: Iterable[str]) -> Iterator[str]:
    """Each can be repeated. A role's policy precedes its grants, so that it never sees more than it should."""
    for role in all_roles(entities):
        yield f"CREATE ROLE IF NOT EXISTS `{role.name}`"
        yield _policy(role.name, role.rows, f"`{role.name}`")
        if role not in (OWNER, CLOSE, CDC):  # so that a row which CDC delivered twice counts once
            yield f"ALTER ROLE `{role.name}` SETTINGS final = 1"
        for grant in role.grants:
            granted = f"CURRENT GRANTS({grant})" if grant.startswith(MAY_BE_WITHHELD) else grant
            yield f"GRANT {granted} TO `{role.name}`"
    # By default, a user whom no policy names reads every row. Policies add up, so this takes none from the roles.
    yield _policy("finance_nobody_else", NO_ROW, "ALL")


def _policy(name: str, rows: str, to: str) -> str:
    return f"CREATE ROW POLICY OR REPLACE `{name}` ON {', '.join(TABLES)} FOR SELECT USING {rows} TO {to}"
