"""What Postgres refuses reaches each reader in their own words, and any other client in English."""

import pytest

from finance_assets.desk.language import language_for
from finance_assets.errors import Refused
from finance_assets.vouchers import attachments, vouchers

SALE = "1,2024-12-10,bank,1000,0\n1,2024-12-10,sales,0,1000"


def refusal_of(ledger, login, act):
    """As a plain client reads it, and as the desk shows it in Spanish."""
    with ledger.books.log_in(login) as person, pytest.raises(Refused) as raised:
        act(person)
    english = raised.value.__cause__.diag.message_primary
    assert str(raised.value) == english
    return english, language_for("es-CO", None)(raised.value.message)


def test_a_refusal_is_translated_with_its_cause_and_names_no_command_on_the_desk(ledger):
    ledger.entity().submit(SALE)
    [voucher] = vouchers.listed(ledger.books)
    assert refusal_of(ledger, "ana", lambda ana: vouchers.approve(ana, [voucher])) == (
        f"Voucher {voucher.id} cannot be approved: ana prepared it, so a second person must.",
        f"No se puede aprobar el comprobante {voucher.id}: lo elaboró ana, así que debe aprobarlo otra persona.",
    )
    assert refusal_of(ledger, "bea", lambda bea: bea.call("finalize_periods", "CO01", 202412)) == (
        "2024-12 of CO01 has a voucher that is neither posted nor rejected. See `finance voucher list`.",
        "2024-12 de CO01 tiene un comprobante que no está contabilizado ni rechazado. "
        "Vea los comprobantes de ese mes.",
    )


def test_braces_in_what_a_person_wrote_stay_text(ledger):
    ledger.entity().submit(SALE)
    [voucher] = vouchers.listed(ledger.books)
    with ledger.books.log_in("ana") as ana:
        attachments.attach(ana, voucher, "{login}.pdf", b"invoice")
    [document] = attachments.listed(ledger.books.pg, [voucher])[voucher.id]
    assert refusal_of(ledger, "bea", lambda bea: attachments.detach(bea, voucher, document["sha256"])) == (
        "Only ana can remove {login}.pdf.",
        "Solo ana puede quitar {login}.pdf.",
    )
