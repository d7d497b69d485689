"""How each part of the stack is started and stopped."""

import hashlib
import os
import signal
import socket
import subprocess
import sys
from typing import Any

import psutil

from finance_assets.local import cluster, processes
from finance_assets.local.environment import proxy_exemption
from finance_assets.local.home import HOST, MASTER_SECRET, Home, State
from finance_assets.local.programs import program

SERVERS = ("postgres", "clickhouse", "bucket")
UI = ("dagster-code", "dagster-webserver", "dagster-daemon", "desk")
ALL = (*SERVERS, "cdc", *UI)
LISTENING = (*SERVERS, "dagster-webserver", "desk")
LOCATION = "finance_assets"
# The code server has no login, so it listens in the parts' working directory, which only the owner can
# enter. It is named this way because a socket's path holds only 107 bytes.
CODE_SOCKET = "/proc/self/cwd/code.socket"

# Children inherit this variable, which finds them after their parent was killed.
MARK = "FINANCE_STACK_PART"


def python(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


def environment(home: Home) -> dict[str, str]:
    """The caller's environment, without what could steer a part towards other servers, or is not for all."""
    foreign = ("PG", "AWS_", "MINIO_", "DAGSTER_", "CLICKHOUSE_", "FINANCE_DESK_", MASTER_SECRET)
    kept = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    fixed = {"TZ": "UTC", "AWS_EC2_METADATA_DISABLED": "true", "PYTHONUNBUFFERED": "1"}
    return kept | fixed | proxy_exemption() | {"FINANCE_HOME": str(home.path)}


def version(home: Home, state: State, name: str) -> str:
    """Changes when the running part must be restarted to follow the state."""
    return hashlib.sha256(repr(_recipe(home, state, name)).encode()).hexdigest()[:16]


def current(home: Home, state: State, name: str) -> bool:
    known = processes.record(home, name)
    return bool(known and known.version == version(home, state, name) and processes.find(home, name))


def serves_code(home: Home) -> bool:
    folder = os.open(home / "run", os.O_RDONLY)
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(CODE_SOCKET.replace("cwd", f"fd/{folder}")) == 0
    finally:
        os.close(folder)


def must_wait(home: Home, name: str) -> bool:
    """Started before the code server, the rest of Dagster would find no definitions for a while."""
    return name in ("dagster-webserver", "dagster-daemon") and not serves_code(home)


def start(home: Home, state: State, name: str) -> subprocess.Popen:
    command, variables = _recipe(home, state, name)
    options: dict[str, Any] = {"env": environment(home) | variables | {MARK: f"{name} {home.path}"}}
    if name == "postgres":
        # Nothing of the cluster runs now, but its last pid may have gone to another process.
        (home / "postgres/postmaster.pid").unlink(missing_ok=True)
        options = cluster.launch_options(home / "postgres")
    return processes.start(home, name, command, version(home, state, name), **options)


def stop(home: Home, *names: str) -> None:
    """Stops these parts and whatever they left behind, Postgres last: the others write to it as they end."""
    marks = {f"{name} {home.path}" for name in names}

    def marked(process: psutil.Process) -> bool:
        return process.environ().get(MARK) in marks

    leaders = {process for name in names if name != "postgres" and (process := processes.find(home, name))}
    processes.stop(leaders | set(processes.own(marked)), signal.SIGTERM, patience_s=2)
    if "postgres" in names:
        if postmaster := processes.find(home, "postgres"):
            processes.stop([postmaster], signal.SIGINT, patience_s=120)
        processes.stop(cluster.backends(home), signal.SIGQUIT, patience_s=2)
    for name in names:
        (home / f"run/{name}.pid").unlink(missing_ok=True)


def _recipe(home: Home, state: State, name: str) -> tuple[list[str], dict[str, str]]:
    """The part's command, and its settings. Secrets go in the settings: anyone can list commands."""
    settings = home.settings(state)
    port = str(state.ports.get(name))
    listen = ["--host", HOST, "--port", port]
    code = ["--workspace", str(home / "dagster/workspace.yaml")]

    def only(*prefixes: str) -> dict[str, str]:
        return {key: value for key, value in settings.items() if key.startswith(prefixes)}

    match name:
        case "postgres":
            return cluster.command(state), {}
        case "clickhouse":
            return python("finance_assets.local.front"), only("FINANCE_CLICKHOUSE", "FINANCE_S3") | {
                # Freed memory is kept for the next query, which spares it a tenth of its time, and goes back when idle.
                "JE_MALLOC_CONF": "background_thread:true,dirty_decay_ms:10000,prof:false",
                "OPENBLAS_NUM_THREADS": "1",
            }
        case "bucket":
            options = ["--quiet", "--address", f"{HOST}:{port}", "--certs-dir", str(home / "run/certs")]
            return [program("minio"), "server", *options, str(home / "bucket")], {
                "MINIO_ROOT_USER": settings["FINANCE_S3_ACCESS_KEY"],
                "MINIO_ROOT_PASSWORD": settings["FINANCE_S3_SECRET_KEY"],
                "MINIO_UPDATE": "off",
                "MINIO_BROWSER": "off",
                "MINIO_CALLHOME_ENABLE": "off",
            }
        case "cdc":
            return python("finance_assets.operations.cdc"), only(
                "FINANCE_POSTGRES_URL", "FINANCE_CLICKHOUSE"
            ) | {
                "FINANCE_CDC_URL": state.postgres_url("finance_cdc"),
                # Together these give a batch's memory back as soon as it is freed.
                "ARROW_DEFAULT_MEMORY_POOL": "system",
                "MALLOC_MMAP_THRESHOLD_": str(4 << 20),
                "OPENBLAS_NUM_THREADS": "1",
            }
        case "desk":
            wanted = ("FINANCE_POSTGRES_URL", "FINANCE_CLICKHOUSE", "FINANCE_S3", "FINANCE_D", "FINANCE_RE")
            return python("finance_assets.desk", HOST, port), only(*wanted, MASTER_SECRET)
        case "dagster-code":
            del settings[MASTER_SECRET]  # the purge decrypts nothing
            target = ["--module-name", "finance_assets.definitions", "--location-name", LOCATION]
            return python("finance_assets.local.code_server", "--socket", CODE_SOCKET, *target), settings
    # These two never import the definitions.
    variables = only("DAGSTER_")
    if name == "dagster-webserver":
        guard = only("FINANCE_DESK_URL", "FINANCE_DAGSTER_URL") | {"FINANCE_RELOAD_TOKEN": state.reload_token}
        return python("finance_assets.gateway", *listen, *code), variables | guard
    # The daemon cannot be told to reload, so it is restarted with the code server.
    return python("dagster._daemon", "run", *code), variables | only("FINANCE_FIRST_PERIOD")
