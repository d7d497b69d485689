"""Holds the real books against the model.

The model learns from the product only when a month was frozen, a voucher generated or a seal made,
never what is in them.
"""

from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace

from finance_assets.core.checks import ControlFailed
from finance_assets.reports.report import Request
from finance_assets.reports.scope import scope_of
from finance_assets.reports.trial_balance import trial_balance
from finance_assets.seal import seals, verify
from finance_assets.vouchers import vouchers
from finance_assets_tests.simulation.model.funds import funds
from finance_assets_tests.simulation.model.ledger import GENERATED
from finance_assets_tests.simulation.model.lines import EXPONENTS, PERIODS, Line

POSITIONS = """SELECT period, source, account, cost_center, currency, counterparty_id, amount_minor,
    debit_lcy_minor - credit_lcy_minor FROM finance.positions WHERE entity_id = '{}'"""
FUNDS = "SELECT party, currency, balance_minor, held_minor FROM wallets WHERE entity_id = %s"


@contextmanager
def refusals_allowed(world, allowed=frozenset):
    """A control may fail only for a cause that the history gave it."""
    try:
        yield
    except ControlFailed as failure:
        name = failure.check.control.name
        world.tell("  stopped by", name, "in", failure.check.month)
        if not (name in allowed() or (world.is_replica_damaged and name == "postgres_equals_clickhouse")):
            raise


def catch_up(world):
    """Follow what the close has done. This comes before any change to the model's inputs."""
    for model in world.models.values():
        posted = vouchers.listed(world.books, model.name, status="POSTED")
        assert sorted(voucher.number for voucher in posted) == list(range(1, len(posted) + 1))
        new = [voucher for voucher in posted if voucher.generated and voucher.id not in world.seen]
        for voucher in sorted(new, key=lambda v: (v.period, GENERATED.index(v.kind))):
            world.seen.add(voucher.id)
            world.tell("  posted", model.name, voucher.name)
            assert model.settle(voucher.period, voucher.kind) == [(voucher.period, voucher.kind)]
        states = world.states(model)
        if frozen := [state.period for state in states if state.status != "OPEN"]:
            assert all(entry.period > frozen[-1] for entry in model.pending.values()), "frozen while pending"
            model.carry(model.holds.values(), frozen[-1])
        _check_seals(world, model, {state.seal_hash for state in states if state.is_current})
        stored = {
            (party, currency): tuple(rest) for party, currency, *rest in world.ledger.sql(FUNDS, model.name)
        }
        assert stored == {wallet: funds(model, wallet) for wallet in model.wallets}


def _check_seals(world, model, current):
    """A new seal, and one that counts as current, states the books as they must be now."""
    assert not current & world.withdrawn, "a seal is current although its month was reopened"
    for revision in seals.revisions(world.books, world.month(model, PERIODS[0]).entity):
        period = revision.period
        if revision.hash not in world.seen:
            world.seen.add(revision.hash)
            world.tell("  sealed", model.name, period, "revision", revision.revision)
            model.seal(period)
        elif revision.hash not in current:
            continue
        assert period <= model.finalized or not model.obstacles(period), f"{period} must not be sealed"
        assert model.settle(period) == [], f"{period} is sealed while vouchers are due"
        before, after = (model.trial_balance(period, period, closed) for closed in (False, True))
        expected = {}
        for key in before.keys() | after.keys():
            amounts = before.get(key, (0, 0, 0))
            expected[key[0]] = (*amounts, _closing(*amounts), _closing(*after.get(key, (0, 0, 0))))
        columns = ("opening", "debit", "credit", "closing", "after_closing")
        rows = seals.document(world.books, revision, "trial-balance.json")
        sealed = {row["account"]: tuple(row[f"{column}_minor"] for column in columns) for row in rows}
        assert sealed == {account: row for account, row in expected.items() if any(row)}


def _closing(opening, debit, credit):
    return opening + debit - credit


def report(world):
    model = world.some_model()
    last = world.chance.choice(PERIODS)
    first = world.chance.choice([p for p in PERIODS if model.year_start(last) <= p <= last])
    compare_report(world, model, first, last, after_closing=world.happens(0.4))


def compare_report(world, model, first, last, after_closing):
    world.tell("report", model.name, first, last, "after closing" * after_closing)
    with refusals_allowed(world):
        request = Request(world.month(model, last).entity, last, first, after_closing=after_closing)
        scope_of(world.books, request).require_lines()
        for by_party in (False, True):
            found = trial_balance(world.books, replace(request, by="party" * by_party))
            shown = {
                (row["account"], row.get("party") or 0): amounts
                for row in found.rows()
                if row["level"] == "account" and any(amounts := _in_minor(row, model.currency))
            }
            assert shown == model.trial_balance(first, last, after_closing, by_party)


def _in_minor(row, currency):
    assert row["closing"] == _closing(row["opening"], row["debit"], row["credit"])
    return tuple(row[column] * 10 ** EXPONENTS[currency] for column in ("opening", "debit", "credit"))


def final(world, model):
    """Both years' reports, every position in both amounts, `wallet check` and `verify`."""
    compare_report(world, model, PERIODS[0], model.year_end, after_closing=False)
    compare_report(world, model, PERIODS[0], model.year_end, after_closing=True)
    compare_report(world, model, model.year_start(PERIODS[-1]), PERIODS[-1], after_closing=False)
    stored = defaultdict(list)
    for period, source, *line in world.ledger.clickhouse(POSITIONS.format(model.name)):
        stored[period, source].append(Line(*line))
    for section in sorted(stored.keys() | model.lines.keys()):
        assert model.positions(stored[section]) == model.positions(model.lines[section]), section
    if model.wallets:
        world.ledger.run("wallet", "check", "--entity", model.name)
    verified = verify.verify(world.books, world.month(model, PERIODS[0]).entity)
    assert {month.period: faults for month, faults in verified} == {period: [] for period in PERIODS[:-1]}
