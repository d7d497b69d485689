"""A login with roles for one entity reads and changes no other: in Postgres, on the desk and by command."""

import re
from contextlib import ExitStack
from uuid import uuid4

import psycopg
import pytest

from finance_assets.client import Ledger as Client
from finance_assets.core import people
from finance_assets.desk.app import READ
from finance_assets.errors import Refused
from finance_assets.reports.catalogue import REPORTS
from finance_assets_tests.driver import CHART, JOURNAL, REFUSED, run, tx
from finance_assets_tests.posting.conftest import WALLET, top_up

ENTRY = "{0},2024-12-10,fees,30,0\n{0},2024-12-10,bank,0,30"
RULE = "rule,valid_from,part,kind,account,percent", "sale,2024-01-01,fee,deducted,fees,2"
RATES = "currency,quote,rate,valid_from", "USD,COP,4000,2024-12-31"
LOGINS = {"carla": ("preparer", "approver"), "till": ("application",)}

# What every login may read. A new table or view is listed here, or else gets `limit_rows` in its migration.
SHARED_TABLES = {"currencies", "fx_rates", "desk_quotes", "input_changes"}
# A function that runs with its owner's rights is above the policies. So each one that a login can call is either
# tried on another's entity in OF_ANOTHER, or listed here with the reason why that is not needed.
SHARED_FUNCTIONS = {
    "own_entities": "it tells the caller's own",
    "own_documents": "it is the policy of sealed_documents",
    "own_groups": "it is the policy of groups",
    **dict.fromkeys(
        ("enter_register", "pseudonyms_of", "doubtful_pseudonyms"),
        "parties have one set of numbers, which any preparer's journal needs",
    ),
}
OF_ANOTHER = {
    "carla": [
        "accept_restore('why')",
        "approve_change(%(change)s)",
        "approve_group_voucher('BOTH', 1, '')",
        "approve_vouchers('CO02', ARRAY[%(waiting)s], ARRAY[%(digest)s])",
        "approve_vouchers('CO01', ARRAY[%(waiting)s], ARRAY[%(digest)s])",
        "carry_pending('CO02', 202412)",
        "confirm_adoption('CO02')",
        "finalize_periods('CO02', 202412)",
        "may_change('chart', 'default') AS may WHERE may",
        "preview_entry('CO02', '[]')",
        "propose_change('rules', 'CO02', 'file', '[]', '[]')",
        "propose_change('chart', 'default', 'file', '[]', '[]')",
        "reject_change(%(change)s, 'why')",
        "reject_group_voucher('BOTH', 1, 'why')",
        "reject_voucher(%(waiting)s, 'why')",
        "reopen_period('CO02', 202412)",
        "request_close('CO02', 202412)",
        "reverse_group_voucher('BOTH', 1, NULL)",
        "reverse_voucher(%(posted)s, NULL)",
        "submit_group_voucher('BOTH', 'mine', '2024-12-31', '[]')",
        "submit_restatements('CO02', '[]')",
        "submit_vouchers('CO02', 'MANUAL', '[]')",
        "unknown_parties('{7}') HAVING count(*) = 0",
        "withdraw_statement(%(statement)s, 'why')",
    ],
    "till": [
        f"available_minor('CO02', '{WALLET}', 7, 'COP')",
        "capture_entry(%(hold)s)",
        f"open_wallet('CO02', '{WALLET}', 8, 'COP')",
        "post_entries('CO02', '[{}]')",
        "post_entry(gen_random_uuid(), 'co02', '[{}]')",
        "record_confirmation(gen_random_uuid(), 'CO02', 'bank', 'COP', '2025-01-05', 100)",
        "release_entry(%(hold)s)",
        "reverse_entry(%(hold)s, gen_random_uuid())",
        "take_events()",
        "void_entry(%(hold)s)",
    ],
}
AS_IF_ABSENT = (
    "There is no (entity|group|entry|import)|has no (such voucher|wallet)"
    "|does not wait|bears on other entities"
)
ROLES = [f"finance_{role}" for role in people.ROLES if role != "privacy"]  # that one is never limited
READABLE = """
    SELECT relname, coalesce('security_invoker=true' = ANY (reloptions), false)
           OR relrowsecurity AND EXISTS (
               SELECT FROM pg_policy WHERE polrelid = c.oid AND polname = 'own_entities') AS is_guarded
    FROM pg_class c WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p', 'v', 'm', 'f') AND EXISTS (
        SELECT FROM unnest(%s::text[]) AS role
        WHERE has_any_column_privilege(role, c.oid, 'SELECT, INSERT, UPDATE')
           OR has_table_privilege(role, c.oid, 'DELETE'))"""
CALLABLE = """
    SELECT proname FROM pg_proc p WHERE pronamespace = 'public'::regnamespace AND prosecdef
    AND EXISTS (SELECT FROM unnest(%s::text[]) AS role WHERE has_function_privilege(role, p.oid, 'EXECUTE'))"""


def add(login, *options, roles=("auditor",), status=0):
    return run("user", "add", login, *(f"--role={role}" for role in roles), *options, status=status)


@pytest.fixture
def two(ledger):
    """CO01 and CO02 on one chart, with `carla` and the application `till` for CO01 alone."""
    ledger.entity().entity(name="CO02")
    for login, roles in LOGINS.items():
        add(login, "--entity", "co01", roles=roles)
    yield ledger
    with ledger.admin() as admin:
        for login in LOGINS:
            admin.run("core/people/end_connections", login=login)
            admin.execute(f"DROP ROLE {login}")
        admin.execute("DELETE FROM people WHERE login = ANY (%s)", [list(LOGINS)])
        admin.execute("DROP POLICY own_entities ON transactions; DROP POLICY as_granted ON transactions")
        admin.execute("ALTER TABLE transactions DISABLE ROW LEVEL SECURITY")


def fill_co02(ledger):
    """Something of every kind, and the ids by which it could be asked for."""
    co02 = ("--entity", "CO02")
    ledger.rates(RATES[1])
    ledger.pay({"tx_id": 2, "entity_id": "CO02"})
    ledger.post(ENTRY.format("theirs"), entity="CO02")
    ledger.close(entity="CO02")
    ledger.submit(ENTRY.format("later").replace("2024-12", "2025-01"), entity="CO02")
    statement = ledger.file("date,amount,reference", "2025-01-05,100,theirs")
    run("import", "statement", statement, *co02, "--account", "bank", "--save-layout", "theirs")
    run("import", "rules", ledger.file(*RULE), *co02, "--as", "ana")
    client = Client(ledger.books.pg.connection, "CO02")
    client.open_wallet(WALLET, 7, "COP")
    ids = {"hold": client.hold(uuid4(), [top_up(100, event_ts="2025-01-05T15:00:00Z")])}
    [ids["waiting"], ids["digest"]], [ids["posted"], _] = ledger.sql(
        "SELECT tx_id, digest FROM journal_vouchers WHERE entity_id = 'CO02' AND NOT generated ORDER BY status DESC"
    )
    run("voucher", "attach", ids["waiting"], statement, "--as", "ana")
    [ids["change"], ids["statement"], ids["sha256"], ids["bank"]] = ledger.sql(
        "SELECT proposal_id, import_id, sha256, bank_id FROM proposals, bank_imports, voucher_attachments"
    )[0]
    return ids


def test_every_table_and_function_is_guarded_or_listed_as_shared(two):
    assert {row.relname for row in two.sql(READABLE, ROLES) if not row.is_guarded} == SHARED_TABLES
    tried = {call.partition("(")[0] for calls in OF_ANOTHER.values() for call in calls}
    assert {name for (name,) in two.sql(CALLABLE, ROLES)} - SHARED_FUNCTIONS.keys() == tried


def test_a_login_for_one_entity_reaches_no_other(two, visitor):
    tables = [row.relname for row in two.sql(READABLE, ROLES) if row.relname not in SHARED_TABLES]

    def seen(pg):
        return {table: pg.execute(f"SELECT t::text FROM {table} t ORDER BY 1").fetchall() for table in tables}

    two.pay({"tx_id": 1})
    two.post(ENTRY.format("ours"))
    two.close()
    with ExitStack() as stack:
        logins = {login: stack.enter_context(two.books.log_in(login)) for login in LOGINS}
        carla = logins["carla"]
        before = seen(carla)
        assert len(before["transactions"]) == 1 and before["voucher_lines"] and before["archives"]
        assert len(before["sealed_documents"]) == two.sql("SELECT count(*) FROM sealed_documents")[0][0]
        ids = fill_co02(two)
        carla.execute("SET ROLE finance_reader")
        after = seen(carla)
        carla.execute("RESET ROLE")
        [(shared,)] = set(after.pop("audit_log")) - set(before.pop("audit_log"))
        assert "rates imported" in shared and after == before
        postgres_refuses_the_rest(logins, ids)
    the_desk_shows_no_other(visitor("carla"), ids)
    the_command_finds_no_other(two, ids)


def postgres_refuses_the_rest(logins, ids):
    for login, calls in OF_ANOTHER.items():
        for call in calls:
            try:
                assert not logins[login].execute(f"SELECT FROM {call}", ids).fetchall(), call
            except Refused as refusal:
                assert re.search(AS_IF_ABSENT, str(refusal)), call
                assert "CO02" in call.upper() or "CO02" not in str(refusal)
    for insert in (
        "voucher_attachments (tx_id, name, content) VALUES (%(waiting)s, 'mine', 'x')",
        "bank_decisions (bank_id, period, kind, items, note) VALUES (%(bank)s, 202501, 'EXPLAIN', '{x}', '')",
        "audit_log (action, entity_id) VALUES ('journal imported', 'CO02')",
        "audit_log (action) VALUES ('rates imported')",
    ):
        with pytest.raises(Refused, match=r"There is no voucher|row-level security"):
            logins["carla"].execute(f"INSERT INTO {insert}", ids)


def the_desk_shows_no_other(carla, ids):
    assert carla.get("/dagster").status_code == 403
    for path in (path for path in READ if "{" not in path and path != "/dagster"):
        page = carla.get(path, params={"status": "ALL", "kind": "statement", "to": "2024-12"})
        assert page.status_code == 200 and not re.search("CO02|theirs|later|Changes to rules", page.text), (
            path
        )
    assert "ours" in carla.get("/vouchers?status=ALL").text
    assert carla.get(f"/payments/{tx(1)}").status_code == 200
    for path in (
        *(
            f"{path}?entity=CO02"
            for path in ("/vouchers", "/postings", "/uploads", "/setup/chart", "/setup/log")
        ),
        *(f"/reports/{name}?entity=CO02&to=2024-12&format=csv" for name in REPORTS),
        "/months/CO02/2024-12",
        f"/payments/{tx(2)}",
        *(f"/vouchers/{ids['waiting']}{end}" for end in ("", "/lines.xlsx", f"/documents/{ids['sha256']}")),
    ):
        page = carla.get(path)
        assert page.status_code == 400 and re.search("There is no|no such", page.text), path
    for path, fields in (
        ("/months/CO02/2024-12", {"move": "reopen", "sure": "1"}),
        ("/vouchers", {"voucher": f"{ids['waiting']}:{ids['digest']}"}),
        ("/statements/withdraw", {"import": str(ids["statement"]), "reason": "why"}),
        ("/setup/changes", {"change": ids["change"]}),
        ("/setup/entities", {"entity": "CO01", "name": "Mine"}),
        ("/uploads/layouts", {"name": "theirs"}),
    ):
        assert re.search(AS_IF_ABSENT + "|There is no voucher", carla.submit(path, **fields).text), path
    for kind, text in (("rates", "\n".join(RATES)), ("chart", CHART)):
        page = carla.submit(f"/uploads?kind={kind}", files={"file": ("file.csv", text)})
        assert "bears on other entities" in page.text


def the_command_finds_no_other(ledger, ids):
    statement = ledger.file("date,amount,reference", "2025-01-06,5,mine")
    for command in (
        ("import", "statement", statement, "--entity", "CO02", "--account", "bank"),
        ("import", "statement", statement, "--entity", "CO01", "--account", "bank", "--save-layout", "mine"),
        ("import", "journal", ledger.file(JOURNAL, ENTRY.format(1)), "--entity", "CO02"),
        ("import", "rules", ledger.file(*RULE), "--entity", "CO02"),
        ("import", "rates", ledger.file(*RATES)),
        ("import", "chart", ledger.file(*CHART.split("\n", 1))),
        ("entity", "remove", "CO01"),
        (
            "reconcile",
            "explain",
            "x",
            "--entity",
            "CO02",
            "--account",
            "bank",
            "--to",
            "2025-01",
            "--note",
            "x",
        ),
        ("report", "trial-balance", "--entity", "CO02", "--to", "2024-12"),
        ("change", "approve", ids["change"]),
    ):
        assert re.search(AS_IF_ABSENT, run(*command, "--as", "carla", status=REFUSED).said), command
    ledger.submit(ENTRY.format("more").replace("2024-12", "2025-01").replace("30", "31"))
    assert "Approved 1 " in run("voucher", "approve", "--all", "--as", "carla").said
    assert ledger.vouchers("CO02", status="WAITING")
    assert "CO02" not in run("close", "2024-12", "--approve-as", "carla").said


def test_a_login_works_as_usual_in_its_own_entity(two, visitor):
    run("import", "chart", two.file(*CHART.split("\n", 1)), "--chart", "own")
    run("entity", "set", "CO01", "--chart", "own")
    run("import", "chart", two.file("code,name,type", "new,New,expense"), "--chart", "own", "--as", "carla")
    run("import", "journal", two.file(JOURNAL, ENTRY.format(1)), "--entity", "CO01", "--as", "carla")
    two.approve()
    with two.books.log_in("till") as till:
        entry = Client(till.connection, "CO01").post(uuid4(), [top_up(100)])
        assert [event.entry_id for event in till.call("take_events")] == [entry]
    assert people.approvers_of(two.books.pg, "CO01") == ["ana", "bea", "carla"]
    assert people.approvers_of(two.books.pg, "CO02") == ["ana", "bea"]
    two.sql("INSERT INTO month_runs VALUES ('CO01', 202412, 'a-run', 'done', NULL)")
    assert "a-run" in visitor("bea").get("/months/CO01/2024-12").text
    assert "a-run" not in visitor("carla").get("/months/CO01/2024-12").text


def test_no_login_gains_entities_unless_that_is_asked_for(two):
    def entities():
        with two.books.log_in("carla") as carla:
            return [row.entity_id for row in carla.execute("SELECT entity_id FROM entities")]

    run("entity", "remove", "CO01")
    assert entities() == []
    with two.books.log_in("carla") as earlier:
        run("user", "disable", "carla")
        assert "privacy" in add("carla", roles=["privacy"], status=REFUSED).said
        assert "no entity CO09" in add("carla", "--entity", "CO09", status=REFUSED).said
        assert "for CO01 only" in add("carla").said
        with pytest.raises(psycopg.OperationalError):
            earlier.execute("SELECT 1")
    assert entities() == []
    run("user", "disable", "carla")
    add("carla", "--all-entities")
    assert entities() == ["CO02"]


def test_the_policies_leave_the_services_plans_and_imports_as_they_were(two):
    plan = two.sql("EXPLAIN SELECT count(*) FROM transactions, voucher_lines, sealed_documents")
    assert "Filter" not in str(plan)
    two.pay({"tx_id": 1, "idempotency_key": tx(9)})
    said = two.pay({"tx_id": 2}, {"tx_id": 3, "idempotency_key": tx(9)}, status=REFUSED).said
    assert "row 3, column idempotency_key: idempotency key reused" in said
