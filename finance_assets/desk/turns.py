"""Whose turn it is. What can be slow has turns of its own, and a request that nobody waits for gives its turn up."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import anyio
import psycopg
from starlette.requests import Request
from starlette.responses import Response

from finance_assets.stores.postgres import Postgres

# Each turn holds two connections to Postgres.
REPORTS_AT_ONCE, UPLOADS_AT_ONCE, OTHERS_AT_ONCE = 4, 2, 6
LONGEST_WAIT_S = 30


class Reader:
    """Whoever waits for a page, and the connections that work on it."""

    def __init__(self) -> None:
        self.has_left = False
        self._connections: list[Postgres] = []

    def waits_for(self, *connections: Postgres) -> None:
        self._connections += connections
        if self.has_left:
            self.leave()

    def leave(self) -> None:
        self.has_left = True
        for pg in self._connections:
            with suppress(psycopg.Error):  # it may just have been closed
                pg.interrupt()


class Turns:
    def __init__(self) -> None:
        self._reports = anyio.CapacityLimiter(REPORTS_AT_ONCE)
        self._uploads = anyio.CapacityLimiter(UPLOADS_AT_ONCE)
        self._others = anyio.CapacityLimiter(OTHERS_AT_ONCE)

    async def take(self, request: Request, serve: Callable[[Reader], Response]) -> Response | None:
        """None if no turn came in time. A change is carried out even if its sender has left."""
        turns, reader, waiting = self._for(request), Reader(), anyio.move_on_after(LONGEST_WAIT_S)

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            waiting.cancel()
            await anyio.to_thread.run_sync(reader.leave)

        watcher = asyncio.create_task(watch()) if request.method == "GET" else None
        try:
            with waiting:
                await turns.acquire()
            if waiting.cancelled_caught:
                return None
            try:
                return await anyio.to_thread.run_sync(serve, reader)
            finally:
                turns.release()
        finally:
            if watcher:
                watcher.cancel()

    def _for(self, request: Request) -> anyio.CapacityLimiter:
        path = request.url.path
        if path.startswith(("/reports", "/groups/")) or path.endswith(".xlsx"):
            return self._reports
        # Withdrawing a statement waits for its account, as importing one does.
        is_upload = request.method == "POST" and path in ("/uploads", "/statements/withdraw")
        return self._uploads if is_upload else self._others
