"""Tells a row that states a balance or a total from an entry, by its words.

Every word has to belong to such a label, so `Total Energies` and `Balance transfer` are none.
"""

import re
import unicodedata
from typing import Literal

from finance_assets.intake.cells import fold

Label = Literal["opening", "closing", "balance", "total"]

MAX_LABEL_CHARS = 80


def _words(text: str) -> frozenset[str]:
    return frozenset(map(fold, text.split()))


_BALANCE = _words("balance bal saldo sdo solde kontostand kontosaldo tagessaldo zwischensaldo tagesendsaldo")
_OPENING_BALANCE = _words("anfangssaldo anfangsbestand eröffnungssaldo startsaldo saldovortrag")
_CLOSING_BALANCE = _words("endsaldo endbestand schlusssaldo abschlusssaldo")
_OPENING = _words(
    "opening beginning starting start initial previous prior brought bf bfwd anterior ant inicial inicio "
    "apertura abertura alter vorheriger ancien précédent début ouverture iniziale precedente"
)
_CLOSING = _words(
    "closing ending end final new carried cf cfwd nuevo novo cierre fechamento neuer nouveau fin clôture "
    "finale nuovo chiusura"
)
_OF_A_BALANCE = _words(
    "forward fwd current ledger book running total actual atual diario parcial contable contábil aktueller "
    "actuel comptable créditeur débiteur contabile giornaliero attuale devedor credor"
)
# Such a balance is not the one that the entries add up to, whichever end it stands at.
_OTHER_BALANCE = _words(
    "available average day daily disponible disponível disponibile disp promedio médio dia bloqueado bloq "
    "verfügbarer jour giorno"
)
_TOTAL = _words(
    "total totals totales totais totale totali totaux subtotal subtotals subtotales sum suma sumas soma "
    "summe gesamt gesamtsumme zwischensumme"
)
_OF_A_TOTAL = _words(
    "grand sub net general geral generale iguales amount debit debits credit credits deposits withdrawals "
    "money paid in out transactions movements débito débitos crédito créditos cargos abonos debe haber "
    "ingresos egresos retiros depósitos movimientos entradas salidas saídas lançamentos soll haben umsätze "
    "gutschriften belastungen mouvements opérations dare avere entrate uscite addebiti accrediti movimenti "
    "day daily dia jour giorno page página"
)
_BETWEEN = _words(
    "of the as at on for and de del al a el la los y do da dos em no e am per vom zum der du des au di "
    "account cuenta conta cc compte conto statement extracto extrato period período période month mes mois"
)
_MONTH = (
    r"(?:jan|ene|gen|feb|fev|mar|apr|abr|avr|ma[yig]|jun|jui|giu|jul|lug|aug|ago|aou|se[pt]|o[ck]t|out|ott|nov"
    r"|de[cz]|dic)(?:[a-z]{0,3}(?:ary|uar|ro|ier|ber|bre|aio)|ch|zo|co|[sziyoent]|il|ile|io|ho|let|ust|sto|gio|gno)?"
)
_DATE = re.compile(
    rf"\b(?:\d{{1,4}}[-/.]\d{{1,4}}(?:[-/.]\d{{2,4}})?|(?:19|20)\d{{6}}"
    rf"|(?:\d\d?(?:st|nd|rd|th)?\W*(?:de )?)?{_MONTH}\W*(?:de )?(?:\d\d?\W+)?(?:\d\d){{0,2}})\b"
)
_HAS_NOUN = re.compile(
    "|".join(sorted(_BALANCE | _OPENING_BALANCE | _CLOSING_BALANCE | _TOTAL | {"forward"}))
)
_NO_LETTERS = re.compile(r"[^a-z]+")
_NAMES = _words("Total NewBalance")  # of a chain of filling stations, and of a maker of shoes


def label_of(text: str) -> Label | None:
    """What a row is if this is its whole text, or None for an entry. A date may follow the words."""
    if len(text) > MAX_LABEL_CHARS:
        return None
    plain = unicodedata.normalize("NFKD", text.casefold())
    if not _HAS_NOUN.search(_NO_LETTERS.sub("", plain)):  # nearly every row, so worth a short way
        return None
    if fold(text) in _BALANCE:  # also S A L D O
        return "balance"
    plain = _DATE.sub(" ", "".join(letter for letter in plain if not unicodedata.combining(letter)))
    words = set(re.findall(r"[^\W_]+", re.sub(r"\b([bc])/(?=f|c\b)", r"\1", plain))) - _BETWEEN
    if words & _TOTAL and words <= _TOTAL | _OF_A_TOTAL:
        return "total"
    nouns = _BALANCE | _OPENING_BALANCE | _CLOSING_BALANCE
    is_balance = words & nouns or words in ({"brought", "forward"}, {"carried", "forward"})
    if not is_balance or words - nouns - _OPENING - _CLOSING - _OF_A_BALANCE - _OTHER_BALANCE:
        return None
    if words & _OTHER_BALANCE:
        return "balance"
    if words & (_CLOSING | _CLOSING_BALANCE):
        return "balance" if words & _OPENING else "closing"
    return "opening" if words & (_OPENING | _OPENING_BALANCE | {"forward", "fwd"}) else "balance"


def is_also_a_name(text: str) -> bool:
    """Whether a label may be a shop that was paid, so that only its amount can tell."""
    return fold(text) in _NAMES
