"""Who may use Dagster. Its guard, in `gateway/`, asks here, so both have the same sessions and limits on guessing."""

import base64
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import anyio
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from finance_assets.core import people
from finance_assets.desk.login import NO_DATABASE, TOO_MANY, WRONG
from finance_assets.desk.sessions import Session
from finance_assets.desk.visit import Desk, Visit, link
from finance_assets.errors import Refused
from finance_assets.messages import Message
from finance_assets.stores.outages import explain

# Each holds two connections to Postgres. They do not wait for the pages' turns.
CHECKS_AT_ONCE = 4
NO_LOGIN = Message("Log in on the desk, or send your login and password as HTTP Basic.")
SOME_ENTITIES = Message("Dagster shows every entity, and your login is for some of them only.")


class Admitted(NamedTuple):
    login: str
    acts: bool


class TurnedAway(NamedTuple):
    status: int
    reason: Message


def caller_endpoint(desk: Desk) -> Callable[[Request], Awaitable[Response]]:
    """Says whose password or session the request carries."""
    turns = anyio.CapacityLimiter(CHECKS_AT_ONCE)

    async def caller(request: Request) -> Response:
        verdict: Admitted | TurnedAway = TurnedAway(401, NO_LOGIN)
        if authorization := request.headers.get("Authorization"):
            address = request.client.host if request.client else ""
            verdict = await anyio.to_thread.run_sync(
                _by_password, desk, authorization, address, limiter=turns
            )
        elif session := desk.sessions.find(request.cookies.get(desk.cookie("session"), "")):
            if "unattended" not in request.query_params:
                session.keep_alive()
            verdict = await anyio.to_thread.run_sync(_by_session, desk, session, limiter=turns)
        if isinstance(verdict, TurnedAway):
            return JSONResponse({"reason": desk.language(request)(verdict.reason)}, verdict.status)
        return JSONResponse(verdict._asdict())

    return caller


def send_back(visit: Visit) -> Response:
    """Dagster sent this browser to log in. On another host it cannot see the cookie, so it gets a ticket for it."""
    if not (dagster := visit.desk.settings.dagster_url):
        raise Refused("The desk does not know where Dagster is. Ask an engineer to set FINANCE_DAGSTER_URL.")
    if isinstance(verdict := _by_session(visit.desk, visit.session), TurnedAway):
        return visit.show("refused.html", verdict.status, fault=verdict.reason)
    ticket = visit.desk.sessions.ticket_for(visit.session, visit.given("state"))
    return RedirectResponse(
        link(f"{dagster.rstrip('/')}/login", ticket=ticket, next=visit.given("next")), 303
    )


def ticket_endpoint(desk: Desk) -> Callable[[Request], Awaitable[Response]]:
    """Answers with the session's cookie, which Dagster's guard passes on to the browser."""

    async def redeem(request: Request) -> Response:
        given = request.query_params
        # A browser that got this reply itself would be logged in as whoever wrote the page that asked.
        is_browser = "Origin" in request.headers
        if is_browser or not (
            session := desk.sessions.redeem(given.get("ticket", ""), given.get("state", ""))
        ):
            return Response(status_code=403)
        response = Response(status_code=204)
        desk.set_cookie(response, "session", session.token)
        return response

    return redeem


def _by_password(desk: Desk, authorization: str, address: str) -> Admitted | TurnedAway:
    scheme, _, encoded = authorization.partition(" ")
    try:
        login, _, password = base64.b64decode(encoded).decode().partition(":")
    except ValueError:
        return TurnedAway(401, NO_LOGIN)
    if scheme.lower() != "basic":
        return TurnedAway(401, NO_LOGIN)
    login = login.strip().lower()
    if not desk.sessions.may_try(login, address):
        return TurnedAway(429, TOO_MANY)
    if (verdict := _judge(desk, login, password)) != TurnedAway(401, WRONG):
        desk.sessions.withdraw_attempt(login, address)
    return verdict


def _by_session(desk: Desk, session: Session) -> Admitted | TurnedAway:
    if (verdict := _judge(desk, session.login, session.password)) == TurnedAway(401, WRONG):
        desk.sessions.end(session)
    return verdict


def _judge(desk: Desk, login: str, password: str) -> Admitted | TurnedAway:
    try:
        with desk.books() as books, desk.person(books, login, password) as (connection, _):
            found = (
                [each for each in people.list_people(books.pg) if each.login == login] if connection else []
            )
    except Exception as error:
        if not explain(error):
            raise
        return TurnedAway(503, NO_DATABASE)
    if not found:
        return TurnedAway(401, WRONG)
    if found[0].entities:
        return TurnedAway(403, SOME_ENTITIES)
    return Admitted(login, acts=people.may_act(found[0].roles))
