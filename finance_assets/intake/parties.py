"""Parties, for the register. No message quotes a cell of this file."""

from pathlib import Path

from finance_assets.core.records import PartyRow
from finance_assets.intake import cells
from finance_assets.intake.headers import FileKind
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.table import FileTable
from finance_assets.parties import tax_ids

TAX_ID = "nit cédula nit_cédula nit_tercero rut rfc cpf cnpj tax_number"
PARTIES = FileKind(
    "parties",
    required={
        "tax_id": f"{TAX_ID} identificación? documento?",
        "name": "legal_name full_name nombre nombre_completo razón_social",
    },
    optional={
        "party": "party_id counterparty_id pseudonym seudónimo tercero",
        "email": "correo correo_electrónico",
        "phone": "telephone teléfono celular?",
        "address": "dirección",
    },
    personal=("tax_id", "name", "party", "email", "phone", "address"),
)


def read_parties(path: Path, options: ReadOptions) -> list[PartyRow]:
    table = FileTable(path, options, PARTIES)
    table.require(*PARTIES.required)
    written = table.column("tax_id", cells.tax_id)
    numbers = [number or None for number in table.column("party", cells.pseudonym)]
    normalised = [each and tax_ids.normalised(each) for each in written]
    table.refuse_repeats("tax_id", zip(table.rows, normalised, strict=True))
    table.refuse_repeats("party", zip(table.rows, numbers, strict=True))
    texts = [
        [text or "" for text in table.column(name, cells.text)]
        for name in ("name", "email", "phone", "address")
    ]
    table.check()
    return list(map(PartyRow._make, zip(written, *texts, numbers, table.rows, strict=True)))
