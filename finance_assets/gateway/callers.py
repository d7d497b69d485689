"""Asks the desk who is calling, and remembers a yes for a few seconds. The desk's side is in `desk/admission.py`."""

import asyncio
import hmac
import http.client
import json
import logging
import ssl
import time
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from starlette.requests import HTTPConnection

from finance_assets.gateway import rights
from finance_assets.gateway.rights import Caller, Denied
from finance_assets.gateway.settings import GatewaySettings

TRUSTED_FOR_S = 3
DESK_TIMEOUT_S = 20
THE_STACK = Caller("finance up", rights.FOR_THE_STACK)
NO_DESK = "The desk, which checks logins, does not answer. Try again shortly."

log = logging.getLogger(__name__)


class Credentials(NamedTuple):
    authorization: str
    cookie: str


class Question(NamedTuple):
    asked: float
    answer: "asyncio.Task[Caller]"

    def serves(self, for_s: float) -> bool:
        """One that is under way is shared, since the desk counts every unanswered attempt as a failure."""
        if not self.answer.done():
            return True
        return not self.answer.exception() and time.monotonic() - self.asked < for_s


class Reply(NamedTuple):
    status: int
    body: bytes
    cookie: str | None


class Callers:
    def __init__(self, settings: GatewaySettings) -> None:
        self.settings = settings
        self._tls = ssl.create_default_context(cafile=settings.ca_file)
        self._questions: dict[Credentials, Question] = {}

    async def of(self, connection: HTTPConnection, *, is_attended: bool = False) -> Caller:
        """What a person does by hand is checked afresh and keeps the session alive. A page's polling does neither."""
        given = Credentials(*(connection.headers.get(name, "") for name in Credentials._fields))
        if self._is_the_stack(given):
            return THE_STACK
        self._questions = {key: each for key, each in self._questions.items() if each.serves(TRUSTED_FOR_S)}
        question = self._questions.get(given)
        if not question or (is_attended and not question.serves(0)):
            address = connection.client.host if connection.client else ""
            answer = asyncio.create_task(asyncio.to_thread(self._ask, given, address, is_attended))
            question = self._questions[given] = Question(time.monotonic(), answer)
        return await asyncio.shield(question.answer)

    async def redeem(self, ticket: str, state: str) -> str | None:
        """The session's `Set-Cookie` header, if the desk gave this ticket to this browser just now."""
        path = f"/dagster/ticket?{urlencode({'ticket': ticket, 'state': state})}"
        return (await asyncio.to_thread(self._post, path, {})).cookie

    def _is_the_stack(self, given: Credentials) -> bool:
        if not (token := self.settings.reload_token):
            return False
        return hmac.compare_digest(
            given.authorization.encode(), f"Bearer {token.get_secret_value()}".encode()
        )

    def _ask(self, given: Credentials, address: str, is_attended: bool) -> Caller:
        path = "/dagster/caller" if is_attended else "/dagster/caller?unattended=1"
        reply = self._post(path, given._asdict() | {"X-Forwarded-For": address})
        try:
            said = json.loads(reply.body)
            if reply.status != 200:
                raise Denied(reply.status, said["reason"])
            return Caller(
                said["login"], rights.FOR_PREPARERS_AND_APPROVERS if said["acts"] else rights.FOR_READERS
            )
        except (ValueError, KeyError, TypeError):
            log.warning("The desk's address answered %s, and not as the desk does.", reply.status)
            raise Denied(503, NO_DESK) from None

    def _post(self, path: str, headers: dict[str, str]) -> Reply:
        public = urlsplit(self.settings.desk_url)
        desk = urlsplit(self.settings.desk_internal_url or self.settings.desk_url)
        connection = (
            http.client.HTTPSConnection(desk.netloc, timeout=DESK_TIMEOUT_S, context=self._tls)
            if desk.scheme == "https"
            else http.client.HTTPConnection(desk.netloc, timeout=DESK_TIMEOUT_S)
        )
        as_its_proxy = {"Host": public.netloc, "X-Forwarded-Proto": public.scheme}
        try:
            with closing(connection):
                connection.request("POST", path, headers=headers | as_its_proxy)
                reply = connection.getresponse()
                return Reply(reply.status, reply.read(), reply.getheader("Set-Cookie"))
        except (OSError, http.client.HTTPException) as error:
            log.warning("Could not reach the desk at %s: %s", desk.netloc, error)
            raise Denied(503, NO_DESK) from None
