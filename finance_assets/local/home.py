"""The embedded stack's folder and settings. Every command imports this module: keep it light."""

import fcntl
import hmac
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from finance_assets.errors import Refused

HOST = "127.0.0.1"
BUCKET, INBOX = "finance-archive", "finance-inbox"
LOGINS = ("finance_admin", "finance_app", "finance_cdc", "dagster", "clickhouse", "bucket")
MASTER_SECRET = "FINANCE_MASTER_SECRET"
PREFERENCES = ("FINANCE_RETENTION_YEARS", "FINANCE_REPLICA_TIMEOUT_S")


@dataclass
class State:
    """What should run, and how. Commands write it and the supervisor makes it so."""

    passwords: dict[str, str] = field(default_factory=lambda: {n: secrets.token_hex(20) for n in LOGINS})
    ports: dict[str, int] = field(default_factory=dict)
    wanted: list[str] = field(default_factory=list)
    first_period: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y-%m}")
    preferences: dict[str, str] = field(default_factory=lambda: {"FINANCE_RETENTION_YEARS": "10"})
    # No default of its own: one that was never saved would encrypt what nobody could read again.
    master_secret: str = ""

    def url(self, part: str) -> str:
        return f"http://{HOST}:{self.ports[part]}"

    @property
    def reload_token(self) -> str:
        """With it `finance up`, which is no person, has Dagster reload the definitions."""
        return hmac.new(self.passwords["dagster"].encode(), b"reload", "sha256").hexdigest()

    def postgres_url(self, login: str, database: str = "finance", scheme: str = "postgresql") -> str:
        return f"{scheme}://{login}:{self.passwords[login]}@{HOST}:{self.ports['postgres']}/{database}"


class Home:
    def __init__(self) -> None:
        if not (folder := os.environ.get("FINANCE_HOME")):
            from platformdirs import user_data_dir

            folder = user_data_dir("finance-assets")
        self.path = Path(folder).expanduser().resolve()
        self.state_file = self.path / "stack.json"
        self.password_file = self.path / "pgpass"
        # Holds the home's own path. A copy has the original's, with its ports, passwords and process ids.
        self.path_file = self.path / "path"

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def create(self) -> None:
        if set(str(self.path)) & set("*?{}"):  # chDB would read them as a pattern
            raise Refused(
                f"FINANCE_HOME cannot hold any of * ? {{ }}. Choose another folder than {self.path}."
            )
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            found = self.path.stat()
            if found.st_uid != os.geteuid() or found.st_mode & 0o002:
                raise Refused(
                    f"{self.path} belongs to another user, or anyone may write to it. "
                    "Set FINANCE_HOME to a folder of your own."
                )
            for name in ("run", "logs", "dagster", "bucket", "clickhouse"):
                (self / name).mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise Refused(
                f"Cannot use {self.path}: {error.strerror}. Set FINANCE_HOME to a folder of your own."
            ) from None

    def last_path(self) -> str | None:
        """Where the stack was last started; None if that was not noted."""
        return self.path_file.read_text("utf-8") if self.path_file.exists() else None

    def state(self) -> State | None:
        try:
            return State(**json.loads(self.state_file.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError, TypeError) as error:
            raise Refused(
                f"Cannot read {self.state_file}: {error}. Restore it, or set FINANCE_HOME to another folder."
            ) from None

    @contextmanager
    def changing(self) -> Iterator[State]:
        with locked(self / "run/state.lock"):
            before, state = self.state(), self.state() or State()
            state.master_secret = state.master_secret or secrets.token_hex(32)
            yield state
            if state != before:
                write_private(self.state_file, json.dumps(asdict(state), indent=1), durable=True)

    def settings(self, state: State) -> dict[str, str]:
        return {
            "FINANCE_HOME": str(self.path),
            "FINANCE_POSTGRES_URL": state.postgres_url("finance_app"),
            "FINANCE_POSTGRES_ADMIN_URL": state.postgres_url("finance_admin"),
            "FINANCE_CLICKHOUSE_URL": (
                f"http://default:{state.passwords['clickhouse']}@{HOST}:{state.ports['clickhouse']}"
            ),
            "FINANCE_S3_ENDPOINT": state.url("bucket"),
            "FINANCE_S3_BUCKET": BUCKET,
            "FINANCE_S3_INBOX": INBOX,
            "FINANCE_S3_ACCESS_KEY": "finance",
            "FINANCE_S3_SECRET_KEY": state.passwords["bucket"],
            MASTER_SECRET: state.master_secret,
            "FINANCE_FIRST_PERIOD": state.first_period,
            "FINANCE_DESK_URL": state.url("desk"),
            "FINANCE_DAGSTER_URL": state.url("dagster-webserver"),
            "DAGSTER_HOME": str(self / "dagster"),
            "DAGSTER_POSTGRES_URL": state.postgres_url("dagster", "dagster", "postgresql+psycopg2"),
            "PGPASSFILE": str(self.password_file),
            "AWS_EC2_METADATA_DISABLED": "true",
            **state.preferences,
        }


def remember_password(user: str, password: str) -> None:
    _set_password(user, password)


def forget_password(user: str) -> None:
    _set_password(user, None)


def password_of(user: str) -> str:
    """For the logins and passwords that the stack makes, which hold nothing to escape."""
    lines = Home().password_file.read_text("utf-8").splitlines()
    return next((line.rpartition(":")[2] for line in lines if f":finance:{user}:" in line), "")


def _set_password(user: str, password: str | None) -> None:
    def escaped(text: str) -> str:
        return text.replace("\\", "\\\\").replace(":", "\\:")

    home = Home()
    start = f"{HOST}:*:finance:{escaped(user)}:"
    with locked(home / "run/state.lock"):
        lines = home.password_file.read_text("utf-8").splitlines() if home.password_file.exists() else []
        lines = [line for line in lines if not line.startswith(start)]
        if password is not None:
            lines.append(start + escaped(password))
        write_private(home.password_file, "".join(f"{line}\n" for line in lines), durable=True)


def private(path: str, flags: int) -> int:
    """An opener for files that only their owner may read."""
    return os.open(path, flags, 0o600)


def write_private(path: Path, text: str, durable: bool = False) -> None:
    """Readers see the old text or the new, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(draft, "w", encoding="utf-8", opener=private) as file:
        file.write(text)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    with open(path, "a", opener=private) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
