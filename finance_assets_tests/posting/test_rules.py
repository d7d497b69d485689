"""Posting rules."""

import random
from collections import Counter
from fractions import Fraction
from uuid import uuid4 as key

import pytest

from finance_assets.client import AlreadyReversed, Refusal
from finance_assets_tests.driver import REFUSED, amounts, run
from finance_assets_tests.posting.conftest import WALLET, leg, top_up

HEADER = "rule,valid_from,part,kind,account,percent,fixed,base"
SALE = """
    sale,2024-01-01,fee,deducted,fees,2.9,9
    sale,2024-01-01,IVA,deducted,accrued,19%,,fee
    sale,2024-01-01,GMF,added,accrued,0.4
    sale,2024-01-01,held,escrow,custody
"""


def load(ledger, rows, status=0):
    return run("import", "rules", ledger.file(HEADER, rows), "--entity", "CO01", status=status).said


def parts(legs):
    return [
        (each.get("tx_type", each.get("credit_party")), each["credit"], each["amount_minor"]) for each in legs
    ]


def test_a_sale_is_split_held_in_escrow_and_released_once(ledger, app):
    assert "1 new" in load(ledger, SALE) and "0 new" in load(ledger, SALE)
    sale = [
        leg(WALLET, WALLET, 100_000, rule="sale", split=[{"party": 8, "share": 2}, {"party": 9, "share": 1}])
    ]
    assert parts(app.preview(sale)) == [
        *[("fee", "fees", 3800), ("IVA", "accrued", 722), ("GMF", "accrued", 400)],
        *[(8, "custody", 63652), (9, "custody", 31826)],
    ]
    app.post(key(), [top_up(100_400)])
    entry = app.post(first := key(), sale)
    load(ledger, "sale,2024-06-01,fee,deducted,fees,,5000\nsale,2025-01-01,fee,deducted,fees,1")
    assert app.post(first, sale) == entry and app.available_minor(WALLET, 8, "COP") == 0
    with pytest.raises(Refusal, match="exceed"):
        app.preview(sale)
    assert ledger.listing("rule", "try", "sale", "200", "--entity", "CO01")[0]["amount"] == "2.00"
    release = app.release(entry)
    assert app.release(entry) == release and [
        app.available_minor(WALLET, party, "COP") for party in (7, 8)
    ] == [0, 63652]
    with pytest.raises(Refusal, match="left escrow"):
        app.reverse(entry, key())
    undone = app.reverse(release, key())
    with pytest.raises(Refusal, match="undoes a release"):
        app.reverse(undone, key())
    with pytest.raises(AlreadyReversed):
        app.release(entry)
    app.reverse(entry, key())
    with pytest.raises(AlreadyReversed):
        app.release(entry)
    assert app.available_minor(WALLET, 7, "COP") == 100_400
    assert ledger.sql("SELECT DISTINCT channel FROM transactions WHERE tx_type = 'fee'") == [("sale v1",)]


def test_rules_conserve_money(ledger, app):
    luck, rules = random.Random(7), {}
    for number in range(25):
        rules[f"r{number}"] = [
            (
                f"p{n}",
                luck.choice(["deducted", "added", "withheld"]),
                f"{luck.randint(0, 1500) / 100:.2f}",
                luck.choice(["amount", *(f"p{m}" for m in range(n))]),
            )
            for n in range(luck.randint(1, 5))
        ]
    load(
        ledger,
        "\n".join(
            f"{rule},2024-01-01,{part},{kind},fees,{percent},,{base}"
            for rule, some in rules.items()
            for part, kind, percent, base in some
        ),
    )
    for _ in range(300):
        rule, whole = luck.choice(list(rules)), luck.randint(10, 10 ** luck.randint(2, 17))
        withholds = any(kind == "withheld" for _, kind, *_ in rules[rule])
        shares = [luck.randint(1, 99) for _ in range(1 if withholds else luck.randint(1, 6))]
        split = [{"party": n + 1, "share": share} for n, share in enumerate(shares)]
        payees = {"credit_party": 1} if withholds else {"split": split}
        legs = app.preview([leg("bank", "sales", whole, rule=rule, **payees)])
        values, by_kind = {"amount": whole}, Counter()
        for part, kind, percent, base in rules[rule]:
            values[part] = int(values[base] * Fraction(percent) / 100 + Fraction(1, 2))
            by_kind[kind] += values[part]
        assert all(each["amount_minor"] > 0 for each in legs)
        assert sum(each["amount_minor"] for each in legs) == whole + by_kind["added"]
        assert (
            sum(each["amount_minor"] for each in legs if each["debit"] == "bank")
            == whole + by_kind["added"] - by_kind["withheld"]
        )
        assert (
            sum(each["amount_minor"] for each in legs if each["credit"] == "sales")
            == whole - by_kind["deducted"]
        )
        rest = whole - by_kind["deducted"] - by_kind["withheld"]
        for each in legs:
            if "tx_type" not in each:
                assert (
                    abs(each["amount_minor"] - Fraction(rest * shares[each["credit_party"] - 1], sum(shares)))
                    <= 1
                )


def test_no_part_reaches_the_wrong_party(ledger, app):
    load(ledger, "kept,2024-01-01,tax,withheld,accrued,10\nheld,2024-01-01,wait,escrow,custody")
    with pytest.raises(Refusal, match="takes no split"):
        app.preview([leg(WALLET, WALLET, 100, rule="kept", split=[{"party": 8, "share": 1}])])
    app.release(app.post(key(), [top_up(100, credit_party=0, rule="held")]))
    assert app.available_minor(WALLET, 7, "COP") == 100
    ledger.rates("USD,COP,4000,2024-12-05")
    exchange = leg(WALLET, WALLET, 400_000, party=None, credit_party=7, exchange_to="USD", through="bank")
    with pytest.raises(Refusal, match="insufficient funds"):
        app.post(key(), [exchange])


def test_a_bad_rule_is_refused_by_row(ledger, app):
    said = load(
        ledger,
        "a,2024-01-01,x,added,nowhere,1\na,2024-01-01,y,added,fees,1,,z\na,2024-01-01,w,added,fees,101",
        status=REFUSED,
    )
    assert all(f"row {row}" in said for row in (2, 3, 4))
    with pytest.raises(Refusal, match="no rule"):
        app.post(key(), [top_up(1, rule="a")])


def test_parts_that_exceed_the_amount_are_refused_in_major_units(ledger):
    ledger.entity()
    load(ledger, "sale,2024-01-01,fee,deducted,fees,0,9")
    said = run("rule", "try", "sale", "7.50", "--entity", "CO01", status=REFUSED).said
    assert "exceed the amount by 1.50 COP" in said


def test_no_more_goes_into_escrow_than_can_be_released(ledger, app):
    load(ledger, "held,2024-12-01,held,escrow,accrued")
    split = [{"party": party, "share": 1} for party in range(1, 1002)]
    with pytest.raises(Refusal, match="escrow"):
        app.post(key(), [top_up(2000, rule="held", split=split)])


def test_a_suppliers_invoice_debits_its_vat_and_credits_its_withholding(ledger, app):
    load(
        ledger, "buy,2024-01-01,VAT,recoverable,deposits,19\nbuy,2024-01-01,withholding,deducted,accrued,2.5"
    )
    app.post(key(), [leg("services", WALLET, 100_000, rule="buy")])
    assert ledger.balances() == amounts(services=1000, deposits=190, accrued=-25, suppliers=-1165)
