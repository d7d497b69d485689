"""The sample company's subsidiary abroad, of which it bought 80% in October, and what the two book with each other."""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path

from finance_assets.core import periods
from finance_assets.core.records import JournalRow
from finance_assets.local import sample
from finance_assets.local.sample import DOLLAR_BANK, YEAR, entry

GROUP, NAME, SHARE, INVESTMENT = "GRUPO", "Grupo Pagos de Ejemplo", Decimal(80), "120505"
MAPPING = Path(__file__).with_name("sample_mapping.csv")
SUBSIDIARY = replace(
    sample.ENTITY,
    entity_id="US01",
    name="Example Payments Inc.",
    tax_id="00-0000000",
    currency="USD",
    timezone="America/New_York",
    first_period=YEAR * 100 + 10,
    party=900_002,
)
BOUGHT_ON, PAID_ON = periods.first_day(SUBSIDIARY.first_period), date(YEAR, 11, 20)
# What it charges its parent for cloud services, in dollars. The first bill is paid.
BILLS = {date(YEAR, 10, 25): 4_000, date(YEAR, 11, 25): 4_300, date(YEAR, 12, 23): 4_700}
PAID = min(BILLS.items())[1]


def subsidiarys_opening() -> list[JournalRow]:
    return [
        *entry("Opening", BOUGHT_ON, DOLLAR_BANK, "310505", 30_000),
        *entry("Opening", BOUGHT_ON, DOLLAR_BANK, "370505", 10_000),
    ]


def subsidiarys_journal() -> list[JournalRow]:
    rows, parent = [], sample.ENTITY.party or 0
    for day, dollars in BILLS.items():
        month = periods.label(periods.of(day))
        rows += entry(f"Cloud services {month}", day, "130510", "415595", dollars, parent)
        rows += entry(f"Processing {month}", day, DOLLAR_BANK, "415595", 2 * dollars)
        rows += entry(f"Payroll {month}", day, "510506", DOLLAR_BANK, 9_500)
    return rows + entry("Collection from the parent", PAID_ON, DOLLAR_BANK, "130510", PAID, parent)


def parents_journal() -> list[JournalRow]:
    rows, party = (
        entry("Compra del 80% de US01", BOUGHT_ON, INVESTMENT, "111005", 150_000_000),
        SUBSIDIARY.party or 0,
    )
    for day, dollars in BILLS.items():
        bill = entry(
            f"Nube de US01 {periods.label(periods.of(day))}", day, "615595", "221005", dollars, party
        )
        rows += map(_in_dollars, bill)
    owed, paid = map(_in_dollars, entry("Pago a US01", PAID_ON, "221005", "111005", PAID, party))
    return [*rows, owed, paid._replace(amount=paid.functional_amount or paid.amount, currency=None)]


def _in_dollars(row: JournalRow) -> JournalRow:
    rate = sample.rates()[(row.date - sample.FIRST_DAY).days].rate
    return row._replace(currency="USD", functional_amount=row.amount * rate)
