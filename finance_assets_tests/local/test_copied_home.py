"""A copy of a running home holds the original's ports, passwords and process ids."""

import shutil

import pytest

from finance_assets.local import stack
from finance_assets_tests.driver import REFUSED, run
from finance_assets_tests.local.conftest import at_home


@pytest.mark.parametrize("left_out", [(), ("path",)], ids=["current", "made by 0.1.0"])
def test_a_copy_neither_reaches_nor_stops_the_original(home, tmp_path, left_out):
    running, ports = stack.parts(), set(home.state().ports.values())
    data = shutil.ignore_patterns("postgres", "clickhouse", "bucket", "*.socket", *left_out)
    shutil.copytree(home.path, tmp_path / "copy", ignore=data)
    with at_home(tmp_path / "copy") as copy:
        for command in (("user", "add", "eve", "--role", "approver"), ("env",), ("status",)):
            assert "a stack of its own" in run(*command, status=REFUSED).said
        run("down")
        assert not any(stack.parts().values())
        assert not {copy.state().ports[name] for name in ("postgres", "clickhouse", "bucket")} & ports
    assert stack.parts() == running and running["postgres"]
