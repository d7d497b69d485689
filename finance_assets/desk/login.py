"""Logging in with a Postgres login, and out."""

import secrets
from collections.abc import Awaitable, Callable

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from finance_assets.desk.visit import EXPIRED, Desk, Visit, is_same, redirect
from finance_assets.messages import Message
from finance_assets.stores.outages import explain

LARGEST_FORM_BYTES = 8192
WRONG = Message("That login and password do not match a person who may use the desk.")
TOO_MANY = Message("Too many attempts have failed. Wait five minutes.")
NO_DATABASE = Message("The database does not answer. Try again shortly.")


def endpoint(desk: Desk) -> Callable[[Request], Awaitable[Response]]:
    async def log_in(request: Request) -> Response:
        if request.method != "POST":
            return _form(desk, request)
        if refusal := desk.too_large(request, LARGEST_FORM_BYTES):
            return refusal
        async with request.form(max_files=0) as form:
            return await run_in_threadpool(_attempt, desk, request, form)

    return log_in


def _attempt(desk: Desk, request: Request, form: FormData) -> Response:
    login, password = str(form.get("login", "")).strip().lower(), str(form.get("password", ""))
    address = request.client.host if request.client else ""
    if not is_same(str(form.get("csrf", "")), request.cookies.get(desk.cookie("login"), "")):
        return _form(desk, request, EXPIRED, 403)
    if not desk.sessions.may_try(login, address):
        return _form(desk, request, TOO_MANY, 429)
    try:
        with desk.books() as books, desk.person(books, login, password) as (person, _):
            if not person:
                return _form(desk, request, WRONG, 401)
    except Exception as error:
        if not explain(error):
            raise
        return _form(desk, request, NO_DATABASE, 503)
    response = redirect(request.query_params.get("next", "/"))
    desk.set_cookie(response, "session", desk.sessions.start(login, password, address).token)
    return response


def _form(desk: Desk, request: Request, fault: Message | None = None, status: int = 200) -> Response:
    csrf = request.cookies.get(desk.cookie("login")) or secrets.token_urlsafe(32)
    response = desk.render(request, "login.html", status, csrf=csrf, fault=fault)
    desk.set_cookie(response, "login", csrf)
    return response


def log_out(visit: Visit) -> Response:
    visit.desk.sessions.end(visit.session)
    return redirect("/login")
