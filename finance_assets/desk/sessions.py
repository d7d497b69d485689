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


class Sessions:
    def __init__(self) -> None:
        self._open: dict[str, Session] = {}
        self._attempts: dict[tuple[str, str], list[float]] = {}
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
