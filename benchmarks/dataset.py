"""A year of invented payments, in one of several shapes."""

import shutil
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent
CLOSING_RATES = {"USD": "4073.25", "EUR": "4480.10", "JPY": "27.49", "KWD": "13237.5"}
BOOKED_RATES = {"USD": "4000", "EUR": "4400", "JPY": "27", "KWD": "13000"}


class Shape(NamedTuple):
    entities: int = 2
    payments_per_party: float = 100
    cost_centres: int = 20
    # Which of the eight kinds of payment occur, and how often.
    kinds: tuple[int, ...] = (1, 1, 2, 2, 3, 4, 5, 6, 7, 8)
    # Above 0, the replica and the lines are cut into this many parts a month, with merges stopped.
    parts: int = 0

    @property
    def entity_ids(self) -> list[str]:
        return [f"E{number:02}" for number in range(1, self.entities + 1)]


SHAPES = {
    "usual": Shape(),
    "parties": Shape(payments_per_party=0.02),
    "one-account": Shape(cost_centres=1, kinds=(1, 2)),
    "entities": Shape(entities=20),
    "small-parts": Shape(parts=100),
}


def write_payments(client: Any, folder: Path, payments: int, shape: Shape) -> list[Path]:
    statement = (HERE / "payments.sql").read_text()
    paths = []
    for month in range(1, 13):
        values = {
            **shape._asdict(),
            "kinds": list(shape.kinds),
            "month": month,
            "rows": payments // 12,
            "parties": max(int(payments / shape.payments_per_party), 10),
        }
        paths.append(folder / f"2025-{month:02}.parquet")
        with client.raw_stream(statement, values, fmt="Parquet") as source, paths[-1].open("wb") as target:
            shutil.copyfileobj(source, target)
    return paths


def write_rates(path: Path) -> Path:
    days = [date(2025, 1, 1) + timedelta(days) for days in range(365)]
    lines = [
        f"{currency},COP,{(CLOSING_RATES if day == days[-1] else BOOKED_RATES)[currency]},{day}"
        for day in days
        for currency in CLOSING_RATES
    ]
    path.write_text("\n".join(["currency,quote,rate,valid_from", *lines]))
    return path
