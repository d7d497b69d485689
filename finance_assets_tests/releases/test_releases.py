"""What each release stored opens, verifies and closes its next month. Never remake an archive to pass these."""

import json
import shutil
import subprocess
import tarfile
import uuid
from datetime import UTC, datetime

import pytest

from finance_assets import client
from finance_assets.core.books import open_books
from finance_assets.local import stack
from finance_assets.local.home import BUCKET
from finance_assets.local.programs import program
from finance_assets.operations import migrations
from finance_assets.proof import kept_pairs
from finance_assets.settings import load_settings
from finance_assets.statements import reading
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets_tests.driver import Ledger, amounts, run, tx
from finance_assets_tests.end_to_end.test_seal_script import recompute
from finance_assets_tests.local.conftest import at_home
from finance_assets_tests.releases.keep import HERE, migration_hashes


@pytest.fixture(scope="module", params=sorted(HERE.glob("*.tar.xz")), ids=lambda path: path.name)
def kept(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def facts(kept):
    return json.loads((kept / "facts.json").read_bytes())


def restore(kept, home, settings):
    url = settings.postgres_admin_url.get_secret_value()
    psql = [program("psql"), "--no-psqlrc", "--set", "ON_ERROR_STOP=1", "--dbname", url]
    subprocess.run([*psql, "--file", kept / "postgres.sql"], check=True, stdout=subprocess.DEVNULL)
    clickhouse = ClickHouse.of(settings).client
    clickhouse.command("CREATE DATABASE finance")
    for name, definition in json.loads((kept / "clickhouse/tables.json").read_bytes()).items():
        clickhouse.command(definition)
        if (rows := kept / f"clickhouse/{name}.native").exists():
            clickhouse.raw_insert(f"finance.{name}", insert_block=rows.read_bytes(), fmt="Native")
    shutil.copytree(kept / "bucket", home / "bucket" / BUCKET, dirs_exist_ok=True)


@pytest.fixture
def upgraded(kept, facts, monkeypatch):
    """The stores are filled just before `finance up` migrates them."""
    migrate = migrations.migrate
    with at_home(kept / "home") as home:
        monkeypatch.setattr(migrations, "migrate", lambda given: restore(kept, home, given) or migrate(given))
        try:
            stack.up(ui=False)
            with home.changing() as state:
                state.master_secret = facts["master_secret"]
            for login in ("ana", "bea"):
                run("user", "password", login)
            with open_books(load_settings()) as books:
                yield Ledger(books, kept)
        finally:
            stack.down()


def test_released_migrations_are_unchanged(facts):
    assert facts["migrations"].items() <= migration_hashes().items()


def test_the_pack_verifies_offline(kept, facts):
    assert (
        "2024-12 to 2025-01 match"
        in run("verify", "--archive", kept / "pack", "--seal", facts["signed"]).said
    )
    assert recompute(kept / "pack").returncode == 0


def test_the_books_read_as_they_did_and_close_their_next_month(upgraded, facts):
    ledger = upgraded
    assert "2 sealed month(s)" in run("verify").said
    for command, then in facts["readings"].items():
        now = ledger.listing(*command.split())
        assert then and all(old.items() <= new.items() for old, new in zip(then, now, strict=True)), command

    assert ledger.state("2025-01") == ("CLOSING", True)
    run("close", "2025-01")
    assert len(ledger.vouchers()) == len(facts["readings"]["voucher list"])
    assert len(ledger.seals()) == len(facts["readings"]["seal list"])

    app = client.Ledger(ledger.books.pg.connection, "CO01")
    leg = {"debit": "suppliers", "credit": "bank", "currency": "COP", "amount_minor": 5_000, "party": 7}
    app.post(uuid.uuid4(), [{**leg, "event_ts": datetime(2025, 2, 5, tzinfo=UTC)}])
    ledger.sql("UPDATE transactions SET status = 'CONFIRMED' WHERE tx_id = %s", tx(4))
    ledger.rates("USD,COP,4150,2025-02-28")
    ledger.approve()
    ledger.close("2025-02")

    expected = amounts(pesos=1280, bank=450, customers=4150, suppliers=-400, services=44, fx_loss=50)
    assert expected.items() <= ledger.balances("2025-02").items()
    assert [seal["seal"] for seal in ledger.seals()[:-1]] == [
        s["seal"] for s in facts["readings"]["seal list"]
    ]
    assert ledger.sql("SELECT detail FROM audit_log WHERE action = 'lines repaired'") == []
    assert "3 sealed month(s)" in run("verify").said
    run("wallet", "check")
    # That release kept no pairs, so they come from the lines. A pair that differs from the balances is refused.
    states = reading.prove_all(ledger.books, ledger.month("2025-02")).values()
    paid = {
        state.section.period for state in states if state.section.has_payments and state.summary.line_count
    }
    assert len(paid) > 1 and kept_pairs.by_month(ledger.books, states, []).keys() == paid


def test_the_script_names_a_month_that_was_left_out_and_an_altered_attachment(kept, tmp_path):
    pack = shutil.copytree(kept / "pack", tmp_path / "pack")
    next(pack.rglob("attachment-*")).write_text("Invoice 2")
    assert "DIFFERS: attachment-" in recompute(pack).stdout
    index = json.loads((pack / "pack.json").read_bytes())
    (pack / "pack.json").write_text(json.dumps({**index, "manifests": index["manifests"][-1:]}))
    assert "DIFFERS: previous" in recompute(pack).stdout
