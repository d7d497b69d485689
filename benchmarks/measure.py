"""Runs `finance` as a user does, and measures time and peak memory."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from finance_assets.local import processes
from finance_assets.local.home import Home

FINANCE = Path(sys.executable).with_name("finance")
# A child starts with its parent's peak memory on record, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


class Measured(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


def finance(*arguments: object) -> Measured:
    command = [sys.executable, "-S", "-c", LAUNCHER, FINANCE, *map(str, arguments)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode:
        sys.exit(f"finance {' '.join(map(str, arguments))} failed:\n{done.stderr[-3000:]}")
    seconds, peak_kb = done.stderr.split()[-2:]
    return Measured(float(seconds), int(peak_kb) / 1024, done.stdout)


def peak_mb(part: str) -> float:
    """The most memory that a part of the stack has held since it started, as Linux records it."""
    process = processes.find(Home(), part)
    assert process
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


def cpu_seconds(part: str) -> float:
    """What a part of the stack and the finished commands have used so far. Other work on the machine adds none."""
    process, commands = processes.find(Home(), part), os.times()
    assert process
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (
        (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
        + commands.children_user
        + commands.children_system
    )
