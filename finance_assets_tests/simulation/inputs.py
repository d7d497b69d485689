"""What the close reads beside the lines: rates, the chart and schedules. Each comes in through its command."""

from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

from finance_assets_tests.driver import CHART, REFUSED, run
from finance_assets_tests.simulation.model.lines import EXPONENTS, PERIODS, first_day, last_day
from finance_assets_tests.simulation.model.market import Quote
from finance_assets_tests.simulation.model.schedules import Schedule
from finance_assets_tests.simulation.world import CLOSABLE, MORE_ACCOUNTS

USUAL_PER_DOLLAR = {"COP": 4100, "USD": 1, "JPY": 150}
QUOTED = ("COP", "JPY")
# By the entity's currency: the foreign one in which applications post, and its desk rate throughout.
DESK_RATES = {"COP": ("USD", "4123.5"), "USD": ("JPY", "0.0067")}
ACCOUNT = CHART.splitlines()[0]
RATE = "currency,quote,rate,valid_from,valid_to,source"
SCHEDULE = "name,kind,debit,credit,start,end,amount,months,percent,aged_account,party,cost_center"
MONTHS = (202409, 202410, *PERIODS)


def _import(world, what, header, rows, *options, status=0):
    for row in rows:
        world.tell(what, row)
    if rows:
        run("import", what, world.ledger.file(header, "\n".join(rows)), *options, status=status)


def first_rates(world):
    span = f"{first_day(PERIODS[0])},{last_day(PERIODS[-1])}"
    rows = [f"{currency},{into},{rate},{span},desk" for into, (currency, rate) in DESK_RATES.items()]
    wanted = [(currency, period) for currency in QUOTED for period in CLOSABLE if world.happens(0.7)]
    _import(world, "rates", RATE, rows + [row for each in wanted for row in _quote(world, *each)])


def set_rate(world):
    currency, period = world.chance.choice(["COP", *QUOTED]), world.chance.choice(CLOSABLE)
    _import(world, "rates", RATE, _quote(world, currency, period))


def supply_rates(world, periods):
    lacking = [(each, p) for each in QUOTED for p in periods if not world.market.per_dollar(each, p)]
    _import(
        world, "rates", RATE, [row for each in lacking for row in _quote(world, *each, most_days_early=0)]
    )


def _quote(world, currency, period, most_days_early=4):
    """A new rate or a correction, which may not serve the month's end. Those that end in .5 make ties."""
    chance, market, end = world.chance, world.market, last_day(period)
    whole = USUAL_PER_DOLLAR[currency] * chance.randint(90, 110) // 100
    rate = Decimal(f"{whole}.{chance.choice([5, 5, chance.randint(0, 9999)])}")
    day, has_valid_to = (
        end - timedelta(min(chance.choice([0, 1, 1, 2, 4]), most_days_early)),
        world.happens(0.2),
    )
    if corrected := market.quotes.get((currency, period)):
        day, has_valid_to = max(day, corrected.day), has_valid_to or corrected.has_valid_to
    market.quotes[currency, period] = Quote(day, Fraction(rate), has_valid_to)
    rows = [f"USD,{currency},{rate},{day},{end if has_valid_to else ''}"]
    if world.happens(0.4):
        later = day + timedelta(chance.choice([5, 7, 8]))
        market.quoted_days[currency].add(later)
        rows.append(f"USD,{currency},{USUAL_PER_DOLLAR[currency]},{later}")
    return rows


def extend_chart(world):
    run("import", "chart", world.ledger.file(ACCOUNT, MORE_ACCOUNTS))


def change_chart(world, code=None, attribute=None):
    attribute = attribute or world.chance.choice(["monetary", "by_party"])
    codes = ["bank", "customers", "suppliers", "machines"] + ["sales"] * (attribute == "by_party")
    code = code or world.chance.choice(codes)
    account = world.market.chart[code]
    changed = account | {attribute: "no" if account[attribute] == "yes" else "yes"}
    try:
        _import(world, "chart", ACCOUNT, [",".join(changed.values())], "--change")
    except AssertionError as refusal:
        is_signed_off = any(model.finalized for model in world.models.values())
        if (
            (attribute, changed[attribute]) == ("by_party", "yes")
            and is_signed_off
            and f"exited {REFUSED}" in str(refusal)
        ):
            return
        raise
    account.update(changed)


def define_schedules(world, model):
    chosen = [draw(world) for draw in (_straight_line, _reversing) if world.happens(0.5)]
    _save_schedules(world, model, chosen + [draw(world) for draw in (_provision, _tax) if world.happens(0.8)])


def set_schedule(world):
    """A new row, or a corrected one, since names repeat. A correction may only set the end."""
    model, chance = world.some_model(), world.chance
    can_end = [each for each in model.schedules.values() if each.kind != "reversing"]
    if can_end and world.happens(0.4):
        schedule = chance.choice(can_end)
        schedule = schedule._replace(end=max(schedule.start, chance.choice(MONTHS[1:4])))
    else:
        schedule = chance.choice([_straight_line, _reversing, _provision, _provision, _tax])(world)
    _save_schedules(world, model, [schedule])


def _save_schedules(world, model, schedules):
    rows = []
    for each in schedules:
        start, end = (period and f"{first_day(period):%Y-%m}" for period in (each.start, each.end))
        amount = None if each.amount is None else Decimal(each.amount).scaleb(-EXPONENTS[model.currency])
        cells = (*each[:4], start, end, amount, each.months, " ".join(each.percents), each.aged_account)
        cells += (each.party or None, each.cost_center)
        rows.append(",".join("" if cell is None else str(cell) for cell in cells))
        model.schedules[each.name] = each
    _import(world, "schedules", SCHEDULE, rows, "--entity", model.name)


def _span(world, starts):
    start = world.chance.choice(starts)
    return start, max(start, world.chance.choice(MONTHS[1:4])) if world.happens(0.2) else None


def _amount(world):
    return world.chance.choice([0, 10001, world.chance.randint(1, 10**6), world.chance.randint(1, 10**13)])


def _straight_line(world):
    accounts = "services", world.chance.choice(["machines", "accrued"])
    span, months = _span(world, MONTHS[:4]), world.chance.choice([1, 2, 3, 6, 7])
    center = world.chance.choice(["", "north"])
    return Schedule("van", "straight_line", *accounts, *span, _amount(world), months, cost_center=center)


def _reversing(world):
    start, months, party = (world.chance.choice(each) for each in (MONTHS[1:4], [None, 2], [0, 1]))
    return Schedule(
        "power", "reversing", "services", "suppliers", start, None, _amount(world), months, party=party
    )


def _provision(world):
    name, starts = world.chance.choices([("debts", MONTHS[1:3]), ("later debts", MONTHS[3:5])], [3, 1])[0]
    # Where young debts cost nothing, the first seal may come before the first voucher.
    percents = world.chance.choice(
        ["1 3 10 25 60", "2.5 12.5 50 75 100", "0 0 20 40 80", "0 0 0 0 0"]
    ).split()
    details = {"percents": tuple(percents), "aged_account": "customers", "cost_center": "south"}
    return Schedule(name, "provision", "bad_debts", "allowance", *_span(world, starts), **details)


def _tax(world):
    name, starts = world.chance.choices([("tax", MONTHS[:2]), ("later tax", MONTHS[2:4])], [3, 1])[0]
    percent = world.chance.choice(["35", "12.5", "50"])
    return Schedule(name, "income_tax", "tax", "tax_due", *_span(world, starts), percents=(percent,))
