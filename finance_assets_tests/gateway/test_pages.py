"""The mends of Dagster's own script, which a new release of it would move."""

from importlib.resources import files
from pathlib import Path

from finance_assets.gateway.private import SCRIPT_MENDS, mended_script


def test_each_mend_finds_its_one_place():
    _, script = mended_script(Path(str(files("dagster_webserver"))) / "webapp/build")
    assert all(right in script and wrong not in script for wrong, right in SCRIPT_MENDS.items())
