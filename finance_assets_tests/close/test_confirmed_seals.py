"""A seal's basis is worked out again only when an input has changed, and then always."""

from finance_assets.seal import seals

DOLLAR_SALE = "1,2024-11-10,customers,10,0,USD,40000,7\n1,2024-11-10,sales,0,10,USD,40000"
BEHIND_THE_GUARDS = [
    "UPDATE fx_rates SET rate = 1",
    "DELETE FROM fx_rates",
    "UPDATE entities SET currency = 'MXN'",
    "UPDATE accounting_periods SET frozen_at = frozen_at + interval '1 s' WHERE period = 202410",
    "UPDATE journal_vouchers SET voucher_no = voucher_no + 100",
    'UPDATE seals SET basis = basis || \'{"previous": "other"}\' WHERE period = 202411',
    "DELETE FROM seals WHERE period = 202410",
    "UPDATE charts SET version = gen_random_uuid(); "
    "UPDATE chart_of_accounts SET monetary = false WHERE code = 'customers'",
    "UPDATE charts SET version = gen_random_uuid(); "
    "INSERT INTO account_mappings VALUES ('default', 'assets', 'ifrs', 'cash')",
]
IS_CONFIRMED = "SELECT through, inputs = seal_inputs(entity_id, through) FROM confirmed_seals"


def test_any_change_of_an_input_ends_the_confirmation(ledger):
    ledger.entity(first="2024-10").rates("USD,COP,4000,2024-11-10\nUSD,COP,4100,2024-11-30")
    ledger.post(DOLLAR_SALE)
    ledger.close("2024-11")
    with ledger.admin() as admin:
        admin.execute("SET session_replication_role = replica")
        for change in BEHIND_THE_GUARDS:
            with admin.transaction(force_rollback=True):
                assert admin.execute(IS_CONFIRMED).fetchall() == [(202411, True)]
                admin.execute(change)
                assert not admin.call("month_states", "CO01", 202411)[-1].is_current, change

    ledger.rates("USD,COP,4200,2024-12-31")
    assert ledger.sql(IS_CONFIRMED) == [(202411, False)]
    assert seals.is_current(ledger.books, ledger.month("2024-11"))
    ledger.sql("SELECT request_close('CO01', 202411)")
    assert ledger.sql(IS_CONFIRMED) == [(202411, True)]


def test_the_basis_has_no_input_that_seal_inputs_does_not_follow(ledger):
    """Whoever adds one adds it there, and to `BEHIND_THE_GUARDS`."""
    assert set(ledger.entity().books.pg.value("month_basis", "CO01", 202412, [], [])) == {
        *("frozen_at", "previous", "last_voucher", "chart_version", "accounts", "attributes"),
        *("mappings", "schedules", "rates", "quotes"),
    }
