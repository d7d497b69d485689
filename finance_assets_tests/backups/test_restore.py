"""Books are saved from one stack, and go on in another."""

import json
import shutil
import subprocess
import tarfile
from contextlib import contextmanager

import dagster as dg
import pytest

from finance_assets.core.books import open_books
from finance_assets.errors import Refused
from finance_assets.local import dumps, processes, restore, stack
from finance_assets.local.environment import use_embedded_settings
from finance_assets.local.home import BUCKET, INBOX
from finance_assets.operations import migrations
from finance_assets.seal.retention import recorded_objects
from finance_assets.settings import load_settings
from finance_assets_tests.cli.test_commands import FINANCE
from finance_assets_tests.driver import REFUSED, Ledger, amounts, run
from finance_assets_tests.local.conftest import at_home
from finance_assets_tests.releases import test_releases
from finance_assets_tests.releases.keep import HERE

NOVEMBER = {"tx_id": 1, "event_ts": "2024-11-05T15:00:00Z"}


def finance(*arguments):
    """In a process of its own, since a process keeps the Dagster instance that it first ran a job in."""
    done = subprocess.run([*FINANCE, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@contextmanager
def other_home(folder):
    with at_home(folder) as home:
        try:
            yield home
        finally:
            stack.down()


@contextmanager
def opened(folder):
    use_embedded_settings()
    with open_books(load_settings()) as books:
        yield Ledger(books, folder)


def test_a_backup_says_that_the_bucket_has_lost_an_object(ledger, shared_stack, tmp_path):
    ledger.entity(first="2024-11").pay(NOVEMBER)
    ledger.close("2024-11")
    lost = recorded_objects(ledger.books.pg)[0].key
    shutil.rmtree(shared_stack / "bucket" / BUCKET / lost)
    assert lost in run("backup", tmp_path / "backup", status=REFUSED).said
    assert "has books already" in run("restore", tmp_path / "backup", status=REFUSED).said


@pytest.mark.slow
def test_what_is_paid_and_sealed_during_a_backup_is_left_out_whole(ledger, tmp_path, monkeypatch):
    ledger.entity(first="2024-11").pay(NOVEMBER)
    ledger.close("2024-11")
    seals, bucket = ledger.seals(), ledger.books.bucket
    shadowed = recorded_objects(ledger.books.pg)[0].key
    locked_until = bucket.client.head_object(Bucket=BUCKET, Key=shadowed)["ObjectLockRetainUntilDate"]
    bucket.client.put_object(Bucket=BUCKET, Key=shadowed, Body=b"shadow")
    bucket.client.put_object(Bucket=INBOX, Key="_imported/CO01/año 1.csv", Body=b"statement")
    with dg.DagsterInstance.get() as instance:
        under_way = instance.add_run(dg.DagsterRun("close", status=dg.DagsterRunStatus.STARTED)).run_id
    dump = dumps.dump

    def dump_after_more_work(state, database, *rest):
        if database == "finance":
            ledger.pay({"tx_id": 2})
            ledger.close("2024-12")
        dump(state, database, *rest)

    monkeypatch.setattr(dumps, "dump", dump_after_more_work)
    run("backup", tmp_path / "backup")
    with dg.DagsterInstance.get() as instance:
        instance.delete_run(under_way)

    with other_home(tmp_path / "other"):
        finance("restore", tmp_path / "backup")
        with opened(tmp_path) as restored:
            assert restored.seals() == seals and "1 sealed month(s)" in run("verify").said
            bucket = restored.books.bucket
            found = bucket.find(recorded_objects(restored.books.pg)[0])
            head = bucket.client.head_object(Bucket=BUCKET, Key=found.key, VersionId=found.version_id)
            assert head["ObjectLockMode"] == "COMPLIANCE"
            assert head["ObjectLockRetainUntilDate"] == locked_until.replace(microsecond=0)
            assert (
                bucket.client.head_object(Bucket=INBOX, Key="_imported/CO01/año 1.csv")["ContentLength"] == 9
            )
            with dg.DagsterInstance.get() as instance:
                assert instance.get_run_by_id(under_way).is_failure
            restored.pay({"tx_id": 3, "amount_minor": 500})
            restored.close("2024-12")
            assert restored.opening() == amounts(bank=105, profit=-105)
            assert "2 sealed month(s)" in run("verify").said


@pytest.mark.slow
def test_a_restore_that_fails_changes_nothing_and_an_unused_stack_is_kept_aside(
    ledger, shared_stack, tmp_path, monkeypatch
):
    def fail(*_):
        raise Refused("The disk is full.")

    ledger.entity()
    people, state = ledger.listing("user", "list"), shared_stack.state()
    with shared_stack.changing() as changed:
        changed.preferences = {"FINANCE_RETENTION_YEARS": "7"}
    run("backup", tmp_path / "backup")
    with shared_stack.changing() as changed:
        changed.preferences = state.preferences

    with other_home(tmp_path / "other") as home:
        finance("up", "--no-ui")
        finance("user", "add", "zoe", "--role", "auditor")
        before, files = home.state(), set(home.path.iterdir())
        monkeypatch.setattr(restore, "_load_objects", fail)
        run("restore", tmp_path / "backup", status=REFUSED)
        assert (home.state(), set(home.path.iterdir())) == (before, files) and processes.find(
            home, "postgres"
        )
        assert "zoe" in finance("user", "list")

        assert "before-restore" in finance("restore", tmp_path / "backup")
        assert home.state().preferences == {"FINANCE_RETENTION_YEARS": "7"}
        assert home.state().master_secret == state.master_secret
        assert json.loads(finance("user", "list", "--format", "json")) == people


@pytest.mark.slow
@pytest.mark.parametrize("release", sorted(HERE.glob("*.tar.xz")), ids=lambda path: path.name)
def test_a_backup_of_a_releases_tables_is_migrated_and_reads_as_it_did(release, tmp_path, monkeypatch):
    with tarfile.open(release) as archive:
        archive.extractall(kept := tmp_path / "kept", filter="data")
    facts = json.loads((kept / "facts.json").read_bytes())
    with other_home(tmp_path / "old") as home, monkeypatch.context() as unmigrated:
        unmigrated.setattr(migrations, "migrate", lambda given: test_releases.restore(kept, home, given))
        home.create()
        stack.start_servers(home)
        with home.changing() as state:
            state.master_secret = facts["master_secret"]
        run("backup", tmp_path / "backup")

    with other_home(tmp_path / "new"):
        finance("restore", tmp_path / "backup")
        for login in ("ana", "bea"):
            run("user", "password", login)
        with opened(tmp_path) as ledger:
            assert "2 sealed month(s)" in run("verify").said
            for command, then in facts["readings"].items():
                now = ledger.listing(*command.split())
                assert all(old.items() <= new.items() for old, new in zip(then, now, strict=True)), command
            run("archive", "download", tmp_path / "pack")
            run("verify", "--archive", tmp_path / "pack", "--seal", facts["signed"])
            ledger.post("late,2025-01-31,fees,5\nlate,2025-01-31,accrued,,5")
            ledger.rates("USD,COP,4150,2025-02-28")
            ledger.close("2025-01")
            assert "2 sealed month(s)" in run("verify").said


@pytest.mark.slow
def test_a_login_that_was_limited_to_an_entity_is_still_limited(ledger, tmp_path):
    ledger.entity().entity(name="CO02").pay({"tx_id": 1}, {"tx_id": 2, "entity_id": "CO02"})
    ledger.post("1,2024-12-10,services,30\n1,2024-12-10,accrued,,30")
    run("user", "add", "restored.auditor", "--role", "auditor", "--entity", "CO02")
    run("backup", tmp_path / "backup")
    with other_home(tmp_path / "other"):
        finance("restore", tmp_path / "backup")
        with opened(tmp_path) as restored, restored.books.log_in("restored.auditor") as auditor:
            assert auditor.execute("SELECT entity_id FROM transactions").fetchall() == [("CO02",)]
            assert restored.vouchers() and not auditor.execute("SELECT 1 FROM journal_vouchers").rowcount
            with pytest.raises(Refused, match="do not allow"):
                auditor.call("purge_parties", 1)
