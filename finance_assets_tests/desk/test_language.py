"""Words, figures and dates as a reader in Colombia gets them."""

from datetime import date
from decimal import Decimal

from finance_assets.core.entities import Entity
from finance_assets.desk.language import language_for
from finance_assets.messages import Message, Remedy
from finance_assets.reports.report import Report, Request, Span, Standing

SPANISH = language_for("es-CO,en;q=0.5", None)


def test_the_choice_of_a_language_beats_the_browsers():
    assert language_for("fr,es-CO", None).code == "es"
    assert language_for("es-CO", "en").code == "en"


def test_a_value_is_written_as_the_reader_does_and_never_translated():
    assert SPANISH("Approved: {count:,}.", count=12000) == "Aprobados: 12.000."
    assert SPANISH("Correct {entity}", entity="Close {x}") == "Corregir Close {x}"


def test_the_desk_gives_its_own_remedy_and_names_no_command():
    remedy = Remedy("Run `finance rebuild`.", desk="Ask an engineer to rebuild the balances.")
    said = SPANISH(Message("The opening balances do not add up to zero.", remedy=remedy))
    assert said == "Los saldos iniciales no suman cero. Pida a un ingeniero que reconstruya los saldos."


def test_a_row_has_our_words_translated_and_the_users_as_they_were_typed():
    row = {"name": Message("Total assets"), "description": "Total assets", "amount": Decimal("1234.50")}
    worded = SPANISH.row(row)
    assert worded["name"] == SPANISH("Total assets") != "Total assets" == worded["description"]
    assert SPANISH.cell(worded["amount"]) == "1.234,50"


def test_a_tried_rules_stand_in_is_translated_only_where_an_account_stands():
    worded = SPANISH.row({"debit account": "the payer's", "reference": "the payer's"})
    assert worded["debit account"] != "the payer's" == worded["reference"]


def test_a_reports_heading_has_no_english():
    entity = Entity("CO01", "Uno S.A.", "900", "COP", "UTC", "default", 202401, 12, "monthly", 3)
    request, day = Request(entity, 202412, party=7, after_closing=True), date(2024, 12, 31)
    sealed = Standing("sealed", Message("Sealed under {seal}.", seal="ab12"))
    report = Report("Ledger", request, Span.on(day), sealed, [], lambda: iter([]))
    assert report.heading() == [
        "Uno S.A., tax id 900",
        "Ledger, party 7, 2024-12-31, after closing, COP",
        "Sealed under ab12.",
    ]
    assert report.heading(SPANISH) == [
        "Uno S.A., NIT 900",
        f"{SPANISH('Ledger')}, tercero 7, {SPANISH.cell(day)}, después del cierre, COP",
        "Bajo el sello ab12.",
    ]
