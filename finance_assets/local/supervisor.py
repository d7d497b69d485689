"""Keeps the wanted parts of one stack running. It adopts those that an earlier supervisor left."""

import hashlib
import logging
import os
import select
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

from finance_assets.local import parts, processes
from finance_assets.local.home import Home, State, locked

NAME = "supervisor"
LOOK_EVERY_S = 1.0
STEADY_AFTER_S = 30
LONGEST_PAUSE_S = 10

log = logging.getLogger(NAME)


def wake(home: Home) -> None:
    """Have the supervisor act on the state now, starting one if need be."""
    with locked(home / "run/supervisor.lock"):
        # One that an earlier release started would go on running the parts in that release's way.
        version = hashlib.sha256(Path(parts.__file__).read_bytes()).hexdigest()[:16]
        if (process := processes.find(home, NAME)) and (known := processes.record(home, NAME)):
            with suppress(psutil.NoSuchProcess):
                if known.version == version:
                    process.send_signal(signal.SIGURG)  # harmless before its handler is in place
                    return
                processes.stop([process], signal.SIGTERM, patience_s=2)
        processes.start(home, NAME, parts.python(__name__), version, env=parts.environment(home))


class Supervisor:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.children: list[subprocess.Popen] = []
        self.started_at: dict[str, float] = {}
        self.pause_s: dict[str, float] = defaultdict(float)

    def run(self) -> None:
        woken, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.set_wakeup_fd(alarm)
        for number in (signal.SIGCHLD, signal.SIGURG):
            signal.signal(number, lambda *_: None)
        while self.home.state_file.exists():
            self.children = [child for child in self.children if child.poll() is None]
            with suppress(FileNotFoundError):
                self.reconcile()
            with suppress(OSError):
                processes.trim_logs(self.home)
            if select.select([woken], [], [], LOOK_EVERY_S)[0] and signal.SIGURG in os.read(woken, 1024):
                self.pause_s.clear()
        # The folder was deleted, and with it the only other means of stopping the parts.
        for child in self.children:
            child.send_signal(signal.SIGQUIT)
        parts.stop(self.home, *parts.ALL)

    def reconcile(self) -> None:
        with locked(self.home / "run/state.lock"):
            state = self.home.state() or State()
            for name in state.wanted:
                since_s = time.monotonic() - self.started_at.get(name, float("-inf"))
                if parts.current(self.home, state, name) or since_s < self.pause_s[name]:
                    continue
                if parts.must_wait(self.home, name):
                    continue
                # A part that keeps dying is tried less and less often.
                longer_s = min(self.pause_s[name] * 2 + 0.25, LONGEST_PAUSE_S)
                self.pause_s[name] = longer_s if since_s < STEADY_AFTER_S else 0
                self.started_at[name] = time.monotonic()
                log.info("Starting %s", name)
                try:
                    parts.stop(self.home, name)
                    self.children.append(parts.start(self.home, state, name))
                except OSError as error:
                    log.error("Could not start %s: %s", name, error)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    Supervisor(Home()).run()
