"""The books of an invented Colombian payments company, the same on every run."""

import uuid
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from finance_assets.client import Ledger, Leg, Share
from finance_assets.core import periods
from finance_assets.core.entities import Entity
from finance_assets.core.records import Account, JournalRow, Rate
from finance_assets.intake.chart import read_chart
from finance_assets.intake.options import ReadOptions

YEAR = 2025
ENTITY = Entity(
    entity_id="CO01",
    name="Pagos de Ejemplo S.A.S.",
    tax_id="900000000-0",
    currency="COP",
    timezone="America/Bogota",
    chart="default",
    first_period=YEAR * 100 + 1,
    year_end_month=12,
    revalue="monthly",
    cutoff_days=3,
    party=900_001,
)
RULES, SCHEDULES = (Path(__file__).with_name(f"sample_{name}.csv") for name in ("rules", "schedules"))
FIRST_DAY = date(YEAR, 1, 1)
DAYS = (date(YEAR + 1, 2, 1) - FIRST_DAY).days
LAST_DAY = FIRST_DAY + timedelta(DAYS - 1)
DOLLAR_BANK = "111010"
DAY_S = 86_400
PURCHASES, CUSTOMERS, MERCHANTS = 60_000, 8_000, 300
COMMISSION_PER_MILLE = 29


def _pesos_per_dollar_minor() -> np.ndarray:
    """An invented walk near the rates of the time. It is not the official series."""
    steps = np.random.default_rng(1).integers(-2_300, 2_100, DAYS)
    return 440_000 + steps.cumsum()


def accounts() -> list[Account]:
    return read_chart(Path(__file__).with_name("sample_chart.csv"), ReadOptions())


def rates() -> list[Rate]:
    return [
        Rate("USD", "COP", Decimal(int(rate)).scaleb(-2), FIRST_DAY + timedelta(day))
        for day, rate in enumerate(_pesos_per_dollar_minor())
    ]


def write_payments(path: Path) -> None:
    random = np.random.default_rng(2)
    legs = pd.concat([*_purchases(random), *_dollar_trade()])
    legs = legs[legs.second.between(0, DAYS * DAY_S - 1)].sort_values("second", kind="stable")
    rate_minor = _pesos_per_dollar_minor()[legs.second // DAY_S]
    legs.assign(
        tx_id=[str(uuid.UUID(bytes=random.bytes(16), version=4)) for _ in range(len(legs))],
        entity_id=ENTITY.entity_id,
        channel="API",
        event_ts=pd.Timestamp(FIRST_DAY, tz=ENTITY.timezone)
        + pd.to_timedelta(legs.second.to_numpy(), unit="s"),
        amount_lcy_minor=np.where(
            legs.currency == "USD", (legs.amount_minor * rate_minor + 50) // 100, legs.amount_minor
        ),
        status="CONFIRMED",
    ).drop(columns="second").to_parquet(path, index=False)


def write_statement(path: Path) -> None:
    """The dollar account's last two months, with the last days still in transit and a fee that nobody booked."""
    legs = pd.concat(_dollar_trade())
    sign = (legs.debit_account == DOLLAR_BANK).astype(int) - (legs.credit_account == DOLLAR_BANK)
    lines = legs.assign(day=legs.second // DAY_S, cents=legs.amount_minor * sign, description=legs.tx_type)
    fee = pd.DataFrame(
        [{"day": DAYS - 9, "cents": -3500, "reference": "", "description": "Comisión bancaria"}]
    )
    lines = (
        pd.concat([lines, fee], ignore_index=True)
        .query(f"cents != 0 and day < {DAYS - 2}")
        .sort_values("day")
    )
    lines.assign(
        date=[FIRST_DAY + timedelta(int(day)) for day in lines.day],
        amount=[Decimal(int(cents)).scaleb(-2) for cents in lines.cents],
        balance=[Decimal(int(cents)).scaleb(-2) for cents in lines.cents.cumsum()],
    ).query(f"day >= {DAYS - 62}").to_csv(
        path, columns=["date", "amount", "reference", "description", "balance"], index=False
    )


def _legs(
    tx_type: str,
    debit: str,
    credit: str,
    second: ArrayLike,
    amount_minor: ArrayLike,
    party: ArrayLike,
    **more: ArrayLike,
) -> pd.DataFrame:
    usual = {"currency": "COP", "credit_counterparty_id": 0, "reference": ""}
    sides = {"tx_type": tx_type, "debit_account": debit, "credit_account": credit}
    return pd.DataFrame(
        {"second": second, "amount_minor": amount_minor, "counterparty_id": party, **sides, **usual | more}
    )


def _purchases(random: np.random.Generator) -> list[pd.DataFrame]:
    """A customer tops up a wallet and pays a merchant, who is paid out two days later, less the commission."""
    second = (random.power(1.3, PURCHASES) * DAYS * DAY_S).astype(np.int64)
    price = random.lognormal(12.6, 0.8, PURCHASES).astype(np.int64) // 100 * 10_000 + 500_000
    top_up = price + random.integers(0, 4, PURCHASES) * 500_000
    fee = price * COMMISSION_PER_MILLE // 1000 + 90_000
    customer, merchant = (
        random.integers(1, CUSTOMERS, PURCHASES),
        100_000 + random.integers(1, MERCHANTS, PURCHASES),
    )
    return [
        _legs("TOPUP", "111005", "280505", np.maximum(second - 600, 0), top_up, customer),
        _legs("PAYMENT", "280505", "281505", second, price, customer, credit_counterparty_id=merchant),
        _legs("FEE", "281505", "415030", second, fee, merchant),
        _legs("PAYOUT", "281505", "111005", second + 2 * DAY_S, price - fee, merchant),
    ]


def _dollar_trade() -> list[pd.DataFrame]:
    """Invoices to customers abroad and from suppliers abroad, each settled a month later."""
    frames, random = [], np.random.default_rng(3)
    for series, invoice, settlement, count, first_party in (
        ("S", ("SALE", "130510", "415595"), ("COLLECTION", "111010", "130510"), 900, 200_000),
        ("C", ("COST", "615595", "221005"), ("SUPPLIER", "221005", "111010"), 420, 300_000),
    ):
        second, cents = random.integers(0, DAYS * DAY_S, count), random.integers(8_000, 45_000, count)
        party = first_party + random.integers(1, 25, count)
        references = [f"{series}-{1001 + rank}" for rank in second.argsort().argsort()]
        frames.append(_legs(*invoice, second, cents, party, currency="USD", reference=references))
        frames.append(
            _legs(*settlement, second + 30 * DAY_S, cents, party, currency="USD", reference=references)
        )
    return frames


def post_purchases(ledger: Ledger) -> None:
    """Three customers of January use the posting functions: a top-up, a purchase split in escrow, a withdrawal."""

    def key(*words: object) -> uuid.UUID:
        return uuid.uuid5(uuid.NAMESPACE_OID, repr(words))

    for customer in (11, 12, 13):
        instant = datetime(YEAR + 1, 1, 10 + customer, 15, tzinfo=UTC)
        leg: Leg = {"debit": "111005", "credit": "280505", "currency": "COP", "amount_minor": 90_000_000}
        leg |= {"party": customer, "event_ts": instant}
        ledger.open_wallet("280505", customer, "COP")
        ledger.post(key("top-up", customer), [leg])
        leg |= {"debit": "280505", "credit": "281505", "amount_minor": 35_000_000, "rule": "compra"}
        shares: list[Share] = [{"party": 100_001, "share": 70}, {"party": 100_002, "share": 30}]
        purchase = ledger.post(key("purchase", customer), [{**leg, "split": shares}])
        withdrawal = ledger.hold(key("withdrawal", customer), [{**leg, "credit": "111005", "rule": "retiro"}])
        if customer != 13:  # whose withdrawal is still on hold at the cut-off
            ledger.capture(withdrawal)
        if customer == 11:
            ledger.release(purchase)


def entry(name: str, day: date, debit: str, credit: str, whole: int, party: int = 0) -> list[JournalRow]:
    return [
        JournalRow(name, day, account, Decimal(amount), party=party, description=name)
        for account, amount in ((debit, whole), (credit, -whole))
    ]


def opening_balances() -> list[JournalRow]:
    return [
        *entry("Apertura", FIRST_DAY, "111005", "310505", 600_000_000),
        *entry("Apertura", FIRST_DAY, "152805", "310505", 180_000_000),
    ]


def adjustments() -> list[JournalRow]:
    rows = []
    for period in periods.between(ENTITY.first_period, YEAR * 100 + 12):
        day = periods.last_day(period)
        for name, debit, credit, pesos in (
            ("Nómina", "510506", "111005", 62_000_000),
            ("Arriendo", "512010", "111005", 7_500_000),
        ):
            rows += entry(f"{name} {periods.label(period)}", day, debit, credit, pesos)
    return rows


def waiting_adjustment() -> list[JournalRow]:
    return entry("Honorarios de auditoría", date(YEAR + 1, 1, 31), "511010", "233525", 18_000_000)
