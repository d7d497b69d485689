"""What the actions of one history share: the real books, their models, and the dice."""

import random
from itertools import count

from finance_assets.core import entities, entity_register
from finance_assets.seal import seals
from finance_assets_tests.driver import CHART
from finance_assets_tests.simulation.model.ledger import Model
from finance_assets_tests.simulation.model.lines import PERIODS
from finance_assets_tests.simulation.model.market import Market

CLOSABLE = PERIODS[:-1]
MORE_ACCOUNTS = """allowance,Allowance,asset,assets,no,no,,
wallets,Wallets,liability,,yes,yes,,
tax_due,Tax due,liability,,no,no,,
bad_debts,Bad debts,expense,,,,,
tax,Income tax,expense,,,,,
deferred,Deferred tax,expense,,,,deferred_tax,
deferred_income,Deferred tax income,income,,,,deferred_tax,
"""


class World:
    def __init__(self, ledger, ana, bea, seed):
        self.ledger, self.books, self.ana, self.bea = ledger, ledger.books, ana, bea
        self.chance, self.numbers = random.Random(seed), count(1)
        self.market, self.models = Market(CHART + MORE_ACCOUNTS), {}
        self.story = []
        # People's vouchers by id, and payments by number, each with its entity's model and its entry.
        self.waiting, self.reversible, self.refundable = {}, {}, {}
        # The hashes of the seals whose months were reopened.
        self.withdrawn = set()
        # The ids of the generated vouchers, and the hashes of the seals, that have been looked at.
        self.seen = set()
        # While the replica lacks or misstates a row, the product may refuse. It may never be wrong.
        self.is_replica_damaged = False

    def tell(self, *words):
        self.story.append(" ".join(map(str, words)))

    def happens(self, probability):
        return self.chance.random() < probability

    def add_entity(self, name, currency):
        year_end = self.chance.choice([202411, 202412, 202412])
        revalue = self.chance.choice(["monthly", "monthly", "yearly"])
        self.tell("entity", name, currency, "ends its year in", year_end, "and revalues", revalue)
        self.models[name] = Model(self.market, name, currency, year_end, revalue)
        calendar = (PERIODS[0], year_end % 100, revalue, 3)
        entity_register.add_entity(
            self.books, entities.Entity(name, name, "", currency, "America/Bogota", "default", *calendar)
        )

    def some_model(self):
        return self.chance.choice(list(self.models.values()))

    def month(self, model, period):
        return entities.Month(entity_register.entity_named(self.books, model.name), period)

    def states(self, model):
        return seals.month_states(self.books, self.month(model, PERIODS[0]).entity, PERIODS[-1])

    def periods_in(self, model, status):
        return [state.period for state in self.states(model) if state.status == status]
