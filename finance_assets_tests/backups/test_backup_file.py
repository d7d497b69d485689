"""What is refused before any server is touched."""

import zipfile
from datetime import UTC, datetime

import pytest

from finance_assets.errors import Refused
from finance_assets.local import backup_file
from finance_assets.local.backup_file import MANIFEST, Manifest
from finance_assets_tests.driver import REFUSED, run
from finance_assets_tests.local.conftest import at_home


@pytest.fixture
def home(tmp_path):
    with at_home(tmp_path / "home") as home:
        yield home


def write(path, **changes):
    manifest = {
        "release": "0.1.0",
        "taken_at": datetime.now(UTC),
        "postgres_major": 16,
        "migrations": [],
        "had_ui": False,
        "preferences": {},
        "master_secret": "",
        "home_files": {},
        "objects": [],
    }
    with backup_file.creating(path) as archive:
        archive.writestr(MANIFEST, Manifest(**manifest | changes).model_dump_json())
    return path


def test_a_backup_is_a_private_zip_file(tmp_path):
    path = write(tmp_path / "backup")
    assert path.stat().st_mode & 0o777 == 0o600 and list(tmp_path.iterdir()) == [path]
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None


def test_a_backup_that_fails_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), backup_file.creating(tmp_path / "backup"):
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_no_file_is_replaced_even_one_that_appears_meanwhile(tmp_path):
    path = tmp_path / "backup"
    with pytest.raises(Refused, match="exists already"), backup_file.creating(path):
        path.write_text("mine")
    with pytest.raises(Refused, match="exists already"):
        write(path)
    assert path.read_text() == "mine" and list(tmp_path.iterdir()) == [path]


def test_any_changed_or_missing_byte_is_noticed(tmp_path):
    whole = (path := write(tmp_path / "backup")).read_bytes()
    for place in range(len(whole)):
        for content in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            path.write_bytes(content)
            with pytest.raises(Refused), backup_file.opened(path):
                pass


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda whole: whole[:-100], "cut short"),
        (lambda whole: whole.replace(b"had_ui", b"had_UI"), "does not have its SHA-256"),
        (lambda whole: b"code,name\n1,Cash\n", "not a backup"),
    ],
)
def test_a_spoilt_file_is_refused_with_its_cause(tmp_path, home, spoil, cause):
    path = write(tmp_path / "backup")
    path.write_bytes(spoil(path.read_bytes()))
    assert cause in run("restore", path, status=REFUSED).said and not home.path.exists()


def test_a_backup_of_a_newer_release_is_refused(tmp_path, home, monkeypatch):
    paths = [write(tmp_path / "release", release="99.0"), write(tmp_path / "tables", migrations=["9999.sql"])]
    with monkeypatch.context() as newer:
        newer.setattr(backup_file, "FORMAT", backup_file.FORMAT + 1)
        paths.append(write(tmp_path / "format"))
    for path in paths:
        assert "newer release" in run("restore", path, status=REFUSED).said and not home.path.exists()


def test_only_a_running_embedded_stack_is_backed_up(tmp_path, home, monkeypatch):
    assert "finance up" in run("backup", tmp_path / "backup", status=REFUSED).said
    with monkeypatch.context() as outside:
        outside.setenv("FINANCE_POSTGRES_URL", "postgresql://service@127.0.0.1/finance")
        assert "your own servers" in run("backup", tmp_path / "backup", status=REFUSED).said
    assert list(tmp_path.iterdir()) == []
