"""Puts a refusal, or a server's or the system's failure, into words that say what to do."""

import re

from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy, verbatim

SERVERS = {
    "psycopg": "PostgreSQL",
    # Dagster's own storage.
    "psycopg2": "PostgreSQL",
    "sqlalchemy": "PostgreSQL",
    "dagster_postgres": "PostgreSQL",
    "clickhouse_connect": "ClickHouse",
    "urllib3": "ClickHouse",
    "botocore": "S3",
}
LOST_CONNECTION = (
    "Connection refused",
    "Connection aborted",
    "Connection broken",
    "Connection reset",
    "Could not connect",
    "closed the connection",
    "connection is closed",
    "connection is lost",
    "Connection was closed",
    "terminating connection",
)
ADDRESS = re.compile(r"\(?(for |with )?url:? \S+|https?://\S+")


def explain(error: BaseException) -> Message | None:
    """None for an error that is a defect of ours. Told by module, so that no driver has to be imported."""
    if isinstance(error, Refused):
        return error.message
    packages = (kind.__module__.partition(".")[0] for kind in type(error).__mro__)
    server = next((SERVERS[package] for package in packages if package in SERVERS), None)
    cause = _in_one_line(error)
    if not server:
        return verbatim(cause) if isinstance(error, OSError) else None
    if "UNKNOWN_DATABASE" in cause or "UNKNOWN_TABLE" in cause:
        rebuild = Remedy("Run `finance rebuild`.", desk="Ask an engineer to rebuild them.")
        return Message("ClickHouse has lost its tables ({cause}).", cause=cause, remedy=rebuild)
    if "password" in cause and server == "PostgreSQL":
        check = Remedy("Check the name, and PGPASSWORD or your password file.")
        return Message("PostgreSQL refused the login: {cause}.", cause=cause, remedy=check)
    restart = Remedy(
        "Check `finance status`, start the stack with `finance up`, and try again.",
        desk="Try again. If it goes on, tell an engineer.",
    )
    if server == "S3":
        return Message("The bucket failed: {cause}", cause=cause, remedy=restart)
    return Message("{server} failed: {cause}", server=server, cause=cause, remedy=restart)


def _in_one_line(error: BaseException) -> str:
    """Without the statement, its parameters or the request's address, which may hold a ledger's figures."""
    driver_error = getattr(error, "orig", None) or error  # SQLAlchemy's own text quotes both
    text = " ".join(str(driver_error).split())
    has_answered = "DB::Exception" in text  # ClickHouse may be telling of the bucket
    if not has_answered and any(sign in text for sign in LOST_CONNECTION):
        return "it does not answer."
    return ADDRESS.sub("", text)[:500]
