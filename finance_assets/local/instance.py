"""Looks after the stack's Dagster instance without importing Dagster, which takes seconds."""

import http.client
import json
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import psycopg

from finance_assets.errors import Refused
from finance_assets.local import parts
from finance_assets.local.home import HOST, Home, State, write_private

RELOAD = """mutation ($name: String!) {
  reloadRepositoryLocation(repositoryLocationName: $name) {
    ... on WorkspaceLocationEntry { locationOrLoadError { ... on PythonError { message } } }
    ... on Error { message }
  }
}"""


def configure(home: Home) -> None:
    write_private(home / "dagster/dagster.yaml", Path(__file__).with_name("dagster.yaml").read_text())
    server = {"socket": parts.CODE_SOCKET, "location_name": parts.LOCATION}
    write_private(home / "dagster/workspace.yaml", json.dumps({"load_from": [{"grpc_server": server}]}))


def read_entities(state: State) -> tuple[list[str], str]:
    """The entities' ids, and the first month of the earliest."""
    with psycopg.connect(state.postgres_url("finance_admin")) as ledger:
        rows = ledger.execute("SELECT entity_id, first_period FROM entities ORDER BY entity_id").fetchall()
    first = min((period for _, period in rows), default=int(f"{datetime.now(UTC):%Y%m}"))
    return [entity for entity, _ in rows], f"{first // 100:04}-{first % 100:02}"


def create_storage(home: Home, state: State) -> None:
    """Dagster creates its tables on first use, and processes that do so at once can collide."""
    with psycopg.connect(state.postgres_url("dagster", "dagster")) as storage:
        if _has_tables(storage):
            return
    code = "from dagster import DagsterInstance as I; i = I.get(); i.run_storage, i.event_log_storage"
    if cause := run_with_dagster(home, state, code):
        raise Refused(f"Could not create Dagster's tables: {cause}\nRun `finance up` again.")


def run_with_dagster(home: Home, state: State, code: str) -> str | None:
    """Runs Python in a process of its own, with the stack's settings. Gives its last words if it failed."""
    done = subprocess.run(
        [sys.executable, "-P", "-c", code],
        env=parts.environment(home) | home.settings(state),
        cwd=home / "run",
        capture_output=True,
        text=True,
    )
    if not done.returncode:
        return None
    return done.stderr.strip().rpartition("\n")[2] or f"it ended with status {done.returncode}"


def set_partitions(state: State, entities: list[str]) -> None:
    """Does nothing until Dagster has made its tables."""
    with psycopg.connect(state.postgres_url("dagster", "dagster")) as storage:
        if _has_tables(storage):
            storage.execute(
                "INSERT INTO dynamic_partitions (partitions_def_name, partition) "
                "SELECT 'entity', unnest(%s::text[]) ON CONFLICT DO NOTHING",
                [entities],
            )
            storage.execute(
                "DELETE FROM dynamic_partitions WHERE partitions_def_name = 'entity' AND partition <> ALL (%s::text[])",
                [entities],
            )


def authorization(state: State) -> dict[str, str]:
    return {"Authorization": f"Bearer {state.reload_token}"}


def reload_definitions(state: State) -> None:
    """Returns once the UI shows what the code server holds now."""
    body = json.dumps({"query": RELOAD, "variables": {"name": parts.LOCATION}})
    with closing(http.client.HTTPConnection(HOST, state.ports["dagster-webserver"], timeout=180)) as ui:
        ui.request("POST", "/graphql", body, {"Content-Type": "application/json", **authorization(state)})
        reply = json.load(ui.getresponse())["data"]["reloadRepositoryLocation"]
    if cause := (reply.get("locationOrLoadError") or reply).get("message"):
        raise Refused(f"Dagster could not load the definitions: {cause.strip()}\nRun `finance up` again.")


def _has_tables(storage: psycopg.Connection) -> bool:
    return storage.execute("SELECT to_regclass('dynamic_partitions') IS NOT NULL").fetchone() == (True,)
