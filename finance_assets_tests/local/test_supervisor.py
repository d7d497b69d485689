"""What the supervisor does for a stack that runs for years."""

import json

from finance_assets.local import processes, supervisor
from finance_assets.local.processes import LOG_LIMIT_BYTES
from finance_assets_tests.local.conftest import eventually


def test_a_long_log_is_cut_while_its_part_goes_on_writing(shared_stack):
    log, old = shared_stack / "logs/talker.log", shared_stack / "logs/talker.old"
    with log.open("ab", buffering=0) as part:
        part.write(b"." * LOG_LIMIT_BYTES + b"before")
        eventually(lambda: old.exists() and old.read_bytes().endswith(b"before"))
        part.write(b"after")
    assert log.read_bytes() == b"after"
    assert (old.stat().st_size, old.stat().st_mode & 0o777) == (LOG_LIMIT_BYTES, 0o600)


def test_an_earlier_releases_supervisor_is_replaced_and_the_parts_run_on(shared_stack):
    earlier, postgres = (processes.find(shared_stack, name) for name in (supervisor.NAME, "postgres"))
    supervisor.wake(shared_stack)
    assert processes.find(shared_stack, supervisor.NAME) == earlier

    record = processes.record(shared_stack, supervisor.NAME)._replace(version="")
    (shared_stack / "run/supervisor.pid").write_text(json.dumps(record))
    supervisor.wake(shared_stack)
    assert not processes.lives(earlier)
    assert processes.find(shared_stack, supervisor.NAME)
    assert processes.find(shared_stack, "postgres") == postgres
