import random
import uuid

import pytest

from finance_assets import cards
from finance_assets.errors import Refused
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.statements import read_statements
from finance_assets_tests.driver import CHART, REFUSED, run
from finance_assets_tests.reconcile.conftest import Bank

# The networks' published test numbers.
CARD, MASKED = "4111111111111111", "************1111"
CARDS = [
    *(CARD, "5555555555554444", "2223003122003222", "378282246310005", "36227206271667", "6011111111111117"),
    *("3566002020360505", "6205500000000000004", "3782 822463 10005", "4111-1111-1111-1111"),
    *("VISA 4111 1111 1111 1111 12/27", f"slip_{CARD}.pdf", f"order 12345 {CARD}", f"No.{CARD}"),
]
ORDINARY = [
    *(
        "",
        "4111111111111112",
        "1111111111111117",
        f"{CARD}0000",
        f"0.{CARD}",
        f"ab{CARD}cd",
        "20241231235959",
    ),
    *("41111111-1111-1111-1111-111111111111", "00000000-4111-1111-1111-111111111111", MASKED),
    *(f"AT61{CARD}", "AT61 4111 1111 1111 1111", "ES91 2100 4111 1111 1111 1111", "4111 1111 1111 1111 2222"),
]


def test_python_and_postgres_tell_cards_from_ordinary_references_alike(ledger):
    chance = random.Random(1)
    numbers = [str(chance.randrange(10**digits)) for digits in range(13, 21) for _ in range(2000)]
    pieces = ["4111", "1111", "1111 1111", " ", " ", "-", ".", "AT61", "x", CARD, "4111 1111 1111 1111"]
    mixed = ["".join(chance.choices(pieces, k=6)) for _ in range(4000)]
    texts = [*CARDS, *ORDINARY, *numbers, *mixed]
    found = [
        text for (text,) in ledger.sql("SELECT t FROM unnest(%s::text[]) t WHERE has_card_number(t)", texts)
    ]
    assert found == list(filter(cards.has_card_number, texts))
    assert set(CARDS) <= set(found) and not set(ORDINARY) & set(found)


def test_a_file_is_refused_by_row_and_never_shows_the_number(ledger):
    ledger.entity()
    journal = f"{CARD},2024-12-10,bank,1,0\n1,2024-12-10,bank,1,0,,,,{CARD},{CARD},paid by {CARD}"
    said = ledger.submit(journal, status=REFUSED).said
    assert said.count("holds a card number") == 4 and "row 3, column description" in said
    schedules = ledger.file(
        "name,kind,debit,credit,start,amount", f"{CARD},reversing,services,accrued,2024-12,5"
    )
    said += run("import", "schedules", schedules, "--entity", "CO01", status=REFUSED).said
    said += ledger.chart(f"{CHART}visa,Visa {CARD},liability", REFUSED).said
    assert "row 2, column name" in said and "account visa" in said and CARD not in said


def test_postgres_refuses_it_from_any_client(ledger):
    ledger.entity().submit("1,2024-12-10,bank,1,0\n1,2024-12-10,sales,0,1")
    voucher = ledger.vouchers()[0]["id"]

    def entry(name="2", **text):
        blank = {
            "cost_center": "",
            "reference": "",
            "description": "",
            "counterparty_id": 0,
            "currency": "COP",
        }
        lines = [
            {**blank, "account": account, "amount_minor": minor, "amount_lcy_minor": minor, **more}
            for account, minor, more in (("bank", 1, {}), ("sales", -1, text))
        ]
        return (
            "submit_vouchers",
            "CO01",
            "MANUAL",
            ledger.books.pg.json([{"name": name, "date": "2024-12-10", "lines": lines}]),
        )

    with ledger.books.log_in("ana") as ana:
        lines = [entry(**{name: CARD}) for name in ("cost_center", "reference", "description")]
        for call in *lines, entry(CARD), ("reject_voucher", voucher, CARD):
            with pytest.raises(Refused, match=r"^(Line 2|The name)\D+(2024-12-10)? holds a card number\D+$"):
                ana.call(*call)
    with pytest.raises(Refused, match="schedule that debits services holds a card"):
        ledger.sql("INSERT INTO schedules (name, cost_center, debit) VALUES ('a', %s, 'services')", CARD)
    document = ledger.file("x").rename(ledger.folder / f"slip_{CARD}.pdf")
    said = run("voucher", "attach", voucher, document, "--as", "ana", status=REFUSED).said
    assert "holds a card number" in said and CARD not in said


def test_a_statement_is_masked_and_a_note_refused(ledger):
    bank = Bank(ledger)
    bank.statement(f"01-05,-7,{CARD} 01-06,-8,4111111111111112")
    assert [item["reference"] for item in bank.items()] == [MASKED, "4111111111111112"]
    assert (
        "The note holds a card" in bank.decide("explain", bank.items(), "--note", CARD, status=REFUSED).said
    )
    ofx = ledger.file(
        f"<OFX><CCSTMTRS><CURDEF>COP<CCACCTFROM><ACCTID>{CARD}</CCACCTFROM><BANKTRANLIST><STMTTRN><TRNTYPE>DEBIT"
        f"<DTPOSTED>20250107<TRNAMT>-9<FITID>1<MEMO>Card {CARD}</STMTTRN></BANKTRANLIST></CCSTMTRS></OFX>"
    )
    (statement,) = read_statements(ofx, ReadOptions())
    assert statement.bank_account == MASKED
    assert [batch["description"].to_pylist() for batch in statement.lines] == [[f"Card {MASKED}"]]


def test_the_guard_refuses_it_in_payments_and_legs(ledger):
    said = ledger.entity().pay({"tx_id": 1}, {"tx_id": 2, "reference": CARD}, status=REFUSED).said
    assert "row 3" in said and "holds a card number" in said and CARD not in said
    leg = {"debit": "bank", "credit": "sales", "currency": "COP", "amount_minor": 1, "cost_center": CARD}
    with pytest.raises(Refused, match="holds a card number") as refusal:
        ledger.books.pg.call("post_entry", uuid.uuid4(), "CO01", ledger.books.pg.json([leg]))
    assert CARD not in str(refusal.value.__cause__)
