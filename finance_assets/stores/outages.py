"""Puts a refusal, or a server's or the system's failure, into words that say what to do."""

from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy, verbatim

SERVERS = {
    "psycopg": "PostgreSQL",
    "clickhouse_connect": "ClickHouse",
    "urllib3": "ClickHouse",
    "botocore": "S3",
}


def explain(error: BaseException) -> Message | None:
    """None for an error that is a defect of ours. Told by module, so that no driver has to be imported."""
    if isinstance(error, Refused):
        return error.message
    packages = (kind.__module__.partition(".")[0] for kind in type(error).__mro__)
    server = next((SERVERS[package] for package in packages if package in SERVERS), None)
    cause = " ".join(str(error).split())[:500]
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
        return Message("The bucket failed: {cause}\n", cause=cause, remedy=restart)
    return Message("{server} failed: {cause}\n", server=server, cause=cause, remedy=restart)
