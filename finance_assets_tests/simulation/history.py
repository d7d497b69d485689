"""One history: random actions, then a clean close of every month, then the final comparison."""

from finance_assets_tests.simulation import checks, closing, faults, hours, inputs, postings, wallets
from finance_assets_tests.simulation.world import CLOSABLE

ROUNDS = 2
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
    postings.top_up: 2,
    postings.reverse: 3,
    postings.refund: 1,
    postings.decide: 1,
    inputs.set_rate: 4,
    inputs.change_chart: 4,
    inputs.set_schedule: 3,
    wallets.use: 4,
    closing.finalize: 4,
    closing.reopen: 2,
    checks.report: 4,
    hours.pass_by: 2,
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
# What matters only once a provision or a tax has taken effect.
ONCE_IN_EFFECT = {postings.top_up: 3, postings.reverse: 2, inputs.set_schedule: 2}


def play(world):
    _set_up(world)
    for _ in range(ROUNDS):
        if world.happens(0.7):
            _take(world, {hours.pass_by: 1}, 1)
        _take(world, CLOSES, 1)
        if world.happens(0.12):  # before anything else can make the seals stale
            _take(world, {closing.reopen: 1}, 1)
        if any(model.in_effect_on for model in world.models.values()):
            _take(world, ONCE_IN_EFFECT, world.chance.randint(1, 2))
        _take(world, BETWEEN_CLOSES, world.chance.randint(3, 6))
    _finish(world)


def _take(world, weights, count):
    for action in world.chance.choices(list(weights), list(weights.values()), k=count):
        action(world)
        checks.catch_up(world)


def _set_up(world):
    inputs.extend_chart(world)
    world.add_entity("CO01", "COP")
    if world.happens(0.1):
        world.add_entity("US01", "USD")
    for model in world.models.values():
        if world.happens(0.5):
            postings.import_opening(world, model)
        postings.pay(world, model, count=world.chance.randint(4, 16))
        if world.happens(0.4):
            inputs.define_schedules(world, model)
        if world.happens(0.4):
            postings.top_up(world, model)
    inputs.first_rates(world)
    if world.happens(0.4):
        wallets.use(world)
    _take(world, BETWEEN_CLOSES, 1)


def _finish(world):
    if world.is_replica_damaged:
        faults.rebuild(world)
    for model in world.models.values():
        postings.clear_pending(world, model, CLOSABLE[-1])
        closing.clear_obstacles(world, model, CLOSABLE[-1])
    for model in world.models.values():
        world.tell("close", model.name, CLOSABLE[-1], "at last")
        closing.close_through(world, model, CLOSABLE[-1])
        checks.catch_up(world)
        if "allowance" in model.in_effect_on and model.finalized < CLOSABLE[-1] and world.happens(0.6):
            postings.audit(world, model, CLOSABLE[-1])
            closing.close_through(world, model, CLOSABLE[-1])
            checks.catch_up(world)
    faults.backfill(world)
    for model in world.models.values():
        checks.final(world, model)
