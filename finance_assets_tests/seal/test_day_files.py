"""Finished days are written ahead and unlocked. The archive uses those that are still right."""

import pytest

from finance_assets.close import sealing
from finance_assets.proof import digests
from finance_assets.seal import day_files, seals
from finance_assets_tests.driver import REFUSED
from finance_assets_tests.end_to_end.test_seal_script import recompute

FOLDER = "CO01/2024-12/days/"


def on(day, number=None):
    return {"tx_id": number or day, "event_ts": f"2024-12-{day:02}T15:00:00Z"}


@pytest.fixture
def written(ledger, monkeypatch):
    """Days 1 to 6, in three files."""
    monkeypatch.setattr(day_files, "LINES_WORTH_WRITING_AHEAD", 1)
    monkeypatch.setattr(day_files, "LINES_PER_FILE", 4)
    ledger.entity().pay(*map(on, range(1, 7)))
    assert "12 of them just written" in ledger.run("refresh").stdout
    return ledger


def in_bucket(ledger):
    return dict(ledger.books.bucket.versions(FOLDER))


def archived(ledger):
    objects = seals.latest(ledger.books, ledger.month()).objects
    return [stored["key"] for name, stored in sorted(objects.items()) if "OPERATION" in name]


def test_the_archive_locks_what_is_still_right_and_removes_the_rest(written, tmp_path):
    first, second, third = in_bucket(written)
    written.pay(on(3, number=30), on(31))
    written.close()

    files, bucket = archived(written), written.books.bucket
    assert files[0] == first and third in files and second not in files
    assert sorted(in_bucket(written)) == files
    for key, version_id in in_bucket(written).items():
        bucket.discard(key, version_id)
    written.run("verify")
    written.run("archive", "download", tmp_path / "pack")
    written.run("verify", "--archive", tmp_path / "pack")
    (tmp_path / "pack" / third).unlink()
    assert third in written.run("verify", "--archive", tmp_path / "pack", status=REFUSED).said


def test_a_file_that_is_lost_before_the_close_is_written_again(written):
    lost, version_id = next(iter(in_bucket(written).items()))
    written.books.bucket.discard(lost, version_id)
    written.close()
    assert len(archived(written)) == 3 and lost not in archived(written)
    written.run("verify")


def test_a_day_that_is_still_growing_waits(written):
    written.pay(on(7))
    assert "written" not in written.run("refresh").stdout
    written.sql("""UPDATE sections SET unhashed_days = '{"2024-12-07": "2024-12-07T00:00:00Z"}'""")
    assert "2 of them just written" in written.run("refresh").stdout


def test_a_reopened_month_keeps_the_files_of_its_earlier_seal(written):
    written.close()
    before = archived(written)
    written.run("period", "reopen", "2024-12", "--entity", "CO01", "--as", "bea")
    written.pay(on(1, number=10))
    written.close()
    assert archived(written)[-2:] == before[1:] and before[0] in in_bucket(written)
    written.run("verify")


def test_a_chain_crosses_from_format_1_whose_days_all_have_the_same_buckets(ledger, monkeypatch, tmp_path):
    ledger.entity(first="2024-11").pay(
        *({"tx_id": n, "event_ts": "2024-11-05T15:00:00Z"} for n in range(1, 9))
    )
    with monkeypatch.context() as format_1:
        format_1.setattr(sealing, "FORMAT", 1)
        format_1.setattr(sealing, "_buckets", lambda state, replaced: 3 if state.section.has_payments else 1)
        format_1.setattr(digests, "buckets_of_day", lambda line_count: 3)
        ledger.close("2024-11")
    ledger.clickhouse("TRUNCATE TABLE finance.journal_entries")
    ledger.post("late,2024-11-30,services,5,0\nlate,2024-11-30,accrued,0,5")
    ledger.pay(on(20))
    ledger.close()

    found = [revision.seal for revision in seals.revisions(ledger.books, ledger.month().entity)]
    payments = [next(each for each in seal["sections"] if "OPERATION" in each["name"]) for seal in found]
    assert [seal["format"] for seal in found] == [1, 2, 2]
    assert payments[0] == payments[1] and [each["buckets"] for each in payments] == [3, 3, 1]
    ledger.run("verify")
    ledger.run("archive", "download", tmp_path / "pack")
    assert recompute(tmp_path / "pack").stdout.count(" ok") == 3
