"""Columns whose words say something of their row: which way the money went, or whether the row counts."""

from collections.abc import Mapping

from finance_assets.intake.cells import Cell, fold, show
from finance_assets.intake.options import Seen
from finance_assets.intake.unknown import as_typed
from finance_assets.messages import Message, Remedy

# As the bank sees them.
DIRECTIONS = {
    "in": "crdt c cr credit crédito abono haber h haben deposit depósito ingreso entrada income inflow money_in "
    "nota_crédito consignación receipt gutschrift bij",
    "out": "dbit d dr db debit débito cargo debe s soll withdrawal retiro egreso salida saída expense outflow "
    "money_out nota_débito gasto lastschrift af",
}
# Of a journal's line.
SIDES = {"debit": "d dr db débito debe cargo s soll", "credit": "c cr crédito haber abono h haben"}
STATUSES = {
    "keep": "completed complete booked book posted cleared settled confirmed executed processed paid approved success "
    "succeeded successful ok done active activo activa completado completada aplicado aplicada aprobado aprobada "
    "confirmado confirmada contabilizado exitoso exitosa procesado publicado vigente concluído concluída",
    "skip": "pending pdng reverted declined denied failed rejected cancelled canceled expired void voided draft "
    "pendiente rechazado rechazada fallido fallida cancelado cancelada anulado anulada borrador pendente",
}


class Vocabulary:
    """The usual words of a column, with those that the layout or the person explains."""

    def __init__(self, usual: Mapping[str, str], seen: Seen) -> None:
        self._seen, self._choices = seen, list(usual)
        self._meanings = {
            fold(word): meaning for meaning, more in usual.items() for word in (meaning, *more.split())
        }
        if "in" in usual:
            self._meanings |= {"+": "in", "-": "out"}
        self._meanings |= {
            _key(word): meaning for word, meaning in seen.layout.words.items() if meaning in usual
        }

    def get(self, word: Cell) -> str | None:
        return self._meanings.get(_key(word))

    def question(self, word: Cell) -> Message:
        """What follows the word in a message."""
        self._seen.open_words[str(word)] = self._choices
        options = " or ".join(
            f"--word {as_typed(f'{show(word)[1:-1]}={meaning}')}" for meaning in self._choices[:2]
        )
        return Message(
            "is not a word that is known here",
            options=options,
            remedy=Remedy("give {options}", desk="say what it means under “Its columns”"),
        )


def _key(word: Cell) -> str:
    return fold(word) or str(word)
