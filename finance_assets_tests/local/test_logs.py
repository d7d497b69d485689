"""A stack that runs for years does not fill its disk with logs."""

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
