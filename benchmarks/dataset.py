"""A year of invented payments, in one of several shapes."""

import shutil
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from clickhouse_connect.driver import Client

HERE = Path(__file__).parent
CLOSING_RATES = {"USD": "4073.25", "EUR": "4480.10", "JPY": "27.49", "KWD": "13237.5"}
BOOKED_RATES = {"USD": "4000", "EUR": "4400", "JPY": "27", "KWD": "13000"}
# Each is booked at 4,000 and closes at 4,010.
MORE_CURRENCIES = [
    *("AED", "ARS", "AUD", "BRL", "CAD", "CHF", "CNY", "CZK", "DKK", "EGP", "GBP", "HKD", "ILS"),
    *("INR", "MXN", "MYR", "NOK", "NZD", "PEN", "PHP", "PLN", "SAR", "SEK", "SGD", "THB", "ZAR"),
]
WITH_ROLES = ("3605", "3610", "3705", "4210", "5305")


class Shape(NamedTuple):
    entities: int = 2
    payments_per_party: float = 100
    cost_centres: int = 20
    # Which of the eight kinds of payment occur, and how often.
    kinds: tuple[int, ...] = (1, 1, 2, 2, 3, 4, 5, 6, 7, 8)
    # Above 0, the replica and the lines are cut into this many parts a month, with merges stopped.
    parts: int = 0
    # Above 0, each account has this many below it, which take its postings.
    sub_accounts: int = 0
    more_currencies: int = 0
    # Of every 100 payments, how many belong to one party.
    largest_party: int = 0

    def leaf(self, account: str) -> str:
        return f"{account}.0" if self.sub_accounts else account

    @property
    def entity_ids(self) -> list[str]:
        return [f"E{number:02}" for number in range(1, self.entities + 1)]


SHAPES = {
    "usual": Shape(),
    "parties": Shape(payments_per_party=0.02),
    "one-account": Shape(cost_centres=1, kinds=(1, 2)),
    "entities": Shape(entities=20),
    "small-parts": Shape(parts=100),
    "wide": Shape(entities=10, sub_accounts=500, more_currencies=len(MORE_CURRENCIES), largest_party=50),
}


def write_payments(client: Client, folder: Path, payments: int, shape: Shape) -> list[Path]:
    statement = (HERE / "payments.sql").read_text()
    paths = []
    for month in range(1, 13):
        values = {
            **shape._asdict(),
            "kinds": list(shape.kinds),
            "more_currencies": MORE_CURRENCIES[: shape.more_currencies],
            "month": month,
            "rows": payments // 12,
            "parties": max(int(payments / shape.payments_per_party), 10),
        }
        paths.append(folder / f"2025-{month:02}.parquet")
        with client.raw_stream(statement, values, fmt="Parquet") as source, paths[-1].open("wb") as target:
            shutil.copyfileobj(source, target)
    return paths


def write_chart(path: Path, shape: Shape) -> Path:
    header, *accounts = (HERE / "chart.csv").read_text().splitlines()
    lines = [f"{header},parent", *(f"{account}," for account in accounts)]
    for code, rest in (account.split(",", 1) for account in accounts):
        if code not in WITH_ROLES:
            lines += [f"{code}.{number},{rest},{code}" for number in range(shape.sub_accounts)]
    path.write_text("\n".join(lines))
    return path


def write_rates(path: Path, shape: Shape) -> Path:
    days = [date(2025, 1, 1) + timedelta(days) for days in range(365)]
    more = MORE_CURRENCIES[: shape.more_currencies]
    booked, closing = BOOKED_RATES | dict.fromkeys(more, "4000"), CLOSING_RATES | dict.fromkeys(more, "4010")
    lines = [
        f"{currency},COP,{(closing if day == days[-1] else booked)[currency]},{day}"
        for day in days
        for currency in closing
    ]
    path.write_text("\n".join(["currency,quote,rate,valid_from", *lines]))
    return path


def write_late_entry(folder: Path, shape: Shape) -> Path:
    rows = [f"late,2025-12-31,{shape.leaf('5135')},1000,0", f"late,2025-12-31,{shape.leaf('2335')},0,1000"]
    (folder / "late.csv").write_text("\n".join(["entry,date,account,debit,credit", *rows]))
    return folder / "late.csv"
