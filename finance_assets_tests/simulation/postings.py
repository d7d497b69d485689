"""What applications and accountants post: payments and vouchers."""

from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

from finance_assets.client import InsufficientFunds
from finance_assets.close import months
from finance_assets.core.records import JournalRow
from finance_assets.errors import Refused
from finance_assets.vouchers import journal_import, vouchers
from finance_assets_tests.driver import tx
from finance_assets_tests.simulation.inputs import USUAL_PER_DOLLAR
from finance_assets_tests.simulation.model.funds import WALLETS, overdraws
from finance_assets_tests.simulation.model.lines import (
    EXPONENTS,
    PERIODS,
    Entry,
    Line,
    first_day,
    following,
    last_day,
)
from finance_assets_tests.simulation.world import CLOSABLE

FILE = Path("simulated.csv")
PAIRS = [
    ("bank", "sales"),
    ("customers", "sales"),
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
    ("bank", WALLETS),
    (WALLETS, "fees"),
    ("allowance", "customers"),
    ("deferred", "accrued"),
    ("accrued", "deferred_income"),
]
RATED_PAIRS = [("bad_debts", "allowance"), ("tax", "tax_due")]
# Each stops a close until somebody sees to it.
AWKWARD_PAIRS = [("in_progress", "bank"), ("deposits", "bank")]
PAY = """INSERT INTO transactions (tx_id, reverses_tx_id, entity_id, accounting_date, event_ts, status,
    debit_account, credit_account, counterparty_id, credit_counterparty_id, cost_center,
    currency, amount_minor, amount_lcy_minor, debit_currency, credit_currency)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)"""


def two_lines(world, model, pair=None):
    chance = world.chance
    debit, credit = pair or chance.choice(AWKWARD_PAIRS if world.happens(0.04) else PAIRS)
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
    return settle_a_side(world, model, [line, line.negated()._replace(account=credit, party=other)])


def settle_a_side(world, model, lines):
    """Now and then, one side of a foreign amount is paid in the entity's currency."""
    side = world.chance.choice([0, 1, *[None] * 5])
    return [line.settled_in(model.currency) if n == side else line for n, line in enumerate(lines)]


def stated(model, debit, credit):
    """A payment's currency and amount, and the currency of each side where that is another."""
    whole = debit if credit.currency == model.currency else credit
    sides = (None if line.currency == whole.currency else line.currency for line in (debit, credit))
    return whole.currency, abs(whole.own), *sides


def some_day(world, period):
    first, last = first_day(period), last_day(period)
    return world.chance.choice([first, last, first + timedelta(world.chance.randint(1, 27))])


@contextmanager
def within_funds(world, model, entry, is_pending=False):
    """The block must be refused if the entry overdraws a wallet, and only then."""
    if overdraws(model, entry, is_pending):
        world.tell("  insufficient funds")
        with pytest.raises((Refused, InsufficientFunds), match="insufficient funds"):
            yield
    else:
        yield


def pay(world, model=None, count=3):
    model = model or world.some_model()
    still_open = world.periods_in(model, "OPEN")
    for _ in range(count):
        period = world.chance.choice(CLOSABLE)
        for lines in _payments(world, model):
            entry = Entry("OPERATION", some_day(world, period), lines)
            status = world.chance.choices(["CONFIRMED", "PENDING", "REJECTED"], [15, 4, 1])[0]
            if period in still_open:
                insert(world, model, entry, status)
            else:
                with pytest.raises(Refused, match="use a date in an open month"):
                    send(world, model, entry, "REJECTED" if overdraws(model, entry, True) else status)


def _payments(world, model):
    """One, or an invoice and what settles it or part of it, in any cost centre and at another rate."""
    if world.happens(0.8):
        return [two_lines(world, model, world.chance.choice(RATED_PAIRS) if world.happens(0.05) else None)]
    debt, _ = invoice = two_lines(world, model, ("customers", "sales"))
    own = world.chance.choice([debt.own, debt.own, debt.own // 2 + 1])
    local = (
        own
        if debt.currency == model.currency
        else debt.local * own * world.chance.choice([97, 100, 103]) // (100 * debt.own) or 1
    )
    receipt = Line("bank", world.chance.choice(["", "north", "south"]), debt.currency, debt.party, own, local)
    return [invoice, settle_a_side(world, model, [receipt, receipt.negated()._replace(account="customers")])]


def send(world, model, entry, status, reverses=None, through=None):
    number, (debit, credit) = next(world.numbers), sorted(entry.lines, key=lambda line: -line.own)
    currency, own, *sides = stated(model, debit, credit)
    how = "settled in another currency" * any(sides)
    world.tell("pay", number, model.name, entry.day, status, *map(tuple, entry.lines), how)
    row = (tx(number), reverses and tx(reverses), model.name, entry.day, f"{entry.day} 15:00Z", status)
    row += (debit.account, credit.account, debit.party, credit.party, debit.cost_center)
    (through or world.books.pg).execute(PAY, (*row, currency, own, debit.local, *sides))
    return number


def insert(world, model, entry, status, reverses=None):
    if status == "REJECTED":
        send(world, model, entry, status)
        return
    with within_funds(world, model, entry, status == "PENDING"):
        number = send(world, model, entry, status, reverses)
        if status == "PENDING":
            model.pending[number] = entry
        else:
            model.post(entry)
            # A credit party of 0 stands for the debit's, so a refund could not name it.
            if not reverses and entry.lines[0].party:
                world.refundable[number] = model, entry


def refund(world):
    if world.refundable:
        number = world.chance.choice(list(world.refundable))
        model, entry = world.refundable.pop(number)
        day = max(entry.day, some_day(world, world.periods_in(model, "OPEN")[0]))
        world.tell("refund", number)
        insert(world, model, entry.reversal(day), "CONFIRMED", number)


def settle_pending(world, model=None, through=PERIODS[-1]):
    """Always by the first id, also of a payment that was carried."""
    model = model or world.some_model()
    for number, entry in list(model.pending.items()):
        if entry.period <= through:
            status = world.chance.choice(["CONFIRMED", "CONFIRMED", "REJECTED"])
            world.tell("settle", number, status)
            world.ledger.sql("UPDATE transactions SET status = %s WHERE tx_id = %s", status, tx(number))
            del model.pending[number]
            if status == "CONFIRMED":
                model.post(entry)


def carry_pending(world, model, period):
    world.tell("carry", model.name, period)
    carried = months.carry_pending(world.books.pg, world.month(model, period))
    assert carried == model.carry(model.unsettled(), period)


def submit(world, model, entry):
    name = f"entry {next(world.numbers)}"
    world.tell("submit", name, model.name, entry.source, entry.day, *map(tuple, entry.lines))
    rows = []
    for line in entry.lines:
        own = Decimal(line.own).scaleb(-EXPONENTS[line.currency])
        local = Decimal(line.local).scaleb(-EXPONENTS[model.currency])
        rows.append(
            JournalRow(name, entry.day, line.account, own, line.currency, local, line.party, line.cost_center)
        )
    entity = world.month(model, entry.period).entity
    (voucher,) = journal_import.import_journal(
        world.books, world.ana, entity, rows, FILE, opening=entry.source == "OPENING"
    ).voucher_ids
    world.waiting[voucher] = model, entry
    return voucher


def approve(world, voucher):
    """One that would overdraw a wallet is refused, and then rejected."""
    model, entry = world.waiting[voucher]
    found = vouchers.find(world.books, str(voucher))
    world.tell("approve", found.name)
    with within_funds(world, model, entry):
        vouchers.approve(world.bea, [found])
        model.post(entry)
        del world.waiting[voucher]
        if entry.source == "ADJUSTMENT":
            world.reversible[voucher] = model, entry
    if voucher in world.waiting:
        reject(world, voucher)


def reject(world, voucher):
    found = vouchers.find(world.books, str(voucher))
    world.tell("reject", found.name)
    vouchers.reject(world.bea, found, "not ours")
    del world.waiting[voucher]


def decide(world):
    for voucher in list(world.waiting):
        (approve if world.happens(0.8) else reject)(world, voucher)


def import_opening(world, model):
    """Its invoice is of any age."""
    lines = [model.plain(world.chance.choice(["profit", "loss"]), -70001), model.plain("bank", 70001)]
    owed = Line("customers", "north", "JPY", 1, 333, 900001)
    lines += [owed, model.plain("allowance", -5000), model.plain("capital", 5000 - owed.local)]
    day = first_day(PERIODS[0]) - timedelta(world.chance.choice([0, 1, 2, 45, 100, 200]))
    approve(world, submit(world, model, Entry("OPENING", day, lines)))


def adjust(world, model=None, lines=None):
    """A voucher in any month that is not signed off, so often a late one."""
    model = model or world.some_model()
    period = world.chance.choice([p for p in CLOSABLE if p > model.finalized][:2] or [PERIODS[-1]])
    lines = lines or [line for _ in range(world.chance.randint(1, 2)) for line in two_lines(world, model)]
    voucher = submit(world, model, Entry("ADJUSTMENT", some_day(world, period), lines))
    if world.happens(0.8):
        approve(world, voucher)


def top_up(world, model=None):
    model = model or world.some_model()
    pairs = world.chance.sample(RATED_PAIRS, world.chance.randint(1, 2))
    adjust(world, model, [line for pair in pairs for line in _top_up_lines(world, model, *pair)])


def _top_up_lines(world, model, expense, owed):
    """Either way, and perhaps only in part between the two accounts."""
    amount = world.chance.randint(1, 10**6) * world.chance.choice([1, 1, -1])
    other = -amount * world.chance.choice([2, 2, 2, 1, 4, -2]) // 2
    sides = {expense: amount, owed: other, "accrued": -amount - other}
    return [model.plain(account, signed) for account, signed in sides.items() if signed]


def audit(world, model, period):
    """The allowance is topped up in one month, and the earliest such voucher is reversed there."""
    earlier = [
        voucher
        for voucher, (owner, entry) in world.reversible.items()
        if owner is model and _is_top_up(entry)
    ]
    lines = _top_up_lines(world, model, *RATED_PAIRS[0])
    approve(world, submit(world, model, Entry("ADJUSTMENT", some_day(world, period), lines)))
    if earlier:
        _reverse(world, earlier[0], last_day(period))


def reverse(world):
    """Often a top-up or a reversal, on its own day or in a later month."""
    if not world.reversible:
        return adjust(world)
    weights = [4 if _is_top_up(entry) else 1 for _, entry in world.reversible.values()]
    (original,) = world.chance.choices(list(world.reversible), weights)
    return _reverse(
        world, original, some_day(world, world.chance.choice(CLOSABLE)) if world.happens(0.4) else None
    )


def _is_top_up(entry):
    return entry.lines[0].account in dict(RATED_PAIRS)


def _reverse(world, original, day):
    model, entry = world.reversible.pop(original)
    earliest = max(entry.day, first_day(following(model.finalized) if model.finalized else PERIODS[0]))
    day = day and max(day, earliest)
    voucher = vouchers.reverse(world.books, world.ana, vouchers.find(world.books, str(original)), day)
    world.tell("reverse on", day or earliest)
    world.waiting[voucher.id] = model, entry.reversal(day or earliest)
    approve(world, voucher.id)


def clear_pending(world, model, period):
    if "nothing_pending" in model.obstacles(period) and world.happens(0.5):
        carry_pending(world, model, period)
    settle_pending(world, model, period)


def empty_clearing(world, model):
    if "clearing_accounts_zero" in model.obstacles(model.year_end):
        year = model.year_to(model.year_end, "OPERATION", "ADJUSTMENT")
        left = model.positions(line for line in year if line.account == "in_progress")
        lines = [*map(Line.negated, left), *(line._replace(account="services") for line in left)]
        approve(world, submit(world, model, Entry("ADJUSTMENT", some_day(world, model.year_end), lines)))
