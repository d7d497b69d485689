"""Brings the embedded stack up and down."""

import http.client
import random
import signal
import socket
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from finance_assets.errors import Refused
from finance_assets.local import cluster, processes, programs, supervisor
from finance_assets.local import parts as part
from finance_assets.local.environment import given_preferences, names_other_servers, use_embedded_settings
from finance_assets.local.home import BUCKET, HOST, INBOX, Home, State, locked, write_private

START_TIMEOUT_S = 180
RECOVERY_TIMEOUT_S = 1800  # replaying Postgres's log, or copying its rows again, grows with the ledger
DEATHS_TOLERATED = 3
PORTS = range(20000, 32000)  # below those that the system gives to outgoing connections


def up(ui: bool) -> None:
    """Start what is missing, migrate, and return when all is ready, with the settings in the environment."""
    if names_other_servers():
        raise Refused(
            "FINANCE_POSTGRES_URL names a server outside the embedded stack. "
            "Unset it to use the embedded stack, or run `finance migrate` to prepare your own servers."
        )
    home = Home()
    home.create()
    if not programs.installed():
        _say("Installing PostgreSQL and MinIO. This happens once.")
        programs.install()
    with locked(home / "run/up.lock"):
        start_servers(home)
        _start_clients(home, ui)


def down() -> None:
    home = Home()
    if not home.state():
        return
    home.create()
    with locked(home / "run/up.lock"):
        _part_from_original(home)
        with home.changing() as state:
            state.wanted = []
        if process := processes.find(home, supervisor.NAME):
            processes.stop([process], signal.SIGTERM, patience_s=2)
        part.stop(home, *part.ALL)


def parts() -> dict[str, bool]:
    """Whether each part runs."""
    home = Home()
    return {name: bool(processes.find(home, name)) for name in (supervisor.NAME, *part.ALL)}


def url(name: str) -> str | None:
    """None unless the part runs."""
    home = Home()
    state = home.state()
    return state.url(name) if state and processes.find(home, name) else None


def entities_changed() -> None:
    """Bring Dagster's partitions in line with the entities, and wait until a running UI shows them."""
    home = Home()
    with locked(home / "run/up.lock"):
        _follow_entities(home, create_storage=False)
        state = _want(home)
        if "dagster-webserver" in state.wanted:
            _await_ui(home, state)


def _part_from_original(home: Home) -> None:
    """A copy forgets the processes and ports of the home that it was copied from."""
    if (last := home.last_path()) == str(home.path):
        return
    if not processes.run_in(home):
        for file in (home / "run").glob("*.pid"):
            file.unlink()
        with home.changing() as state:
            state.wanted = []
            if last:
                _say(f"{home.path} was copied or moved from {last}. It is now a stack of its own.")
                state.ports = {}
            _choose_ports(home, state)
    write_private(home.path_file, str(home.path), durable=True)


def start_servers(home: Home) -> None:
    _part_from_original(home)
    with home.changing() as state:
        if not processes.find(home, supervisor.NAME):  # clients that died wait for the migrations again
            state.wanted = [name for name in part.ALL if processes.find(home, name)]
        _choose_ports(home, state)
    use_embedded_settings()

    def start_postgres() -> None:
        cluster.create(home, state)
        _want(home, "postgres")

    _want(home, "clickhouse", "bucket")
    with ThreadPoolExecutor() as pool:
        postgres = pool.submit(start_postgres)
        # Imported while the servers start.
        from finance_assets.operations.migrations import migrate
        from finance_assets.settings import load_settings

        postgres.result()
    settings = load_settings()
    _await(home, state, "bucket", lambda: _answers(state, "bucket", "/minio/health/cluster"))
    _create_bucket(home, state, BUCKET, {"x-amz-bucket-object-lock-enabled": "true"})
    _create_bucket(home, state, INBOX, {})
    _await(home, state, "postgres", lambda: _holds(state, "SELECT true"), RECOVERY_TIMEOUT_S)
    _await(home, state, "clickhouse", lambda: _answers(state, "clickhouse", "/ping"))
    migrate(settings)


def _start_clients(home: Home, ui: bool) -> None:
    from finance_assets.local import instance

    with home.changing() as state:
        state.preferences |= given_preferences()
    ui = ui or any(name in state.wanted for name in part.UI)
    instance.configure(home)
    _want(home, "cdc")
    _follow_entities(home, create_storage=True, ui=ui)
    state = _want(home, *(part.UI if ui else ()))
    if ui:
        _say("Starting Dagster and the desk.")
    streaming = "SELECT true FROM pg_stat_replication WHERE usename = 'finance_cdc' AND state <> 'startup'"
    _await(home, state, "cdc", lambda: _holds(state, streaming), RECOVERY_TIMEOUT_S)
    if "dagster-webserver" in state.wanted:
        _await_ui(home, state)


def _follow_entities(home: Home, create_storage: bool, ui: bool = False) -> None:
    from finance_assets.local import instance

    with home.changing() as state:
        entities, state.first_period = instance.read_entities(state)
    use_embedded_settings()
    if create_storage and (ui or entities):
        instance.create_storage(home, state)
    instance.set_partitions(state, entities)


def _await_ui(home: Home, state: State) -> None:
    from finance_assets.local import instance

    _await(home, state, "dagster-code", lambda: part.serves_code(home))
    supervisor.wake(home)
    token = instance.authorization(state)
    _await(
        home, state, "dagster-webserver", lambda: _answers(state, "dagster-webserver", "/server_info", token)
    )
    instance.reload_definitions(state)
    _await(home, state, "dagster-daemon", lambda: True)
    _await(home, state, "desk", lambda: _answers(state, "desk", "/login"))


def _want(home: Home, *names: str) -> State:
    with home.changing() as state:
        state.wanted = [name for name in part.ALL if name in (*state.wanted, *names)]
    supervisor.wake(home)
    return state


def _await(
    home: Home, state: State, name: str, ready: Callable[[], bool], timeout_s: float = START_TIMEOUT_S
) -> None:
    started, seen, told = time.monotonic(), set(), False
    while not (part.current(home, state, name) and ready()):
        seen.add(processes.record(home, name))
        waited_s = time.monotonic() - started
        if len(seen - {None}) > DEATHS_TOLERATED or waited_s > timeout_s:
            raise Refused(f"The part `{name}` did not start: {processes.last_words(home, name)}")
        if waited_s > 10 and not processes.record(home, name):
            raise Refused(f"The part `{name}` did not start: {processes.last_words(home, supervisor.NAME)}")
        if waited_s > 15 and not told:
            _say(f"Still waiting for {name}. Its log is {home / 'logs' / name}.log")
            told = True
        time.sleep(0.02 if waited_s < 3 else 0.1)


def _choose_ports(home: Home, state: State) -> None:
    for name in part.LISTENING:
        if name in state.ports and (processes.find(home, name) or _free(state.ports[name])):
            continue
        candidates = (port for port in random.sample(PORTS, 500) if port not in state.ports.values())
        state.ports[name] = next(filter(_free, candidates))


def _free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError:
            return False
        return True


def _answers(state: State, name: str, path: str, headers: dict[str, str] | None = None) -> bool:
    try:
        with closing(http.client.HTTPConnection(HOST, state.ports[name], timeout=10)) as connection:
            connection.request("GET", path, headers=headers or {})
            return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False


def _holds(state: State, sql: str) -> bool:
    import psycopg

    try:
        with psycopg.connect(state.postgres_url("finance_admin"), connect_timeout=10) as connection:
            return connection.execute(sql).fetchone() is not None
    except psycopg.OperationalError:
        return False


def _create_bucket(home: Home, state: State, name: str, headers: dict[str, str]) -> None:
    if (home / "bucket" / name).exists():
        return
    from botocore.auth import S3SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    # One signed request: a whole S3 client takes half a second to build.
    settings = home.settings(state)
    request = AWSRequest("PUT", f"{state.url('bucket')}/{name}", headers)
    keys = Credentials(settings["FINANCE_S3_ACCESS_KEY"], settings["FINANCE_S3_SECRET_KEY"])
    S3SigV4Auth(keys, "s3", "us-east-1").add_auth(request)
    with closing(http.client.HTTPConnection(HOST, state.ports["bucket"], timeout=60)) as connection:
        connection.request("PUT", f"/{name}", headers=dict(request.headers))
        reply = connection.getresponse()
        if reply.status != 200:
            raise Refused(f"Could not create the bucket: {reply.read().decode()}\nRun `finance up` again.")


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
