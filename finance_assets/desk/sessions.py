"""Who is logged in, and who has failed to. Both live in this process's memory alone."""

import secrets
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import NamedTuple

IDLE_S = 30 * 60
LONGEST_S = 12 * 3600
MOST_SESSIONS_EACH = 10
# By login, and over all logins from one address. Behind a proxy, many people share that.
FAILURES_ALLOWED = {"login": 5, "address": 100}
FAILURES_KEPT_S = 5 * 60
TICKET_S = 60

now = time.monotonic


class Checked(NamedTuple):
    """What an upload's last check showed: fingerprints of the form, and of what saving would change."""

    form: str
    effect: str
    needs_approval: bool


@dataclass
class Session:
    login: str
    # Each request logs in to Postgres again, so a disabled login or a new password ends the session at once.
    password: str = field(repr=False)
    token: str = field(default_factory=lambda: secrets.token_urlsafe(32), repr=False)
    csrf: str = field(default_factory=lambda: secrets.token_urlsafe(32), repr=False)
    started: float = field(default_factory=lambda: now())
    seen: float = field(default_factory=lambda: now())
    # What the next page tells the person: its kind and its text.
    notices: list[tuple[str, str]] = field(default_factory=list)
    # Holds the upload under preview, and goes with the session.
    upload: TemporaryDirectory[str] | None = None
    checked: Checked | None = None

    @property
    def has_expired(self) -> bool:
        return now() - self.seen > IDLE_S or now() - self.started > LONGEST_S

    def keep_alive(self) -> None:
        self.seen = now()


class Ticket(NamedTuple):
    """Stands for a session, once, on a browser's way back to Dagster. `state` is in a cookie of that browser's."""

    token: str
    state: str
    given: float


class Sessions:
    def __init__(self) -> None:
        self._open: dict[str, Session] = {}
        self._attempts: dict[tuple[str, str], list[float]] = {}
        self._tickets: dict[str, Ticket] = {}
        self._lock = threading.Lock()

    def find(self, token: str) -> Session | None:
        with self._lock:
            self._open = {key: session for key, session in self._open.items() if not session.has_expired}
            return self._open.get(token)

    def end(self, session: Session) -> None:
        with self._lock:
            self._open.pop(session.token, None)

    def may_try(self, login: str, address: str) -> bool:
        """An attempt counts as failed until `start` says otherwise, so that many at once gain nothing."""
        keys = [("login", login), ("address", address)]
        with self._lock:
            recent = defaultdict(list)
            for key, times in self._attempts.items():
                if kept := [at for at in times if now() - at < FAILURES_KEPT_S]:
                    recent[key] = kept
            if is_allowed := all(len(recent[key]) < FAILURES_ALLOWED[key[0]] for key in keys):
                for key in keys:
                    recent[key].append(now())
            self._attempts = recent
        return is_allowed

    def withdraw_attempt(self, login: str, address: str) -> None:
        """Earlier failures stand: a script that logs in all day must not keep clearing a guesser's count."""
        with self._lock:
            for key in (("login", login), ("address", address)):
                if times := self._attempts.get(key):
                    times.pop()

    def ticket_for(self, session: Session, state: str) -> str:
        name = secrets.token_urlsafe(32)
        with self._lock:
            self._tickets = {
                key: each for key, each in self._tickets.items() if now() - each.given < TICKET_S
            }
            self._tickets[name] = Ticket(session.token, state, now())
        return name

    def redeem(self, name: str, state: str) -> Session | None:
        with self._lock:
            ticket = self._tickets.pop(name, None)
        if ticket and state and ticket.state == state and now() - ticket.given < TICKET_S:
            return self.find(ticket.token)
        return None

    def start(self, login: str, password: str, address: str) -> Session:
        session = Session(login, password)
        with self._lock:
            self._attempts.pop(("login", login), None)
            if from_address := self._attempts.get(("address", address)):
                from_address.pop()  # only this attempt: others may share the address
            newest_first = [each for each in reversed(self._open.values()) if each.login == login]
            for old in newest_first[MOST_SESSIONS_EACH - 1 :]:
                del self._open[old.token]
            self._open[session.token] = session
        return session
