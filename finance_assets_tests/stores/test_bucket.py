"""A copy of the bucket has other version ids."""

import uuid

import pytest

from finance_assets.errors import Refused
from finance_assets.seal.retention import recorded_objects
from finance_assets.stores.bucket import Bucket
from finance_assets_tests.driver import REFUSED, run

OF_AMAZON = "3HL4kqtJlcpXroDTDmJ.rmSpXd3dIbrHY"


@pytest.mark.parametrize("gone", [str(uuid.UUID(int=7)), OF_AMAZON])
def test_an_object_is_found_by_its_key_and_hash_and_other_content_never_is(ledger, gone):
    bucket = ledger.books.bucket
    bucket.put("CO01/file", b"older")
    right = bucket.put("CO01/file", b"right")
    bucket.put("CO01/file", b"newer")
    elsewhere = bucket.put("CO01/file.copy", b"other")

    recorded = right._replace(version_id=gone)
    assert bucket.find(recorded) == right and bucket.holds(recorded)
    assert b"".join(bucket.content(recorded)) == b"right"
    assert b"".join(bucket.read(*bucket.address(recorded).split("?versionId="))) == b"right"

    lost = recorded._replace(sha256=elsewhere.sha256)
    assert bucket.find(lost) is None and not bucket.holds(lost)
    for read in (bucket.content, bucket.address):
        with pytest.raises(Refused, match="has no CO01/file with the content"):
            read(lost)


def test_a_copy_of_the_bucket_is_locked_again_and_what_it_lacks_is_named(ledger, monkeypatch):
    ledger.entity(first="2024-11").pay({"tx_id": 1, "event_ts": "2024-11-05T15:00:00Z"})
    ledger.close("2024-11")
    old, name = ledger.books.bucket, f"copy-{uuid.uuid4().hex}"
    old.client.create_bucket(Bucket=name, ObjectLockEnabledForBucket=True)
    last, *others = recorded = recorded_objects(ledger.books.pg)
    for stored in others:
        old.client.put_object(Bucket=name, Key=stored.key, Body=b"".join(old.content(stored)))
    moved = ledger.books.settings.model_copy(update={"s3_bucket": name})
    monkeypatch.setattr("finance_assets.cli.session.settings", lambda: moved)

    assert run("archive", "lock", status=REFUSED).stdout == f"{last.key}\n"
    old.client.put_object(Bucket=name, Key=last.key, Body=b"".join(old.content(last)))
    run("archive", "lock")
    for stored in recorded:
        assert Bucket(moved).client.head_object(Bucket=name, Key=stored.key)["ObjectLockMode"] == "COMPLIANCE"
