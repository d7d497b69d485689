"""One history: random actions, then a clean close of every month, then the final comparison."""

from finance_assets_tests.simulation import checks, closing, faults, postings
from finance_assets_tests.simulation.world import CLOSABLE

ROUNDS = 3
CLOSES = {
    closing.close: 2,
    closing.close_unapproved: 2,
    closing.close_with_stale_approval: 1,
    closing.close_disturbed: 3,
    closing.close_killed: 2,
    closing.close_twice_at_once: 1,
}
BETWEEN_CLOSES = {
    postings.pay: 3,
    postings.settle_pending: 1,
    postings.adjust: 4,
    postings.reverse: 2,
    postings.decide: 1,
    postings.set_rate: 4,
    postings.change_chart: 4,
    closing.finalize: 4,
    closing.reopen: 2,
    checks.report: 4,
    faults.replay: 2,
    faults.lose_rows: 1,
    faults.corrupt_rows: 1,
    faults.lose_lines: 1,
    faults.corrupt_lines: 2,
    faults.corrupt_balances: 1,
    faults.resync_by_exchange: 1,
    faults.resync_by_reload: 1,
    faults.rebuild: 1,
}


def play(world):
    _set_up(world)
    for _ in range(ROUNDS):
        for action in [*_draw(world, CLOSES, 1), *_draw(world, BETWEEN_CLOSES, world.chance.randint(2, 5))]:
            action(world)
            checks.catch_up(world)
    _finish(world)


def _draw(world, weights, count):
    return world.chance.choices(list(weights), list(weights.values()), k=count)


def _set_up(world):
    world.add_entity("CO01", "COP")
    if world.happens(0.15):
        world.add_entity("US01", "USD")
    for model in world.models.values():
        if world.happens(0.5):
            postings.import_opening(world, model)
        postings.pay(world, model, count=world.chance.randint(4, 16))
    for _ in range(world.chance.randint(0, 6)):
        postings.set_rate(world)
    for action in _draw(world, BETWEEN_CLOSES, 1):
        action(world)
        checks.catch_up(world)


def _finish(world):
    if world.is_replica_damaged:
        faults.rebuild(world)
    for model in world.models.values():
        postings.clear_pending(world, model, CLOSABLE[-1])
        postings.clear_obstacles(world, model, CLOSABLE[-1])
    for model in world.models.values():
        world.tell("close", model.name, CLOSABLE[-1], "for the last time")
        closing.close_through(world, model, CLOSABLE[-1])
        checks.catch_up(world)
    faults.backfill(world)
    for model in world.models.values():
        checks.final(world, model)
