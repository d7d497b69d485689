"""What applications and accountants bring: payments, vouchers, rates and changes to the chart."""

from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

from finance_assets.errors import BadFile, Refused
from finance_assets.ledger import chart, journal_import, months, periods, rates, vouchers
from finance_assets.ledger.records import JournalRow, Rate
from finance_assets_tests.driver import tx
from finance_assets_tests.simulation.model import EXPONENTS, PERIODS, Line, following
from finance_assets_tests.simulation.world import CLOSABLE

FILE = Path("simulated.csv")
USUAL_PER_DOLLAR = {"COP": 4100, "USD": 1, "JPY": 150}
PAIRS = [
    ("bank", "sales"),
    ("customers", "sales"),
    ("customers", "fees"),
    ("bank", "customers"),
    ("customers", "customers"),
    ("services", "suppliers"),
    ("services", "accrued"),
    ("services", "bank"),
    ("suppliers", "bank"),
    ("machines", "suppliers"),
    ("bank", "capital"),
    ("custody", "custody_contra"),
]
# Each stops a close until somebody sees to it.
AWKWARD_PAIRS = [("in_progress", "bank"), ("deposits", "bank")]
PAY = """INSERT INTO transactions (tx_id, entity_id, accounting_date, event_ts, status, debit_account,
    credit_account, counterparty_id, credit_counterparty_id, cost_center, currency, amount_minor, amount_lcy_minor)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)"""


def two_lines(world, model):
    chance = world.chance
    debit, credit = chance.choice(AWKWARD_PAIRS if world.happens(0.04) else PAIRS)
    currency = chance.choice([model.currency, *EXPONENTS])
    # Repeated amounts empty a position now and then; huge ones are beyond what a float holds exactly.
    own = local = chance.choice([10001, 10001, chance.randint(1, 10**6), chance.randint(1, 10**13)])
    if currency != model.currency:
        scale = Fraction(10) ** (EXPONENTS[model.currency] - EXPONENTS[currency])
        usual = scale * USUAL_PER_DOLLAR[model.currency] / USUAL_PER_DOLLAR[currency]
        local = max(1, int(own * usual * chance.randint(950, 1050) / 1000))
    party = chance.randint(0, 2)
    other = party + 1 if debit == credit or world.happens(0.2) else party
    line = Line(debit, chance.choice(["", "", "north", "south"]), currency, party, own, local)
    return [line, line.negated()._replace(account=credit, party=other)]


def some_day(world, period):
    first, last = periods.first_day(period), periods.last_day(period)
    return world.chance.choice([first, last, first + timedelta(world.chance.randint(1, 27))])


def pay(world, model=None, count=3):
    model = model or world.some_model()
    still_open = world.periods_in(model, "OPEN")
    for _ in range(count):
        number, period, lines = next(world.numbers), world.chance.choice(CLOSABLE), two_lines(world, model)
        (debit, credit), day = lines, some_day(world, period)
        status = world.chance.choices(["CONFIRMED", "PENDING", "REJECTED"], [15, 4, 1])[0]
        world.tell("pay", number, model.name, day, status, *map(tuple, lines))
        row = (tx(number), model.name, day, f"{day} 15:00Z", status, debit.account, credit.account)
        row += (debit.party, credit.party, debit.cost_center, debit.currency, debit.own, debit.local)
        if period not in still_open:
            with pytest.raises(Refused, match="use a date in an open month"):
                world.ledger.sql(PAY, *row)
            continue
        world.ledger.sql(PAY, *row)
        if status == "PENDING":
            model.pending[number] = period, lines
        elif status == "CONFIRMED":
            model.lines[period, "OPERATION"] += lines


def settle_pending(world, model=None, through=PERIODS[-1]):
    """Always by the first id, also of a payment that was carried."""
    model = model or world.some_model()
    for number, (period, lines) in list(model.pending.items()):
        if period <= through:
            status = world.chance.choice(["CONFIRMED", "CONFIRMED", "REJECTED"])
            world.tell("settle", number, status)
            world.ledger.sql("UPDATE transactions SET status = %s WHERE tx_id = %s", status, tx(number))
            del model.pending[number]
            model.lines[period, "OPERATION"] += lines * (status == "CONFIRMED")


def carry_pending(world, model, period):
    world.tell("carry", model.name, period)
    moved = {n: (following(period), lines) for n, (month, lines) in model.pending.items() if month <= period}
    assert months.carry_pending(world.books.pg, world.month(model, period)) == len(moved)
    model.pending |= moved


def submit(world, model, period, lines, opening=False):
    name, day = (
        f"entry {next(world.numbers)}",
        periods.first_day(period) if opening else some_day(world, period),
    )
    world.tell("submit", name, model.name, "opening" if opening else day, *map(tuple, lines))
    rows = []
    for line in lines:
        own = Decimal(line.own).scaleb(-EXPONENTS[line.currency])
        local = Decimal(line.local).scaleb(-EXPONENTS[model.currency])
        rows.append(
            JournalRow(name, day, line.account, own, line.currency, local, line.party, line.cost_center)
        )
    entity = world.month(model, period).entity
    (voucher,) = journal_import.import_journal(
        world.books, world.ana, entity, rows, FILE, opening=opening
    ).voucher_ids
    world.waiting[voucher] = model, period, lines
    return voucher


def approve(world, voucher):
    model, period, lines = world.waiting.pop(voucher)
    found = vouchers.find(world.books, str(voucher))
    world.tell("approve", found.name)
    vouchers.approve(world.bea, [found])
    model.lines[period, "ADJUSTMENT" if found.kind == "MANUAL" else "OPENING"] += lines
    if found.kind == "MANUAL" and not found.reverses:
        world.reversible[voucher] = model, period, lines


def decide(world):
    for voucher in list(world.waiting):
        if world.happens(0.8):
            approve(world, voucher)
        else:
            found = vouchers.find(world.books, str(voucher))
            world.tell("reject", found.name)
            vouchers.reject(world.bea, found, "not ours")
            del world.waiting[voucher]


def import_opening(world, model):
    last_result = Line(world.chance.choice(["profit", "loss"]), "", model.currency, 0, -70001, -70001)
    lines = [last_result, last_result.negated()._replace(account="bank")]
    held = Line("customers", "north", "JPY", 1, 333, 900001)
    lines += [held, Line("capital", "", model.currency, 0, -held.local, -held.local)]
    approve(world, submit(world, model, PERIODS[0], lines, opening=True))


def adjust(world, model=None):
    """A voucher in any month that is not signed off, so often a late one."""
    model = model or world.some_model()
    period = world.chance.choice([p for p in CLOSABLE if p > model.finalized][:2] or [PERIODS[-1]])
    lines = [line for _ in range(world.chance.randint(1, 2)) for line in two_lines(world, model)]
    if world.happens(0.3):
        lines[1] = lines[1]._replace(currency=model.currency, own=lines[1].local)
    voucher = submit(world, model, period, lines)
    if world.happens(0.8):
        approve(world, voucher)


def reverse(world):
    if not world.reversible:
        return adjust(world)
    original = world.chance.choice(list(world.reversible))
    model, period, lines = world.reversible.pop(original)
    voucher = vouchers.reverse(world.books, world.ana, vouchers.find(world.books, str(original)), None)
    period = period if period > model.finalized else following(model.finalized)
    world.waiting[voucher.id] = model, period, [line.negated() for line in lines]
    return approve(world, voucher.id)


def set_rate(world, quote=None, period=None):
    """A new rate or a correction. Those that end in .5 make ties for the rounding."""
    chance = world.chance
    quote, period = quote or chance.choice(["COP", "COP", "JPY"]), period or chance.choice(CLOSABLE)
    whole = USUAL_PER_DOLLAR[quote] * chance.randint(90, 110) // 100
    rate = Decimal(f"{whole}.{chance.choice([5, 5, chance.randint(0, 9999)])}")
    world.tell("rate", quote, period, rate)
    rates.import_rates(world.books, [Rate("USD", quote, rate, periods.last_day(period) - timedelta(1))], FILE)
    world.market.per_dollar[quote, period] = Fraction(rate)


def change_chart(world, code=None, attribute=None):
    attribute = attribute or world.chance.choice(["monetary", "by_party"])
    codes = ["bank", "customers", "suppliers", "machines"] + ["sales"] * (attribute == "by_party")
    code = code or world.chance.choice(codes)
    value = world.market.chart[code][attribute] != "yes"
    world.tell("chart", code, attribute, value)
    account = chart.load_chart(world.books, "default").accounts[code]._replace(**{attribute: value})
    try:
        chart.import_chart(world.books, "default", [account], FILE)
    except BadFile:
        assert (attribute, value) == ("by_party", True) and any(
            model.finalized for model in world.models.values()
        )
        return
    world.market.chart[code][attribute] = "yes" if value else "no"


def clear_pending(world, model, period):
    if "nothing_pending" in model.obstacles(period) and world.happens(0.5):
        carry_pending(world, model, period)
    settle_pending(world, model, period)


def clear_obstacles(world, model, period):
    """Do what the other controls ask for, so that the months up to one can be sealed."""
    decide(world)
    for month in CLOSABLE[: CLOSABLE.index(period) + 1]:
        if "monetary_accounts_declared" in model.obstacles(month):
            change_chart(world, "deposits", "monetary")
        for quote in ("COP", "JPY"):
            if (quote, month) not in world.market.per_dollar:
                set_rate(world, quote, month)
    if "clearing_accounts_zero" in model.obstacles(model.year_end):
        year = model.year_to(model.year_end, "OPERATION", "ADJUSTMENT")
        left = model.positions(line for line in year if line.account == "in_progress")
        lines = [*map(Line.negated, left), *(line._replace(account="services") for line in left)]
        approve(world, submit(world, model, model.year_end, lines))
