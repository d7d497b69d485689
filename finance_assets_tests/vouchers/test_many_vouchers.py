"""A month's vouchers are imported, proved, sealed and archived a piece at a time."""

import json

import pytest

from finance_assets.close import documents as closing_documents
from finance_assets.proof.digests import VoucherDigest
from finance_assets.proof.origins import voucher_differences
from finance_assets.seal import seals
from finance_assets.seal.seal_format import MINUTES, VOUCHERS, as_text, sha256
from finance_assets.stores import documents, postgres
from finance_assets.stores.bucket import Stored
from finance_assets.vouchers import vouchers


def sales(names):
    return "\n".join(
        f"{name},2024-12-10,bank,{amount},0\n{name},2024-12-10,sales,0,{amount}"
        for amount, name in enumerate(names, 1)
    )


def test_vouchers_that_take_several_pieces_are_sealed_and_archived_as_one_text(ledger, monkeypatch):
    monkeypatch.setattr(postgres, "ROWS_PER_FETCH", 2)
    monkeypatch.setattr(documents, "PIECE_BYTES", 101)  # some pieces end inside a character
    monkeypatch.setattr(closing_documents, "VOUCHERS_IN_MINUTES", 3)
    names = [f"{'ñ' * 60}-{number}" for number in range(5)]
    ledger.entity().submit(sales(names))
    ledger.run("voucher", "attach", ledger.vouchers()[4]["id"], ledger.file("invoice"), "--as", "ana")
    ledger.approve()
    ledger.close()

    revision = seals.latest(ledger.books, ledger.month())
    texts = seals.documents(ledger.books, revision)
    rows = json.loads(texts[VOUCHERS])
    assert [row["name"] for row in rows if row["kind"] == "MANUAL"] == names
    assert texts[VOUCHERS] == as_text(rows)
    assert b"".join(ledger.books.bucket.content(Stored(**revision.objects[VOUCHERS]))).decode() == as_text(
        rows
    )
    assert rows[4]["attachments"][0]["file"] in revision.objects
    assert [name in texts[MINUTES] for name in names] == [True, True, True, False, False]
    assert "All 7 are in vouchers.json" in texts[MINUTES]
    ledger.run("verify")


def test_a_document_that_postgres_lacks_is_not_read_as_empty(ledger):
    with pytest.raises(LookupError):
        documents.load(ledger.books.pg, sha256("never sealed"))


def test_vouchers_are_compared_in_any_order():
    approved = [("e", "5"), ("d", None), ("c", "3"), ("b", "2"), ("a", "1")]
    found = [("a", "1"), ("f", "6"), ("c", "9"), ("d", "4"), ("e", "5"), ("e", "7")]
    wrong = voucher_differences(map(VoucherDigest._make, approved), map(VoucherDigest._make, found))
    assert {row.voucher: str(row.fault) for row in wrong} == {
        "b": "is posted, but its lines are missing",
        **dict.fromkeys("cde", "has other lines than those approved"),
        "f": "has lines here, but was not approved and posted for this month",
    }


def test_an_import_reads_no_other_vouchers_when_the_statistics_say_there_are_none(ledger):
    ledger.entity()
    with ledger.admin() as admin:
        admin.execute("VACUUM ANALYZE journal_vouchers")
    line = {"cost_center": "", "counterparty_id": 0, "currency": "COP", "reference": "", "description": ""}
    lines = [
        {**line, "account": account, "amount_minor": amount, "amount_lcy_minor": amount}
        for account, amount in (("bank", 100), ("sales", -100))
    ]
    with ledger.books.log_in("ana") as ana, ana.transaction():
        for chunk in range(3):
            entries = [
                {"name": f"{chunk}-{number}", "date": "2024-12-10", "content_key": "key", "lines": lines}
                for number in range(50)
            ]
            assert len(ana.call("submit_vouchers", "CO01", "MANUAL", ana.json(entries))) == 50
        read = ana.execute(
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'journal_vouchers'"
        )
        assert read.fetchall() == [(0,)]


def test_an_approval_reads_each_voucher_a_few_times_when_the_statistics_say_there_are_none(ledger):
    ledger.entity().submit(sales(range(200)))
    tables = ["journal_vouchers", "voucher_lines"]
    with ledger.admin() as admin:  # as when they are analysed during an import, before it commits
        admin.execute("UPDATE pg_class SET reltuples = 0, relpages = 100 WHERE relname = ANY (%s)", [tables])
    with ledger.books.log_in("bea") as bea, bea.transaction():
        assert [group.vouchers for group in vouchers.approve_waiting(bea, ["CO01"])] == [200]
        read = bea.execute(
            "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables WHERE relname = ANY (%s)",
            [tables],
        )
        assert read.fetchall()[0][0] < 200 * 50
