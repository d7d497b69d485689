import json
import os
import re
from dataclasses import replace
from datetime import UTC, datetime

import psycopg
import pyarrow.parquet
import pytest
from pydantic import SecretStr

from finance_assets.defs.parties import daily_purge
from finance_assets.errors import Refused
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.parties import read_parties
from finance_assets.local import parts, processes
from finance_assets.parties import tax_ids
from finance_assets.parties.register import Register
from finance_assets_tests.desk.conftest import desk, visitor  # noqa: F401
from finance_assets_tests.driver import REFUSED, amounts, run

AS = ("--as", "privacy")
HEADER = "tax_id,name,party,email"
NAME, NIT, EMAIL = "Zyxwv Trading SAS", "900123456", "billing@zyxwv.example"
COMPANIES = f"900.123.456-8,{NAME},7,{EMAIL}\n800765432,Qwxyz Freight Ltda"
PLANTED = re.compile(rb"zyxwv|qwxyz|900\.?123\.?456|800\.?765\.?432|811\.?222\.?333", re.IGNORECASE)
FIRST_GENERATED = 900_000_000_000_001
BY_PARTY = ("report", "trial-balance", "--entity", "CO01", "--to", "2024-12", "--by", "party")


@pytest.fixture
def register(ledger):
    """Imports rows of parties. The two companies are registered already."""
    if not ledger.sql("SELECT 1 FROM people WHERE login = 'privacy'"):
        run("user", "add", "privacy", "--role", "privacy")
    with ledger.entity().admin() as admin:
        admin.execute("ALTER SEQUENCE pseudonyms RESTART")

    def load(rows, *options, status=0):
        return run("import", "parties", ledger.file(HEADER, rows), *AS, *options, status=status).said

    load(COMPANIES)
    return load


def sale(ledger, column, who, entry=1):
    rows = f"{entry},2024-12-10,customers,100,0,{who}\n{entry},2024-12-10,sales,0,100"
    return ledger.file(f"entry,date,account,debit,credit,{column}", rows)


def submit(path, status=0):
    return run("import", "journal", path, "--entity", "CO01", "--as", "ana", status=status).said


def shown(ledger, party, *options):
    return ledger.listing("party", "show", party, *AS, *options)[0]


def test_a_tax_id_has_one_form():
    spellings = ("900123456", "900.123.456-8", " 900 123 456 \N{EN DASH} 8", "900123456.0")
    assert set(map(tax_ids.normalised, spellings)) == {NIT}
    assert tax_ids.normalised("900123456-1") == "9001234561"
    assert tax_ids.normalised("abc-010101-xy9") == "ABC010101XY9"


def test_an_import_updates_and_never_gives_one_pseudonym_to_two(ledger, register):
    assert "1 new parties" in register("700100200,Other SA", "--dry-run")
    assert "No party" in run("party", "find", "700100200", *AS, status=REFUSED).said
    assert "0 new parties; 0 changed; 2 unchanged" in register(COMPANIES)
    assert "1 changed" in register(f"{NIT},Renamed SAS")
    assert (shown(ledger, 7)["name"], shown(ledger, 7)["email"]) == ("Renamed SAS", EMAIL)

    ledger.pay({"tx_id": 1, "counterparty_id": FIRST_GENERATED + 2})
    register(f"700100200,Other SA\n700100201,Another SA,{FIRST_GENERATED + 1}")
    assert ledger.listing("party", "find", "700.100.200", *AS)[0]["party"] == FIRST_GENERATED + 3
    for rows, cause in {
        "700100300,Third SA,7": "another tax id",
        f"{NIT},Third SA,8": "already that of party 7",
        "700100300,Third SA,700100300": "no pseudonym",
        "700100300,Third SA\n700.100.300,Third SA": "already on row 2",
    }.items():
        assert cause in register(rows, status=REFUSED)


def test_a_mistyped_tax_id_is_corrected_and_the_party_keeps_its_number(ledger, register):
    for tax_id, cause in (("800765432", f"party {FIRST_GENERATED}"), ("x", "not a tax id")):
        assert cause in run("party", "correct", 7, tax_id, *AS, status=REFUSED).said
    run("party", "correct", 7, "700100200", "--as", "ana", status=REFUSED)
    run("party", "correct", 7, "700100200", *AS)
    assert [shown(ledger, 7)[name] for name in ("tax_id", "name", "email")] == ["700100200", NAME, EMAIL]
    assert ledger.listing("party", "find", "700.100.200", *AS)[0]["party"] == 7
    assert "No party" in run("party", "find", NIT, *AS, status=REFUSED).said
    run("party", "erase", 7, *AS)
    assert "erased" in run("party", "correct", 7, NIT, *AS, status=REFUSED).said


def test_a_wrong_or_missing_secret_is_refused_and_registers_nothing(ledger, register):
    rows = read_parties(path := ledger.file(HEADER, COMPANIES), ReadOptions())
    with ledger.books.log_in("privacy") as person:
        for secret, cause in (
            (SecretStr("x" * 40), "is not the secret"),
            (None, "needs FINANCE_MASTER_SECRET"),
        ):
            settings = ledger.books.settings.model_copy(update={"master_secret": secret})
            with pytest.raises(Refused, match=cause):
                Register(replace(ledger.books, settings=settings), person).import_rows(rows, path)
        with pytest.raises(Refused, match="is not the secret"):
            person.call("save_parties", b"other", [9], *[[b"x"]] * 4)
    with ledger.admin() as admin:
        assert admin.execute("SELECT count(*) FROM party_register").fetchone() == (2,)


def test_only_the_desk_is_given_the_secret(shared_stack):
    state = shared_stack.state()
    assert os.environ["FINANCE_MASTER_SECRET"] == state.master_secret
    given = [
        name for name in parts.ALL if state.master_secret in repr(parts._recipe(shared_stack, state, name))
    ]
    assert given == ["desk"]
    assert state.master_secret not in processes.find(shared_stack, "clickhouse").environ().values()


def test_a_journals_other_columns_need_no_register(ledger, register):
    rows = "1,2024-12-10,customers,5,0,3,811222333,a\n1,2024-12-10,sales,0,5,3,811222333,a"
    for column in ("nit,unit", "other,tx_id"):
        path = ledger.file(f"entry,date,account,debit,credit,party,{column}", rows)
        ignored = [word for heading in column.split(",") for word in ("--ignore", heading)]
        run("import", "journal", path, "--entity", "CO01", "--as", "ana", *ignored)
    assert ledger.sql("SELECT DISTINCT counterparty_id FROM voucher_lines") == [(3,)]


def test_an_unregistered_tax_id_is_not_taken_for_a_partys_number(ledger, register):
    for column, who in (
        ("party", "52123456"),
        ("party", "811222333"),
        ("party,tax_id", "52123456,52.123.456"),
    ):
        said = submit(sale(ledger, column, who), REFUSED)
        assert "row 2" in said and "tax id" in said and who[:8] not in said
    assert not ledger.vouchers()

    ledger.pay({"tx_id": 1, "counterparty_id": 70000001})
    register("700100200,Other SA,70000002")
    known = (
        ("party", 70000001),
        ("party", 70000002),
        ("party,tax_id", "70000003,52123456"),
        ("party", 70000003),
    )
    for number, (column, who) in enumerate(known):
        submit(sale(ledger, column, who, number))
    assert len(ledger.vouchers()) == 4


def test_only_the_entitled_see_names_and_each_look_is_logged(ledger, register, visitor):  # noqa: F811
    submit(sale(ledger, "nit", NIT))
    ledger.approve()
    run("user", "add", "inspector", "--role", "auditor")
    with ledger.books.log_in("inspector") as auditor, ledger.books.log_in("privacy") as entitled:
        for login in auditor, ledger.books.pg, entitled:
            with pytest.raises(Refused, match="do not allow"):
                login.execute("SELECT * FROM party_register")
        for login in auditor, ledger.books.pg:
            with pytest.raises(Refused, match="do not allow"):
                login.call("read_parties", b"", [7], [b""], "", None, True)
    assert "privacy role" in run(*BY_PARTY, "--names", "--as", "inspector", status=REFUSED).said
    run(*BY_PARTY, "--names", status=2)
    assert NAME not in run(*BY_PARTY).said and NAME in run(*BY_PARTY, "--names", *AS).stdout

    page, reader = "/reports/ageing?to=2024-12&account=customers", visitor("privacy", "es")
    assert NAME not in reader.get(page).text
    assert all(words in reader.get(f"{page}&names=1").text for words in (NAME, "Nombre del tercero"))
    assert NAME in reader.get(f"{page}&names=1&format=csv").text
    assert visitor("inspector").get(f"{page}&names=1").status_code == 400
    looks = ledger.sql(
        "SELECT login, detail ->> 'for' AS a, detail -> 'parties' AS b FROM audit_log "
        "WHERE action = 'parties read' AND entity_id = 'CO01' ORDER BY log_id"
    )
    assert looks == [("privacy", "Trial balance", [7]), *[("privacy", "Ageing", [7])] * 3]


def test_planted_names_and_tax_ids_are_found_nowhere(ledger, register, dagster, visitor, shared_stack):  # noqa: F811
    said = [submit(sale(ledger, "nit", "900.123.456-8")), submit(sale(ledger, "tax_id", "800765432", 2))]
    # The content key is that of the same entry by pseudonym, so it owes nothing to the tax id.
    assert "1 skipped" in submit(sale(ledger, "party", 7))
    ana = visitor("ana")
    for column, who in (
        *(("party", who) for who in (NAME, NIT, "9001234568", "900.123.456-8", "Trading, Zyxwv")),
        *(("tax_id", who) for who in (NAME, "811222333")),
        ("party,currency", "Trading, Zyxwv,"),
        ("party,tax_id", f"8,{NIT}"),
    ):
        said.append(submit(path := sale(ledger, column, who, 3), REFUSED))
        checked = ana.submit("/uploads", {"file": ("f.csv", path.read_bytes())})
        assert "row 2" in said[-1] and checked.status_code == 422
        said.append(checked.text)
    preview = ana.submit("/uploads", {"file": ("f.csv", sale(ledger, "nit", NIT, 3).read_bytes())}).text
    assert '<td class="party">7</td>' in preview
    said += [
        preview,
        ledger.pay({"tx_id": 1, "counterparty_id": NAME}, status=REFUSED).said,
        register(f"{NAME},{NIT},{NAME}\n811222333,Trading, Zyxwv,,{EMAIL}", status=REFUSED),
        run("import", "parties", ledger.file("NIT,811222333,email@zyxwv.example"), *AS, status=REFUSED).said,
        run("party", "find", "811222333", *AS, status=REFUSED).said,
        run("party", "show", NIT, *AS, status=REFUSED).said,
        run("party", "erase", NAME, *AS, status=2).said,
    ]
    ledger.approve()
    assert ledger.balances("2024-12", "--by", "party") == amounts(
        customers_7=100, sales=-200, **{f"customers_{FIRST_GENERATED}": 100}
    )
    ledger.close()
    assert dagster.run("close", "CO01|2024-12").success and dagster.run("purge_parties").success
    assert NAME in run(*BY_PARTY, "--names", *AS).stdout

    places = {"messages": "\n".join(said).encode()}
    for url in (
        os.environ["FINANCE_POSTGRES_ADMIN_URL"],
        os.environ["DAGSTER_POSTGRES_URL"].replace("+psycopg2", ""),
    ):
        with psycopg.connect(url) as pg:
            pg.execute("SET bytea_output = escape")
            for (table,) in pg.execute(
                "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
            ).fetchall():
                places[f"Postgres {table}"] = repr(
                    pg.execute(f"SELECT t::text FROM {table} t").fetchall()
                ).encode()
    for (table,) in ledger.clickhouse("SELECT name FROM system.tables WHERE database = 'finance'"):
        places[f"ClickHouse {table}"] = repr(ledger.clickhouse(f"SELECT * FROM finance.{table}")).encode()
    run("archive", "download", ledger.folder / "pack")
    for folder in ledger.folder / "pack", *(shared_stack / name for name in ("bucket", "logs", "dagster")):
        places |= {str(path): contents(path) for path in folder.rglob("*") if path.is_file()}
    for kind in "Postgres event_logs", "Postgres audit_log", "ClickHouse journal_entries", ".parquet", ".log":
        assert any(len(content) > 2 for place, content in places.items() if place.endswith(kind)), kind
    assert [place for place, content in places.items() if PLANTED.search(content)] == []


def contents(path):
    """With what compression would hide."""
    if path.suffix == ".parquet":
        return json.dumps(pyarrow.parquet.read_table(path).to_pylist(), default=str).encode()
    return path.read_bytes()


def test_erasure_removes_contact_data_and_blocks_the_rest(ledger, register):
    submit(sale(ledger, "nit", NIT))
    ledger.approve()
    assert "roles do not allow" in run("party", "erase", 7, "--as", "ana", status=REFUSED).said
    assert "2024-12-10" in run("party", "erase", 7, *AS).stdout
    assert "1 left out as erased" in register(COMPANIES)
    assert {value for value in shown(ledger, 7).values() if value} == {7, "blocked"}
    assert {value for value in shown(ledger, 7, "--blocked").values() if value} == {
        7,
        "blocked",
        NAME,
        "900.123.456-8",
    }
    assert ledger.sql("SELECT login FROM audit_log WHERE action = 'blocked parties read'") == [("privacy",)]
    assert NAME not in run(*BY_PARTY, "--names", *AS).stdout
    assert "erasure" in submit(sale(ledger, "nit", NIT, 2), REFUSED)


def test_retention_ends_with_or_without_a_request_and_the_seals_hold(ledger, register, dagster, monkeypatch):
    register("700100208,Still trading SA,8\n700100209,Just registered SA,9\n700100210,Never booked SA,10")
    submit(sale(ledger, "nit", NIT))
    ledger.approve()
    ledger.close()
    now = datetime.now(UTC)
    ledger.pay({"tx_id": 1, "credit_counterparty_id": 8, "event_ts": now.isoformat()})
    run("party", "erase", 10, *AS)
    with ledger.admin() as admin:
        admin.execute("UPDATE party_register SET active_on = '2010-01-01' WHERE party IN (7, 8)")

    def purged_after(years):
        monkeypatch.setenv("FINANCE_RETENTION_YEARS", years)
        assert [result.success for result in dagster.scheduled(daily_purge, now)] == [True]
        return [party for party in (7, 8, 9, 10) if shown(ledger, party)["status"] == "purged"]

    assert purged_after("100") == [10]
    assert purged_after("1") == [7, 10]
    with ledger.admin() as admin:
        kept = admin.execute(
            "SELECT num_nonnulls(lookup, wrapped_key, identity, contact) FROM party_register WHERE party = 7"
        )
        assert kept.fetchone() == (0,)
    assert "No party" in run("party", "find", NIT, *AS, status=REFUSED).said
    run("verify")
    assert ledger.state() == ("CLOSING", True)
