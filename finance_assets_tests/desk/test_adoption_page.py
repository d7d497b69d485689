"""An adopted entity's month page."""


def test_an_approver_confirms_the_earlier_vouchers_of_an_adopted_entity(ledger, visitor):
    ledger.entity(first="2024-11")
    with ledger.admin() as admin:
        admin.execute("INSERT INTO adopted_periods VALUES ('CO01', 202411, 'OPEN', false)")
    close, page = ("close", "2024-11", "--entity", "CO01"), "/months/CO01/2024-11"
    assert "finance adoption confirm --entity CO01" in ledger.run(*close, status=3).said
    bea = visitor("bea")
    assert "Confirm the earlier vouchers" in bea.get(page).text
    assert "Confirm the earlier vouchers" not in bea.submit(page, move="confirm_adoption", sure="on").text
    ledger.run("adoption", "confirm", "--entity", "CO01", "--as", "ana")
    assert ledger.sql("SELECT login FROM audit_log WHERE action = 'earlier vouchers confirmed'") == [("bea",)]
    ledger.run(*close)
