"""What every page shares: the login, the CSRF token, the books, the language, and refusals."""

import hmac
import re
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, TypeVar
from urllib.parse import urlencode, urlsplit

import jinja2
import psycopg
from starlette.background import BackgroundTask
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, RedirectResponse, Response

from finance_assets.close.months import first_unsealed
from finance_assets.core import log, people, periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.core.entity_register import entity_named, own_entities
from finance_assets.core.patience import Patience
from finance_assets.desk.charts import bars
from finance_assets.desk.language import Language, language_for
from finance_assets.desk.sessions import Session, Sessions, now
from finance_assets.desk.turns import Reader, Turns
from finance_assets.errors import Refused
from finance_assets.messages import Message
from finance_assets.posting import proposals
from finance_assets.settings import Settings
from finance_assets.stores.bucket import Bucket
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.outages import explain
from finance_assets.stores.postgres import Postgres, connect

LARGEST_UPLOAD_MB = 64
ROWS_PER_PAGE = 200
EXPIRED = Message("The form had expired. Try again.")
BUSY = Message("The desk is busy with other work of this kind, and has not started yours. Try again shortly.")
T = TypeVar("T")


def templates() -> jinja2.Environment:
    found = jinja2.Environment(
        loader=jinja2.PackageLoader("finance_assets.desk"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.globals |= {"link": link, "bars": bars, "iso_month": periods.label}
    return found


class Desk:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.sessions = settings, Sessions()
        self.is_secure = (settings.desk_url or "").startswith("https://")
        self.stores = ClickHouse.of(settings, for_reports=True), Bucket(settings)
        self.turns = Turns()
        self.patience = Patience()
        self.templates = templates()
        self.templates.globals["settings"] = {"dagster_url": settings.dagster_url}

    @contextmanager
    def books(self) -> Iterator[Books]:
        with connect(self.settings.postgres_url.get_secret_value()) as pg:
            yield Books(self.settings, pg, *self.stores, patience=self.patience)

    @contextmanager
    def person(self, books: Books, login: str, password: str) -> Iterator[tuple[Postgres | None, list[str]]]:
        """Their own connection and roles; None unless Postgres takes them as one of our people."""
        # Given no password, libpq would look for one in this process's own files.
        is_typed = login and password and "\0" not in login + password
        try:
            pg = books.log_in(login, password) if is_typed else None
        except psycopg.OperationalError as error:
            if re.search("too many|connection slots", str(error)):
                raise
            pg = None
        try:
            roles = people.roles_of(books.pg, login)
            # A server that trusts this host would take any password.
            is_checked = pg and pg.connection.pgconn.used_password
            yield pg if is_checked and roles and people.APPLICATION not in roles else None, roles
        finally:
            if pg:
                pg.close()

    def cookie(self, name: str) -> str:
        """Browsers share cookies between the ports of a host, and several stacks may run on one."""
        prefix = "__Host-" if self.is_secure else ""
        port = urlsplit(self.settings.desk_url or "").port or ""
        return f"{prefix}finance_{name}_{port}"

    def set_cookie(self, response: Response, name: str, value: str, max_age: int | None = None) -> None:
        response.set_cookie(
            self.cookie(name), value, max_age, httponly=True, samesite="lax", secure=self.is_secure
        )

    def language(self, request: Request) -> Language:
        chosen = request.query_params.get("lang") or request.cookies.get(self.cookie("language"))
        return language_for(request.headers.get("Accept-Language", ""), chosen)

    def render(self, request: Request, template: str, status: int = 200, /, **values: object) -> Response:
        language = self.language(request)
        here = partial(
            link, request.url.path, **{k: v for k, v in request.query_params.items() if k != "lang"}
        )
        text = self.templates.get_template(template).render(
            values, t=language, path=request.url.path, here=here
        )
        response = HTMLResponse(text, status)
        if "lang" in request.query_params:
            self.set_cookie(response, "language", language.code, max_age=365 * 86400)
        return response

    def too_large(self, request: Request, largest: int) -> Response | None:
        """Judged before the body is read. The server holds a body to its stated length."""
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) <= largest and "Transfer-Encoding" not in request.headers:
            return None
        fault = Message(
            "The desk takes files of up to {most} MB. Import a larger one by command.", most=LARGEST_UPLOAD_MB
        )
        return PlainTextResponse(self.language(request)(fault), 413)


@dataclass
class Visit:
    """What the person does goes through their own login, `person`. So does finding what an address names, and
    listing across entities (`Books.asker`). The service then reads the figures of what was found.
    """

    desk: Desk
    request: Request
    form: FormData
    session: Session
    books: Books
    person: Postgres
    roles: list[str]

    @cached_property
    def language(self) -> Language:
        return self.desk.language(self.request)

    @property
    def acts(self) -> bool:
        return people.may_act(self.roles)

    @cached_property
    def is_limited(self) -> bool:
        return people.is_limited(self.person)

    @property
    def may_change_chart(self) -> bool:
        return bool(self.person.value("may_change", "chart", self.entity.chart))

    @cached_property
    def changes_waiting(self) -> int:
        return proposals.waiting_count(self.books)

    def given(self, name: str) -> str:
        """From the address's path, the form or the query, in that order."""
        value = (
            self.request.path_params.get(name)
            or self.form.get(name)
            or self.request.query_params.get(name, "")
        )
        return str(value).replace("\0", "").strip()

    def parsed(self, name: str, parse: Callable[[str], T]) -> T | None:
        try:
            return parse(self.given(name)) if self.given(name) else None
        except (ValueError, ArithmeticError):
            if name == "party":  # what was typed may be a name or a tax id
                raise Refused("Give the party's number, in plain digits.") from None
            raise Refused(
                "'{given}' is not a valid {field}.", given=self.given(name)[:60], field=_field(name)
            ) from None

    def whole(self, name: str, largest: int = 2**63 - 1) -> int | None:
        if (number := self.parsed(name, int)) is not None and not 0 <= number <= largest:
            raise Refused("The {field} goes from 0 to {largest:,}.", field=_field(name), largest=largest)
        return number

    @cached_property
    def entities(self) -> list[Entity]:
        return own_entities(self.books)

    @cached_property
    def entity(self) -> Entity:
        if self.given("entity") or not self.entities:
            return entity_named(self.books, self.given("entity"))
        return self.entities[0]

    @property
    def month_in_hand(self) -> int:
        """The one asked for, or else the entity's first that is not sealed."""
        if asked := self.parsed("to", periods.parse):
            return asked
        last = max(periods.current(), self.entity.first_period)
        month = first_unsealed(self.books, self.entity, last)
        return month.period if month else last

    @property
    def page_number(self) -> int:
        return self.whole("page", 500) or 1

    def show(self, template: str, status: int = 200, /, **values: object) -> Response:
        notices, self.session.notices = self.session.notices, []
        return self.desk.render(self.request, template, status, visit=self, notices=notices, **values)

    def done(self, notice: str | Message, /, *, to: str = "", **values: object) -> Response:
        """Goes back, or on `to` another page, which shows the notice."""
        self.session.notices.append(("done", self.language(notice, **values)))
        return redirect(to or self.given("back"))

    def while_wanted(self, rows: Iterable[T]) -> Iterator[T]:
        """Stops a long download once its reader has left."""
        for row in rows:
            self.books.pg.require_wanted()
            yield row

    def download(self, name: str, write: Callable[[IO[bytes]], object]) -> Response:
        """Through a file, so that a long report takes no memory and a fault gives no half of one."""
        with tempfile.NamedTemporaryFile(delete=False) as file:
            remove = Path(file.name).unlink
            try:
                write(file)
            except BaseException:
                remove()
                raise
        return FileResponse(
            file.name, filename=name, media_type="application/octet-stream", background=BackgroundTask(remove)
        )


def page(desk: Desk, handler: Callable[[Visit], Response]) -> Callable[[Request], Awaitable[Response]]:
    def serve(request: Request, form: FormData, session: Session, reader: Reader) -> Response:
        try:
            with (
                desk.books() as books,
                desk.person(books, session.login, session.password) as (person, roles),
            ):
                if not person:
                    desk.sessions.end(session)
                    return _to_login(request)
                log.act_for(books.pg, session.login)
                books.person = person
                reader.waits_for(books.pg, person)
                return _answer(Visit(desk, request, form, session, books, person, roles), handler)
        except Exception as error:
            if reader.has_left:
                return Response(status_code=204)
            if not (cause := explain(error)):
                raise
            return desk.render(request, "refused.html", 503, fault=cause)

    async def endpoint(request: Request) -> Response:
        if not (session := desk.sessions.find(request.cookies.get(desk.cookie("session"), ""))):
            return _to_login(request)
        if "unattended" not in request.query_params:  # a page that reloads itself keeps nobody logged in
            session.seen = now()
        is_change = request.method == "POST"
        if is_change and (refusal := desk.too_large(request, LARGEST_UPLOAD_MB * 2**20 + 4096)):
            return refusal
        form = await request.form(max_files=1, max_fields=1100) if is_change else FormData()
        try:
            if is_change and not is_same(str(form.get("csrf", "")), session.csrf):
                return desk.render(request, "refused.html", 403, fault=EXPIRED)
            answer = await desk.turns.take(request, partial(serve, request, form, session))
            return answer or desk.render(request, "refused.html", 503, fault=BUSY)
        finally:
            await form.close()

    return endpoint


def _answer(visit: Visit, handler: Callable[[Visit], Response]) -> Response:
    try:
        return handler(visit)
    except Refused as refusal:
        if visit.request.method != "POST":
            return visit.show("refused.html", 400, fault=refusal.message)
        visit.session.notices.append(("refused", visit.language(refusal.message)))
        return redirect(visit.given("back"))


def _field(name: str) -> Message:
    return Message(name.replace("_", " "))


def _to_login(request: Request) -> Response:
    wanted = f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else None
    return redirect(link("/login", next=wanted))


def is_same(given: str, expected: str) -> bool:
    return bool(expected) and hmac.compare_digest(given.encode(), expected.encode())


def link(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def redirect(path: str) -> Response:
    """Only ever to a page of the desk."""
    return RedirectResponse(path if re.fullmatch(r"/(\w[!-~]*|\?[!-~]*)?", path, re.ASCII) else "/", 303)
