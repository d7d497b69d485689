"""Seals, the archive, and both ways of verifying them."""

import hashlib
import json
import shutil
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from botocore.exceptions import ClientError

from finance_assets.close import steps
from finance_assets.close.run import CloseRun
from finance_assets.core.checks import ControlFailed
from finance_assets.core.controls import Waiting
from finance_assets.seal import seals
from finance_assets_tests.driver import REFUSED, tx

LINES = "finance.journal_entries"
ACCRUAL = "<b>late</b>,2024-12-31,services,30,0\n<b>late</b>,2024-12-31,accrued,0,30"


@pytest.fixture
def sealed(ledger):
    ledger.entity().pay({"tx_id": 1}, {"tx_id": 2})
    ledger.close()
    return ledger


def objects(ledger):
    return seals.latest(ledger.books, ledger.month()).objects


def download(ledger, name="pack", *options):
    ledger.run("archive", "download", ledger.folder / name, *options)
    return ledger.folder / name


def verify_offline(pack, *options, status=0):
    """In a process that knows of no server."""
    program = "from finance_assets.cli.main import main; main()"
    command = [sys.executable, "-c", program, "verify", "--archive"]
    done = subprocess.run([*command, pack, *options], env={"HOME": str(pack)}, capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_any_change_to_a_sealed_line_is_found_and_reloading_is_not(sealed):
    sealed.clickhouse(f"CREATE TABLE finance.original AS {LINES}")
    sealed.clickhouse(f"INSERT INTO finance.original SELECT * FROM {LINES}")
    for column, value in {
        "entity_id": "'CO02'",
        "accounting_date": "accounting_date + 1",
        "event_ts": "event_ts + 1",
        "counterparty_id": "9",
        "cost_center": "'x'",
        "account": "'fees'",
        "currency": "'USD'",
        "credit_minor": "1",
        "description": "'x'",
        "src_version": "0",
    }.items():
        sealed.clickhouse(f"TRUNCATE TABLE {LINES}")
        target = f"tx_id = '{tx(1)}' AND line_no = 2"
        sealed.clickhouse(f"INSERT INTO {LINES} SELECT * FROM finance.original WHERE NOT ({target})")
        sealed.clickhouse(
            f"INSERT INTO {LINES} SELECT * REPLACE ({value} AS {column}) "
            f"FROM (SELECT * FROM finance.original WHERE {target})"
        )
        said = sealed.run("verify", status=0 if column == "src_version" else REFUSED).said
        assert ("2024-12" in said) == (column != "src_version")
    sealed.clickhouse("DROP TABLE finance.original")


def test_verify_finds_altered_balances(sealed):
    sealed.clickhouse("ALTER TABLE finance.daily_balances UPDATE debit_lcy_minor = 1 WHERE 1")
    assert "balances are not the sums" in sealed.run("verify", status=REFUSED).said


def test_sealing_again_appends_a_revision_that_refers_to_unchanged_files(sealed):
    first = objects(sealed)
    sealed.close("2025-01")
    sealed.post(ACCRUAL)
    assert "2025-01" not in sealed.run("verify", status=REFUSED).said
    sealed.close("2025-01")
    sealed.run("verify")
    assert [(seal["revision"], seal["current"]) for seal in sealed.seals(period="2024-12")] == [
        (1, False),
        (2, True),
    ]
    for name in ("lines-2024-12-OPERATION.parquet", "chart.json"):
        assert objects(sealed)[name] == first[name]

    changes = sealed.listing("seal", "diff", "2024-12", "--entity", "CO01")
    assert {row["account"]: row["after closing"] for row in changes["accounts"]} == {
        "accrued": "-30.00",
        "profit": "30.00",
        "services": "0.00",
    }
    assert [voucher["kind"] for voucher in changes["vouchers"]] == ["MANUAL", "CLOSING", "OPENING"]

    pack = download(sealed)
    minutes = (pack / objects(sealed)["minutes.html"]["key"]).read_text()
    assert sealed.seals(period="2024-12")[1]["seal"] in minutes and "&lt;b&gt;late" in minutes
    assert "Not vouched for by that seal: CO01 2024-12 revision 2" in verify_offline(
        pack, "--seal", sealed.seals()[0]["seal"]
    )
    assert "earlier months are not in the pack" in verify_offline(
        download(sealed, "part", "--from", "2025-01")
    )
    shutil.rmtree(pack / "CO01/2024-12")
    assert "missing" in verify_offline(pack, status=REFUSED)


def test_a_seal_that_was_never_archived_is_archived_next_or_kept_in_the_chain(ledger):
    ledger.entity(first="2024-11")
    for step in steps.STEPS[:-1]:
        step(CloseRun(ledger.books), ledger.month("2024-11"))
    assert ledger.state("2024-11") == ("CLOSING", False)
    assert "not archived" in ledger.run("verify", status=REFUSED).said
    ledger.post(ACCRUAL.replace("12-31", "11-30"))
    for step in steps.STEPS[:-1]:
        step(CloseRun(ledger.books), ledger.month("2024-11"))
    ledger.run("close", "2024-11")
    assert [seal["archived"] for seal in ledger.seals()] == [False, True]
    ledger.run("verify")
    verify_offline(download(ledger))


def test_objects_are_locked_and_hiding_or_shadowing_them_changes_nothing(sealed):
    bucket = sealed.books.bucket
    for stored in objects(sealed).values():
        place = {"Bucket": bucket.name, "Key": stored["key"]}
        assert bucket.client.head_object(**place)["ObjectLockMode"] == "COMPLIANCE"
        with pytest.raises(ClientError):
            bucket.client.delete_object(**place, VersionId=stored["version_id"])
        bucket.client.put_object(**place, Body=b"shadow")
        if stored["size"] % 2:
            bucket.client.delete_object(**place)
    sealed.run("verify")
    verify_offline(download(sealed))
    sealed.clickhouse(f"TRUNCATE TABLE {LINES}")
    sealed.run("rebuild")
    sealed.run("verify")


def rewrite(pack, name, change):
    """Alter a file, and mend the manifest and the index as a forger would."""
    index = json.loads((pack / "pack.json").read_text())
    manifest_path = pack / index["manifests"][0]["key"]
    manifest = json.loads(manifest_path.read_text())
    change(path := pack / manifest[name]["key"])
    manifest[name]["sha256"] = hashlib.sha256(path.read_bytes()).hexdigest()
    manifest_path.write_text(json.dumps(manifest))
    index["manifests"][0]["sha256"] = hashlib.sha256(manifest_path.read_bytes()).hexdigest()
    (pack / "pack.json").write_text(json.dumps(index))


def other_accounts(path):
    table = pq.read_table(path)
    pq.write_table(
        table.set_column(table.column_names.index("account"), "account", pa.array(["fees"] * len(table))),
        path,
    )


def other_approver(path):
    path.write_text(path.read_text().replace("bea", "eva"))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("lines-2024-12-OPERATION.parquet", other_accounts),
        ("balances.parquet", other_accounts),
        ("vouchers.json", other_approver),
        ("minutes.html", other_approver),
    ],
)
def test_a_forged_file_fails_even_with_its_manifest_mended(sealed, name, change):
    pack = download(sealed)
    rewrite(pack, name, change)
    assert name.removesuffix("-OPERATION.parquet") in verify_offline(pack, status=REFUSED)


def test_a_pack_regenerated_with_other_figures_fails_against_the_signed_seal(sealed):
    signed = sealed.finalize().stdout.strip()
    verify_offline(download(sealed), "--seal", signed)
    sealed.reset()
    sealed.entity().pay({"tx_id": 1})
    sealed.close()
    forged = download(sealed, "forged")
    assert "forged whole would pass" in verify_offline(forged)
    assert signed in verify_offline(forged, "--seal", signed, status=REFUSED)


@pytest.mark.parametrize(
    ("export", "damage"),
    [
        ("seal/export/write", f"ALTER TABLE {LINES} DELETE WHERE line_no = 2"),
        ("seal/archive/export_balances", "ALTER TABLE finance.daily_balances UPDATE debit_minor = 1 WHERE 1"),
    ],
)
def test_the_read_back_fails_when_what_is_exported_was_just_damaged(ledger, monkeypatch, export, damage):
    ledger.entity(first="2024-11").pay({"tx_id": 1, "event_ts": "2024-11-05T15:00:00Z"})
    run = ledger.books.clickhouse.run

    def damage_first(name, *pieces, **params):
        if name == export:
            ledger.clickhouse(damage)
        run(name, *pieces, **params)

    with monkeypatch.context() as patch, pytest.raises(ControlFailed, match="read_back_equals_seal"):
        patch.setattr(ledger.books.clickhouse, "run", damage_first)
        ledger.close("2024-11")
    assert ledger.state("2024-11") == ("CLOSING", False)
    ledger.close("2024-11")
    ledger.run("verify")


def test_the_roll_forward_fails_when_an_earlier_month_is_left_out(ledger, monkeypatch):
    ledger.entity(first="2024-10").pay({"tx_id": 1, "event_ts": "2024-10-05T15:00:00Z"})
    ledger.close("2024-10")
    november = ledger.month("2024-11")
    steps.cut_off(CloseRun(ledger.books), november)
    monkeypatch.setattr(type(november), "year_start", 202411)
    with pytest.raises(ControlFailed, match=r"(?s)balances_roll_forward.*bank"):
        steps.seal(CloseRun(ledger.books), november)


@pytest.mark.parametrize(
    "change", ["'ZZ' AS entity_id", "'OTHER' AS source", "toDate('2020-12-05') AS accounting_date"]
)
def test_a_copy_outside_all_books_is_named_and_dropped(sealed, change):
    sealed.clickhouse(f"INSERT INTO {LINES} SELECT * REPLACE ({change}) FROM (SELECT * FROM {LINES} LIMIT 1)")
    assert "no entity's books" in sealed.run("verify", status=REFUSED).said
    sealed.run("rebuild", "--to", "2024-01")
    sealed.run("verify")


def test_a_signed_month_must_be_in_the_pack_as_it_was_signed(sealed):
    sealed.close("2025-01")
    signed = sealed.seals(period="2025-01")[0]["seal"]
    sealed.post(ACCRUAL)
    sealed.close()
    pack = download(sealed)
    index = json.loads((pack / "pack.json").read_text())
    (pack / "pack.json").write_text(json.dumps(index | {"manifests": index["manifests"][1:]}))
    assert "does not hold the lines of 2024-12" in verify_offline(pack, "--seal", signed, status=REFUSED)


def test_a_second_download_adds_to_the_pack(sealed):
    sealed.close("2025-01")
    download(sealed, "pack", "--to", "2024-12")
    assert "2024-12 to 2025-01 match" in verify_offline(download(sealed, "pack", "--from", "2025-01"))


def test_a_voucher_posted_during_the_archive_does_not_get_into_it(ledger, monkeypatch):
    ledger.entity(first="2024-11").post(ACCRUAL.replace("12-31", "11-29"))
    run = ledger.books.clickhouse.run

    def post_first(name, *pieces, **params):
        if name == "seal/archive/export_balances":
            ledger.post(ACCRUAL.replace("12-31", "11-30"))
        run(name, *pieces, **params)

    with monkeypatch.context() as patch, pytest.raises(Waiting, match="changed while"):
        patch.setattr(ledger.books.clickhouse, "run", post_first)
        ledger.close("2024-11")
    ledger.close("2024-11")
    ledger.run("verify")
