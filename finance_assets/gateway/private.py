"""Dagster's webserver with the caller's rights built in.

Dagster has no public way to do this, so all that the gateway uses of its internals is here.
`finance_assets_tests/gateway/test_rights.py` goes through each of them, and fails when Dagster changes one.
"""

from asyncio import Task
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dagster import DagsterInstance
from dagster._core.workspace.context import WorkspaceProcessContext, WorkspaceRequestContext
from dagster._core.workspace.load_target import WorkspaceFileTarget
from dagster._core.workspace.permissions import PermissionResult, Permissions
from dagster_webserver import cli
from dagster_webserver.version import __version__
from dagster_webserver.webserver import DagsterWebserver
from graphql import GraphQLFormattedError
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp
from starlette.websockets import WebSocket

from finance_assets.gateway import rights
from finance_assets.gateway.callers import Callers
from finance_assets.gateway.guard import Guard, refusal
from finance_assets.gateway.rights import CALLER, Denied

# A job's Partitions tab would show one column, and count nearly every sealed month as missing.
SCRIPT = "_next/static/chunks/2093.*.js"
SCRIPT_MENDS = {
    # It takes a dimension for time only if its keys have a day.
    r"/\d{4}-\d{2}-\d{2}/.test(e)": r"/^\d{4}-\d{2}/.test(e)",
    # Where time is the second dimension, it reverses in place an index that all assets share.
    "l=e=>c(i?e.reverse():e)": "l=e=>c(i?[...e].reverse():e)",
}
ONLY_BY_POST = "Send a mutation by POST."
NO_REPORTS: dict[str, PermissionResult] = {
    Permissions.REPORT_RUNLESS_ASSET_EVENTS: PermissionResult(False, "Dagster shows only what its runs did")
}


@contextmanager
def guarded_webserver(instance: DagsterInstance, workspace: Path, callers: Callers) -> Iterator[ASGIApp]:
    instance.optimize_for_webserver(
        cli.DEFAULT_DB_STATEMENT_TIMEOUT, cli.DEFAULT_POOL_RECYCLE, cli.DEFAULT_POOL_MAX_OVERFLOW
    )
    _sign_launches(instance)
    with WorkspaceProcessContext(
        instance, WorkspaceFileTarget(paths=[str(workspace)]), __version__
    ) as context:
        yield Guard(_Webserver(context, callers).create_asgi_app(), callers)


def _sign_launches(instance: DagsterInstance) -> None:
    """Where they are stored, since re-executions take tags from their parents. A backfill hands its own to its runs."""
    storage: Any = instance.run_storage
    add_run, add_backfill = storage.add_run, storage.add_backfill
    storage.add_run = lambda run: add_run(run._replace(tags=rights.signed(run.tags)))
    storage.add_backfill = lambda backfill: add_backfill(backfill._replace(tags=rights.signed(backfill.tags)))


def mended_script(pages: Path) -> tuple[Path, str]:
    """The one script of Dagster's pages that `SCRIPT_MENDS` changes, and its path among them."""
    (file,) = pages.glob(SCRIPT)
    script = file.read_text("utf-8")
    for wrong, right in SCRIPT_MENDS.items():
        if script.count(wrong) != 1:
            raise LookupError(f"Dagster's {file.name} has changed: look for {wrong}")
        script = script.replace(wrong, right)
    return file.relative_to(pages), script


class _Context(WorkspaceRequestContext):
    """The pages grey out what these permissions deny."""

    @property
    def permissions(self) -> Mapping[str, PermissionResult]:
        return {**super().permissions, **NO_REPORTS}

    def permissions_for_location(self, *, location_name: str) -> Mapping[str, PermissionResult]:
        return {**super().permissions_for_location(location_name=location_name), **NO_REPORTS}


class _Webserver(DagsterWebserver[WorkspaceProcessContext, WorkspaceRequestContext]):
    """Judges the very text that Dagster is about to run, in whichever of its encodings that came."""

    def __init__(self, context: WorkspaceProcessContext, callers: Callers) -> None:
        super().__init__(context)
        self.callers = callers

    def build_static_routes(self) -> list[Any]:
        pages = Path(self.relative_path("webapp/build"))
        path, script = mended_script(pages)
        mended = Route(f"/{path}", lambda _: Response(script, media_type="application/javascript"))
        return [mended, *super().build_static_routes()]

    def _make_request_context(self, conn: HTTPConnection) -> WorkspaceRequestContext:
        process = self._process_context
        return _Context(
            instance=process.instance,
            current_workspace=process.get_current_workspace(),
            process_context=process,
            version=process.version,
            source=conn,
            read_only=CALLER.get().only_reads,
        )

    async def execute_graphql_request(
        self, request: Request, query: str, variables: dict[str, Any] | None, operation_name: str | None
    ) -> JSONResponse:
        try:
            if not isinstance(query, str):
                raise Denied(400, "The query must be text.")
            if mutations := rights.mutations_in(self._graphene_schema.graphql_schema, query):
                if request.method != "POST":  # any page can link to a GET
                    raise Denied(405, ONLY_BY_POST)
                is_attended = not mutations <= rights.FOR_READERS
                rights.require(await self.callers.of(request, is_attended=is_attended), mutations)
        except Denied as denied:
            return refusal(request, denied)
        return await super().execute_graphql_request(request, query, variables, operation_name)

    async def execute_graphql_subscription(
        self,
        websocket: WebSocket,
        operation_id: str,
        query: str,
        variables: dict[str, Any] | None,
        operation_name: str | None,
    ) -> tuple[Task | None, GraphQLFormattedError | None]:
        if rights.mutations_in(self._graphene_schema.graphql_schema, query):
            return None, {"message": ONLY_BY_POST}
        return await super().execute_graphql_subscription(
            websocket, operation_id, query, variables, operation_name
        )
