"""Puts a refusal, or a server's or the system's failure, into words that say what to do."""

from finance_assets.errors import Refused

SERVERS = {
    "psycopg": "PostgreSQL",
    "clickhouse_connect": "ClickHouse",
    "urllib3": "ClickHouse",
    "botocore": "The bucket",
}


def explain(error: BaseException) -> str | None:
    """None for an error that is a defect of ours. Told by module, so that no driver has to be imported."""
    if isinstance(error, Refused):
        return str(error)
    packages = (kind.__module__.partition(".")[0] for kind in type(error).__mro__)
    server = next((SERVERS[package] for package in packages if package in SERVERS), None)
    cause = " ".join(str(error).split())[:500]
    if not server:
        return cause if isinstance(error, OSError) else None
    if "UNKNOWN_DATABASE" in cause or "UNKNOWN_TABLE" in cause:
        return f"ClickHouse has lost its tables ({cause}). Run `finance rebuild`."
    if "password" in cause and server == "PostgreSQL":
        return f"PostgreSQL refused the login: {cause}. Check the name, and PGPASSWORD or your password file."
    return (
        f"{server} failed: {cause}\nCheck `finance status`, start the stack with `finance up`, and try again."
    )
