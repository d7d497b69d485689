"""Starts, finds and stops a stack's processes. Any process can: what is known of them is kept in files."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from finance_assets.local.home import Home, private, write_private

LOG_LIMIT_BYTES = 5 << 20


class Record(NamedTuple):
    pid: int
    program: str
    started_s: float  # since boot, so that setting the clock changes nothing
    version: str


def start(home: Home, name: str, command: list[str], version: str = "", **options: Any) -> subprocess.Popen:
    with open(home / f"logs/{name}.log", "ab", opener=private) as output:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            umask=0o077,
            **{"cwd": home / "run", **options},
        )
    process = psutil.Process(child.pid)
    write_private(home / f"run/{name}.pid", json.dumps([child.pid, process.name(), _age(process), version]))
    return child


def record(home: Home, name: str) -> Record | None:
    try:
        return Record(*json.loads((home / f"run/{name}.pid").read_bytes()))
    except (OSError, ValueError):  # a power cut can leave the file empty
        return None


def find(home: Home, name: str) -> psutil.Process | None:
    """The part's process, unless it has ended or its pid now belongs to something else."""
    if known := record(home, name):
        with suppress(psutil.Error):
            process = psutil.Process(known.pid)
            if (
                abs(_age(process) - known.started_s) < 1
                and process.name() == known.program
                and lives(process)
            ):
                return process
    return None


def run_in(home: Home) -> bool:
    """Whether the recorded processes work in this very folder, and not in one that it was copied from."""
    for file in (home / "run").glob("*.pid"):
        with suppress(psutil.Error):
            if (process := find(home, file.stem)) and process.cwd() == str(home / "run"):
                return True
    return False


def lives(process: psutil.Process) -> bool:
    try:
        # A process shows as a zombie while its other threads still hold its ports and locks.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error:
        return False


def stop(processes: Iterable[psutil.Process], how: signal.Signals, patience_s: float) -> None:
    """Ask, wait, then kill. Each call checks that the pid is still the same process."""
    left = list(processes)
    for number, wait_s in ((how, patience_s), (signal.SIGKILL, 10)):
        for process in left:
            with suppress(psutil.Error):
                process.send_signal(number)
        deadline = time.monotonic() + wait_s
        while (left := [process for process in left if lives(process)]) and time.monotonic() < deadline:
            time.sleep(0.01)


def own(matches: Callable[[psutil.Process], bool]) -> list[psutil.Process]:
    """The living processes that match, among those that this user may inspect."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and matches(process):
                found.append(process)
    return found


def trim_logs(home: Home) -> None:
    """Moves the end of each long log to its `.old` file. It is emptied in place, since its part holds it open."""
    for log in (home / "logs").glob("*.log"):
        if log.stat().st_size > LOG_LIMIT_BYTES:
            with log.open("r+b") as file:
                file.seek(-LOG_LIMIT_BYTES, os.SEEK_END)
                end = file.read(LOG_LIMIT_BYTES)
                file.truncate(0)  # first, so that it is done on a full disk too
            with open(log.with_suffix(".old"), "wb", opener=private) as old:
                old.write(end)


def last_words(home: Home, name: str) -> str:
    log = home / f"logs/{name}.log"
    lines = log.read_bytes()[-2000:].decode(errors="replace").strip().splitlines() if log.exists() else []
    return f"{lines[-1].strip() if lines else 'It logged nothing.'}\nSee {log}, then run `finance up` again."


def _age(process: psutil.Process) -> float:
    return process.create_time() - psutil.boot_time()
