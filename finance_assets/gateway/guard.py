"""Stands before every request and WebSocket of Dagster's."""

import re
import secrets
from contextlib import suppress
from urllib.parse import quote, urlencode, urlsplit

import anyio
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from finance_assets.gateway.callers import Callers
from finance_assets.gateway.rights import CALLER, Denied

# Where the desk sends a browser back to.
RETURN_PATH = "/login"
LOOK_EVERY_S = 1


class Guard:
    def __init__(self, dagster: ASGIApp, callers: Callers) -> None:
        self.dagster, self.callers, self.settings = dagster, callers, callers.settings
        # Ties a ticket to the browser that went for it, so that nobody can be handed another's session.
        prefix = "__Host-" if self.settings.is_secure else ""
        self.state_cookie = f"{prefix}finance_state_{urlsplit(self.settings.dagster_url).port or ''}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        try:
            answer = await self._answer_for(connection)
        except Denied as denied:
            answer = refusal(connection, denied)
        await answer(scope, receive, send)

    async def _answer_for(self, connection: HTTPConnection) -> ASGIApp:
        if self.settings.is_secure and connection.headers.get("X-Forwarded-Proto") not in ("https", "wss"):
            raise Denied(403, "Dagster answers only through its TLS proxy, which sets X-Forwarded-Proto.")
        if self._is_from_another_origin(connection):
            raise Denied(403, "Dagster answers no page but its own.")
        path, is_page = connection.scope["path"], _is_page(connection)
        if is_page and path == RETURN_PATH:
            return await self._back_from_desk(connection)
        try:
            CALLER.set(await self.callers.of(connection, is_attended=is_page))
        except Denied as denied:
            if is_page and denied.status in (401, 403) and "Authorization" not in connection.headers:
                return self._to_desk(connection)
            raise
        if connection.scope["type"] == "websocket":
            return self._websocket
        if connection.scope["method"] not in ("GET", "HEAD") and path != "/graphql":
            raise Denied(403, "Nobody may report events here: Dagster shows only what its runs did.")
        return self._unframed

    def _is_from_another_origin(self, connection: HTTPConnection) -> bool:
        """`SameSite` is not enough: another port or subdomain is the same site. Such a page may only link here."""
        headers = connection.headers
        if origin := headers.get("Origin"):
            scheme = urlsplit(self.settings.dagster_url).scheme
            return origin not in (self.settings.dagster_url, f"{scheme}://{headers.get('Host')}")
        is_link = _is_page(connection) and headers.get("Sec-Fetch-Dest") == "document"
        return headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none") and not is_link

    def _to_desk(self, connection: HTTPConnection) -> Response:
        state = connection.cookies.get(self.state_cookie) or secrets.token_urlsafe(32)
        wanted = f"{quote(connection.scope['path'])}?{connection.scope['query_string'].decode('latin-1')}"
        query = urlencode({"state": state, "next": wanted.rstrip("?")})
        response = RedirectResponse(f"{self.settings.desk_url}/dagster?{query}", 303)
        response.set_cookie(self.state_cookie, state, httponly=True, secure=self.settings.is_secure)
        return response

    async def _back_from_desk(self, connection: HTTPConnection) -> Response:
        """With a ticket that is no good, the page wanted sends the browser for another."""
        given = connection.query_params
        wanted = given.get("next", "")
        response = RedirectResponse(wanted if re.fullmatch(r"/\w[!-~]*", wanted, re.ASCII) else "/", 303)
        state = connection.cookies.get(self.state_cookie, "")
        if session := await self.callers.redeem(given.get("ticket", ""), state):
            response.headers.append("Set-Cookie", session)
        return response

    async def _unframed(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Frame-Options"] = "DENY"
            await send(message)

        await self.dagster(scope, receive, marked)

    async def _websocket(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Open for as long as the login holds."""

        async def watch() -> None:
            with suppress(Denied):
                while True:
                    await anyio.sleep(LOOK_EVERY_S)
                    await self.callers.of(HTTPConnection(scope))
            tasks.cancel_scope.cancel()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch)
            await self.dagster(scope, receive, send)
            tasks.cancel_scope.cancel()
            return
        await send({"type": "websocket.close", "code": WS_1008_POLICY_VIOLATION})


def refusal(connection: HTTPConnection, denied: Denied) -> JSONResponse:
    """In GraphQL's shape. A browser is not challenged, or it would ask for a password and keep it past a logout."""
    response = JSONResponse({"errors": [{"message": denied.reason}]}, denied.status)
    if denied.status == 401 and "Sec-Fetch-Site" not in connection.headers:
        response.headers["WWW-Authenticate"] = 'Basic realm="finance-assets", charset="UTF-8"'
    return response


def _is_page(connection: HTTPConnection) -> bool:
    return connection.scope.get("method") == "GET" and "text/html" in connection.headers.get("Accept", "")
