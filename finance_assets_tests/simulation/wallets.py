"""What an application does through the posting functions: wallets, entries and holds."""

from datetime import UTC, datetime, time
from fractions import Fraction
from uuid import UUID

from finance_assets.client import Ledger
from finance_assets_tests.simulation import postings
from finance_assets_tests.simulation.inputs import DESK_RATES
from finance_assets_tests.simulation.model.funds import WALLETS, funds
from finance_assets_tests.simulation.model.lines import EXPONENTS, Entry, Line, rounded

PARTIES = (1, 2)


def use(world):
    model = world.some_model()
    app = Ledger(world.books.pg.connection, model.name)
    currency = world.chance.choice([model.currency, DESK_RATES[model.currency][0]])
    for party in PARTIES:
        if world.happens(0.8):
            world.tell("open wallet", model.name, party, currency)
            app.open_wallet(WALLETS, party, currency)
            model.wallets.add((party, currency))
    posted = {}
    for _ in range(world.chance.randint(3, 8)):
        if model.holds and world.happens(0.3):
            _end_hold(world, model, app)
        elif posted and world.happens(0.25):
            _reverse(world, model, app, *posted.popitem())
        else:
            _post(world, model, app, currency, posted)


def _post(world, model, app, currency, posted):
    day = postings.some_day(world, world.chance.choice(world.periods_in(model, "OPEN")[:2]))
    is_hold = world.happens(0.35)
    pairs = [_leg_lines(world, model, currency) for _ in range(1 if is_hold else world.chance.randint(1, 2))]
    entry = Entry("OPERATION", day, [line for pair in pairs for line in pair])
    legs, key = [_leg(model, day, *pair) for pair in pairs], UUID(int=next(world.numbers))
    world.tell("hold" if is_hold else "post", key.int, model.name, day, *map(tuple, entry.lines))
    with postings.within_funds(world, model, entry, is_hold):
        if is_hold:
            model.holds[app.hold(key, legs)] = entry
        else:
            posted[app.post(key, legs)] = entry
            model.post(entry)


def _reverse(world, model, app, entry_id, entry):
    day = max(entry.day, postings.some_day(world, world.periods_in(model, "OPEN")[0]))
    reversal = entry.reversal(day)
    world.tell("reverse entry", day, *map(tuple, reversal.lines))
    with postings.within_funds(world, model, reversal):
        app.reverse(entry_id, UUID(int=next(world.numbers)), day=day)
        model.post(reversal)


def _leg_lines(world, model, currency):
    """A deposit, a purchase or a transfer: often of all that is available, or of one unit more."""
    chance = world.chance
    payer, payee = chance.sample(PARTIES, 2)
    debit, credit = chance.choice(
        [("bank", WALLETS), ("bank", WALLETS), (WALLETS, "sales"), (WALLETS, WALLETS)]
    )
    balance, held = funds(model, (payer, currency))
    own = local = chance.randint(1, 10**5)
    if debit == WALLETS and 0 < balance - held < 10**9:
        own = local = chance.choice([balance - held, balance - held + 1, chance.randint(1, balance - held)])
    if currency != model.currency:
        scale = Fraction(10) ** (EXPONENTS[model.currency] - EXPONENTS[currency])
        local = rounded(own * Fraction(DESK_RATES[model.currency][1]) * scale)
    line = Line(debit, chance.choice(["", "north"]), currency, payer, own, local)
    return postings.settle_a_side(world, model, [line, line.negated()._replace(account=credit, party=payee)])


def _leg(model, day, debit, credit):
    currency, own, debit_currency, credit_currency = postings.stated(model, debit, credit)
    leg = {
        "debit": debit.account,
        "credit": credit.account,
        "currency": currency,
        "amount_minor": own,
        "party": debit.party,
        "credit_party": credit.party,
        "cost_center": debit.cost_center,
        "event_ts": datetime.combine(day, time(15), UTC),
        "debit_currency": debit_currency,
        "credit_currency": credit_currency,
    }
    return {field: value for field, value in leg.items() if value}


def _end_hold(world, model, app):
    hold = world.chance.choice(list(model.holds))
    entry, is_captured = model.holds.pop(hold), world.happens(0.7)
    world.tell("capture" if is_captured else "void", entry.day, *map(tuple, entry.lines))
    (app.capture if is_captured else app.void)(hold)
    if is_captured:
        model.post(entry)
