"""Charts, rates, rules and entities change only as shown, in someone's name, and can be corrected."""

import getpass

from finance_assets_tests.driver import REFUSED, amounts, run

SALE = "1,2024-12-10,bank,1000,0\n1,2024-12-10,sales,0,1000"
RULES = "rule,valid_from,part,kind,account,percent"


def logged(ledger, action, *options):
    rows = [row for row in ledger.listing("log", *options) if row["action"] == action]
    return [(row["who"], row["item"], row["field"], row["old"], row["new"]) for row in rows]


def test_a_chart_changes_its_meaning_only_when_asked(ledger):
    ledger.entity().post(SALE)
    ledger.close()
    header = "code,name,type,monetary,role"
    for row in ("sales,,liability", "bank,,,no", "result,Result,equity,,profit", "profit,,,,none"):
        said = run("import", "chart", ledger.file(header, row), status=REFUSED).said
        assert "--change" in said and "CO01 2024-12" in said
    other_chart = "\n".join(f"{code},Other" for code in ("bank", "pesos", "machines", "fees", "capital"))
    assert "another chart" in run("import", "chart", ledger.file(header, other_chart), status=REFUSED).said
    recast = ledger.file(header, "sales,,liability")
    assert "CO01 2024-12" in run("import", "chart", recast, "--change", "--dry-run").said
    assert "stale" not in run("import", "chart", ledger.file(header, "bank,Banks\nservices,,asset")).said
    assert ledger.seals()[0]["current"]
    run("import", "chart", recast, "--change", "--as", "ana")
    assert not ledger.seals()[0]["current"]
    assert logged(ledger, "chart imported")[0] == ("ana", "sales", "type", "income", "liability")


def test_only_an_account_that_nothing_uses_is_removed(ledger):
    ledger.entity().post(SALE)
    run("import", "rules", ledger.file(RULES, "sale,2024-12-01,fee,deducted,fees,2"), "--entity", "CO01")
    for code, cause in (("sales", "a posting uses"), ("fees", "a posting rule"), ("assets", "the parent of")):
        assert cause in ledger.chart(f"code,name,type,remove\n{code},,,yes", status=REFUSED).said
    ledger.chart("code,name,type,remove\nmachines,,,yes")
    assert "not in the chart" in ledger.submit(SALE.replace("bank", "machines"), status=REFUSED).said


def test_a_code_saved_as_a_float_is_the_same_account(ledger):
    ledger.chart("code,name,type\n1000,Till,asset\n4000,Tips,income")
    ledger.entity().post("1,2024-12-10,1000.0,7,0\n1,2024-12-10,4000.00,0,7")
    assert ledger.balances() == amounts(**{"1000": 7, "4000": -7})
    run("import", "rules", ledger.file(RULES, "sale,2024-12-01,tip,added,4000.0,2"), "--entity", "CO01")
    schedule = ledger.file("name,kind,debit,credit,start,amount", "Tips,reversing,1000.0,4000.0,2024-12,5")
    run("import", "schedules", schedule, "--entity", "CO01")
    assert ledger.listing("rule", "list", "--entity", "CO01")[0]["account"] == "4000"
    assert ledger.listing("schedule", "list", "--entity", "CO01")[0]["debit"] == "1000"


def test_a_rate_import_shows_old_and_new_and_marks_a_jump(ledger):
    assert "far from" not in ledger.rates("USD,COP,4000,2024-11-30\nUSD,COP,5000,2024-12-31").said
    ledger.entity().post("1,2024-12-31,bank,1,0,USD\n1,2024-12-31,sales,0,1,USD")
    ledger.close()
    said = ledger.rates("USD,COP,4000,2024-11-30\nUSD,COP,400,2024-12-31").said
    assert (
        "far from the rate before, 4000" in said and "CO01 2024-12" in said and "1 new or corrected" in said
    )
    who, *change = logged(ledger, "rates imported", "--entity", "CO01")[0]
    assert who.startswith(f"{getpass.getuser()}@") and change == ["USD/COP 2024-12-31", "", "5000", "400"]
    assert logged(ledger, "rates imported", "--to", "2020-01") == []


def test_a_persons_rules_wait_for_a_second_person(ledger):
    def propose(percent, *options):
        file = ledger.file(RULES, f"sale,2024-12-01,fee,deducted,fees,{percent}")
        run("import", "rules", file, "--entity", "CO01", *options)

    ledger.entity()
    propose(2)
    for percent in (3, 3, 30):
        propose(percent, "--as", "ana")
    first, second = (row["id"] for row in ledger.listing("change", "list"))
    assert "second person" in run("change", "approve", first, "--as", "ana", status=REFUSED).said
    assert ledger.listing("rule", "list", "--entity", "CO01")[0]["percent"] == "2"
    run("change", "approve", first, "--as", "bea")
    assert "have changed" in run("change", "approve", second, "--as", "bea", status=REFUSED).said
    run("change", "reject", second, "--as", "ana")
    assert ledger.listing("rule", "list", "--entity", "CO01")[0]["percent"] == "3"
    assert logged(ledger, "rules imported")[0] == ("ana", "sale 2024-12-01", "fee: percent", "2", "3")
    assert [row[0] for row in logged(ledger, "change approved")] == ["bea"]


def test_an_entity_with_lines_keeps_what_its_figures_depend_on(ledger):
    ledger.entity().post(SALE)
    ledger.close()
    run("entity", "set", "CO01", "--name", "Pagos", "--cutoff-days", "10", "--party", "9", "--as", "bea")
    cutoffs = ledger.sql(
        "SELECT cutoff_at::text FROM accounting_periods WHERE period < 202502 ORDER BY period"
    )
    assert cutoffs == [("2025-01-04 05:00:00+00",), ("2025-02-11 05:00:00+00",)]
    assert ledger.seals()[0]["current"]
    assert ("bea", "CO01", "name", "CO01", "Pagos") in logged(ledger, "entity changed")
    run("entity", "set", "CO01", "--currency", "USD", status=REFUSED)
    run("entity", "remove", "CO01", status=REFUSED)
    run("verify")


def test_an_empty_entity_is_corrected_or_removed(ledger, dagster):
    ledger.entity().submit(SALE)
    assert "has vouchers" in run("entity", "remove", "CO01", status=REFUSED).said
    run("voucher", "reject", ledger.vouchers()[0]["id"], "--as", "ana")
    for first, period in (("2024-10", 202410), ("2025-01", 202501)):
        run("entity", "set", "CO01", "--currency", "MXN", "--first-period", first)
        assert ledger.sql("SELECT min(period) FROM accounting_periods") == [(period,)]
    run("import", "rules", ledger.file(RULES, "sale,2025-01-01,fee,deducted,fees,2"), "--entity", "CO01")
    assert ledger.balances("2025-01") == {}
    run("entity", "remove", "CO01")
    assert ledger.listing("entity", "list") == [] == dagster.instance.get_dynamic_partitions("entity")
    assert logged(ledger, "entity removed", "--entity", "co01")
    run("log", "--entity", "CO1", status=REFUSED)
    ledger.entity()
    assert ledger.listing("rule", "list", "--entity", "CO01") == []


def test_a_rate_that_is_upside_down_is_marked(ledger):
    ledger.rates("USD,COP,4000,2024-11-30")
    assert "far from the rate before, 0.00025" in ledger.rates("COP,USD,4100,2024-12-31").said
    assert "far from" not in ledger.rates("COP,USD,0.00024,2024-12-31").said


def test_an_account_that_a_rule_will_post_to_stays_fit_for_it(ledger):
    ledger.entity()
    run("import", "rules", ledger.file(RULES, "sale,2024-12-01,fee,deducted,fees,2"), "--entity", "CO01")
    said = ledger.chart("code,name,type,parent\ncards,Cards,income,fees", status=REFUSED).said
    assert "a posting rule uses fees, so it cannot take cards" in said
    said = run("import", "chart", ledger.file("code,name,type", "fees,,asset"), status=REFUSED).said
    assert "a posting rule uses it" in said
