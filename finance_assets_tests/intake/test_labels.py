import pytest

from finance_assets.intake.statements.labels import label_of

TEXTS = {
    "opening": "SALDO ANTERIOR|Opening balance as of Nov 1, 2025|Balance B/F|Balance brought forward|"
    "Saldo inicial al 01/11/2025|Anfangssaldo|Alter Kontostand vom 31.10.2025|Solde précédent|Saldo iniziale",
    "closing": "Closing Balance:|Saldo final al 30 de noviembre de 2025|Endsaldo|Nouveau solde au 30/11|"
    "Carried forward|Ending balance 2025-11-30",
    "balance": "SALDO DO DIA|S A L D O|SALDO TOTAL DISPONÍVEL DIA|Saldo bloq. anterior|Available balance|"
    "Saldo em 14/11|Balance 30 September 2025",
    "total": "Total debits|TOTAL|Total de créditos|Sumas iguales|Summe Soll|Total des mouvements|Total November 2025",
    None: "Total Energies|Balance transfer|Saldo fattura 12|Juros saldo devedor|Total 4471|Total Market|"
    "Minimum balance fee|Pago total|Total Marine|Opening|Credit|Saldo factura 2025-114|Nov 2025|",
}


@pytest.mark.parametrize("label", TEXTS)
def test_a_row_is_a_label_only_if_all_its_words_say_so(label):
    assert [text for text in TEXTS[label].split("|") if label_of(text) != label] == []
