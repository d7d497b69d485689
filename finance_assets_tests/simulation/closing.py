"""Closes of every temper, and the moves that an approver makes between them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from finance_assets.close import months
from finance_assets.close.run import CloseRun
from finance_assets.close.steps import STEPS
from finance_assets.core.controls import Waiting
from finance_assets.core.entities import Month
from finance_assets.core.entity_register import entity_named
from finance_assets.errors import Refused
from finance_assets.proof import cutoff
from finance_assets.vouchers import vouchers
from finance_assets_tests.simulation import checks, faults, inputs, postings
from finance_assets_tests.simulation.killing import Process, run_killed
from finance_assets_tests.simulation.world import CLOSABLE

MOST_RUNS = 10
LATE_CHANGES = (postings.adjust, postings.top_up, inputs.set_rate, inputs.change_chart, inputs.set_schedule)
ACCIDENTS = (
    faults.replay,
    faults.lose_lines,
    faults.corrupt_lines,
    faults.corrupt_balances,
    faults.lose_rows,
)
# Those that may be the first to see damage done while a step is running.
DAMAGE_CONTROLS = (
    "control_0b_balances_match_lines",
    "control_1a_double_entry",
    "control_1d_vouchers_approved",
    "control_5_results_closed",
    "local_equals_foreign_at_rate",
    "opening_equals_closing",
    "all_lines_pass_controls",
    "read_back_equals_seal",
)


def _run(books, name, period, consents=lambda: True):
    last = Month(entity_named(books, name), period)
    with books.log_in("bea") as bea:

        def ask_approval(voucher):
            if not consents():
                return False
            # Refused when it is stale, or when another close was first. The step then looks again.
            with suppress(Refused):
                vouchers.approve(bea, [voucher])
            return True

        months.request_close(books.pg, last)
        for _ in range(MOST_RUNS):
            if not (month := months.first_unsealed(books, last.entity, period)):
                return
            close_run = CloseRun(books, ask_approval)
            for step in STEPS:
                step(close_run, month)
    pytest.fail(f"{last} is still not sealed after {MOST_RUNS} runs")


def clear_obstacles(world, model, period, with_rates=True):
    """Do what the other controls ask for, so that the months up to one can be sealed."""
    postings.decide(world)
    postings.empty_clearing(world, model)
    due = CLOSABLE[: CLOSABLE.index(period) + 1]
    if any("monetary_accounts_declared" in model.obstacles(month) for month in due):
        inputs.change_chart(world, "deposits", "monetary")
    if with_rates:
        inputs.supply_rates(world, due)


def _plan(world, how):
    """Mostly the next month or two, and mostly once nothing is in the way."""
    model = world.some_model()
    due = [state.period for state in world.states(model)[:-1] if not (state.is_current and state.is_archived)]
    period = world.chance.choice(due[:2] or CLOSABLE)
    if world.happens(0.3):
        with _outcome(world, model, period):
            world.tell("freeze", model.name, period)
            cutoff.freeze(world.books, world.month(model, period))
    if world.happens(0.85):
        postings.clear_pending(world, model, period)
    if (diligence := world.chance.random()) < 0.85:
        clear_obstacles(world, model, period, with_rates=diligence < 0.7)
    world.tell("close", model.name, period, how)
    return model, period


@contextmanager
def _outcome(world, model, period, may_wait=False, may_fail=()):
    def causes():
        return {*may_fail, *(name for p in CLOSABLE if p <= period for name in model.obstacles(p))}

    with checks.refusals_allowed(world, causes):
        try:
            yield
        except Waiting as waiting:
            world.tell("  ", str(waiting)[:70])
            if not (
                may_wait
                or any(owner is model and entry.period <= period for owner, entry in world.waiting.values())
            ):
                raise
        finally:
            checks.catch_up(world)


def close_through(world, model, period):
    with Process(world.ledger) as process:
        _run(process.ledger.books, model.name, period)


def close(world):
    model, period = _plan(world, "")
    with _outcome(world, model, period):
        close_through(world, model, period)


def close_unapproved(world):
    """The approver stops at some voucher, and may decide on it once the run has ended."""
    model, period = _plan(world, "with an approval withheld")
    answers = iter([True] * world.chance.randint(0, 2))
    with _outcome(world, model, period, may_wait=True), Process(world.ledger) as process:
        _run(process.ledger.books, model.name, period, lambda: next(answers, False))
    world.books.pg.call("supersede_stale_vouchers", model.name)
    for voucher in vouchers.listed(world.books, model.name, status="WAITING"):
        if voucher.generated:
            decision = world.chance.choice(["approve", "approve", "reject", "leave"])
            world.tell(decision, voucher.name)
            if decision == "approve":
                vouchers.approve(world.bea, [voucher])
            elif decision == "reject":
                vouchers.reject(world.bea, voucher, "not yet")


def close_with_stale_approval(world):
    """Something changes after the approver has read a voucher, and before they approve it."""
    model, period = _plan(world, "with a change before an approval")
    changes = [world.chance.choice(LATE_CHANGES)]

    def consents():
        if changes:
            checks.catch_up(world)
            changes.pop()(world)
        return True

    with _outcome(world, model, period, may_wait=True), Process(world.ledger) as process:
        _run(process.ledger.books, model.name, period, consents)


def close_disturbed(world):
    """A late change or an accident, between two writes of the close."""
    boundary, event = world.chance.randint(0, 90), world.chance.choice(LATE_CHANGES + ACCIDENTS)
    model, period = _plan(world, f"with {event.__name__} after {boundary} writes")
    events = [event]

    def before_write(process, write):
        # Inside a transaction the close holds the entity's lock, for which a change would wait.
        if events and len(process.writes) >= boundary and not process.is_in_transaction:
            checks.catch_up(world)
            events.pop()(world)

    may_fail = DAMAGE_CONTROLS if event in ACCIDENTS and event is not faults.replay else ()
    with _outcome(world, model, period, True, may_fail), Process(world.ledger, before_write) as process:
        _run(process.ledger.books, model.name, period)


def close_killed(world):
    boundary = world.chance.randint(0, 90)
    model, period = _plan(world, f"killed after {boundary} writes")
    with _outcome(world, model, period):
        run_killed(world.ledger, boundary, lambda ledger: _run(ledger.books, model.name, period))


def close_twice_at_once(world):
    model, period = _plan(world, "twice at once")
    with (
        _outcome(world, model, period),
        Process(world.ledger) as one,
        Process(world.ledger) as other,
        ThreadPoolExecutor() as threads,
    ):
        list(threads.map(lambda process: _run(process.ledger.books, model.name, period), (one, other)))


def finalize(world):
    model = world.some_model()
    if not (frozen := [state for state in world.states(model) if state.status == "CLOSING"]):
        return close(world)
    period = world.chance.choice(frozen[:2]).period
    world.tell("finalize", model.name, period)
    listed = vouchers.listed(world.books, model.name)
    is_ready = (
        all(state.is_current and state.is_archived for state in frozen if state.period <= period)
        and not model.finalized < model.year_end < period
        and not any(v.status == "WAITING" and not v.generated and v.period <= period for v in listed)
    )
    with checks.refusals_allowed(world):
        if is_ready:
            months.finalize(world.books, world.bea, world.month(model, period))
            model.finalized = period
        else:
            with pytest.raises(Refused):
                months.finalize(world.books, world.bea, world.month(model, period))
    return None


def reopen(world):
    """Any month that is not signed off, sealed or not, so that it takes a late payment."""
    model = world.some_model()
    if not (frozen := [state for state in world.states(model) if state.status != "OPEN"]):
        return
    period = world.chance.choice(frozen).period
    reopened = [state for state in frozen if state.period >= period]
    if period <= model.finalized:
        world.tell("reopen the finalised", model.name, period)
        with pytest.raises(Refused):
            months.reopen(world.bea, world.month(model, period))
        return
    world.tell("reopen", model.name, period, "sealed" * bool(reopened[0].revision))
    months.reopen(world.bea, world.month(model, period))
    assert world.periods_in(model, "OPEN")[0] == period
    world.withdrawn |= {state.seal_hash for state in reopened}
    checks.catch_up(world)
    # With nothing new, the month must be sealed again all the same.
    postings.pay(world, model, count=world.chance.choice([0, 3, 3]))
