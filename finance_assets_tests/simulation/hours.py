"""An open month that the hourly job follows, while payments come out of order and proved days are damaged."""

from finance_assets.close import preliminary
from finance_assets.stores.postgres import connect
from finance_assets_tests.simulation import checks, faults, postings
from finance_assets_tests.simulation.model.lines import Entry

AGE = """UPDATE sections SET unhashed_days = unhashed_days || coalesce((
    SELECT jsonb_object_agg(day, '2024-01-01T00:00:00Z'::text) FROM jsonb_object_keys(unhashed_days) AS day
    WHERE extract(day FROM day::date) <= %s), '{}')"""


def pass_by(world):
    model = world.some_model()
    period = world.periods_in(model, "OPEN")[0]
    _back_date(world, model, period)
    _refresh(world, model, period)
    for event in world.chance.choices(list(EVENTS), list(EVENTS.values()), k=world.chance.randint(2, 4)):
        event(world, model, period)
        if world.happens(0.5):
            _back_date(world, model, period)
        _refresh(world, model, period)
    checks.compare_report(world, model, period, period, after_closing=False)


def _refresh(world, model, period):
    world.tell("refresh", model.name, period)
    with checks.refusals_allowed(world):
        preliminary.refresh_month(world.books, world.month(model, period))


def _entry(world, model, period):
    lines = postings.two_lines(world, model, ("customers", "sales"))
    return Entry("OPERATION", postings.some_day(world, period), lines)


def _back_date(world, model, period):
    for _ in range(world.chance.randint(1, 3)):
        postings.insert(world, model, _entry(world, model, period), "CONFIRMED")


def _capture_later(world, model, period):
    postings.insert(world, model, _entry(world, model, period), "PENDING")
    _refresh(world, model, period)
    postings.settle_pending(world, model, period)


def _commit_late(world, model, period):
    _back_date(world, model, period)
    entry = _entry(world, model, period)
    with connect(world.books.settings.postgres_url.get_secret_value()) as slow, slow.transaction():
        postings.send(world, model, entry, "CONFIRMED", through=slow)
        _refresh(world, model, period)
    world.tell("commit")
    model.post(entry)


def _go_quiet(world, model, period):
    last_day = world.chance.choice([15, 31])
    world.tell("the days up to", last_day, "go quiet")
    world.ledger.sql(AGE, last_day)


def _merge(world, model, period):
    faults.merge(world)


def _replay(world, model, period):
    faults.replay(world)


def _damage(world, model, period):
    harms = [faults.lose_lines, faults.corrupt_lines, faults.corrupt_balances, faults.corrupt_rows]
    world.chance.choice(harms)(world)


EVENTS = {_back_date: 2, _capture_later: 2, _commit_late: 2, _go_quiet: 3, _merge: 2, _replay: 1, _damage: 2}
