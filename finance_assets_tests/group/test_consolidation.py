"""Small groups, consolidated without servers. Amounts are in minor units, and accounts are named as their lines."""

from datetime import date
from decimal import Decimal
from fractions import Fraction

from finance_assets.core import periods
from finance_assets.core.entities import Entity
from finance_assets.core.schemes import scheme_named
from finance_assets.group.consolidation import combined
from finance_assets.group.exchange import Exchange
from finance_assets.group.pairs import Holding
from finance_assets.group.register import Group, Member
from finance_assets.statements import the_set, ties
from finance_assets.statements.history import Flow, History, Movement, Owner
from finance_assets.statements.the_set import Column
from finance_assets.statements.translation import Rates, at_rates

IFRS = scheme_named("ifrs")
OPENING, JANUARY, FEBRUARY, MARCH, APRIL = 202312, 202401, 202402, 202403, 202404


class GivenRates(Rates):
    def __init__(self, quote, on):
        self.quote, self.on, self.today, self._means = quote, on, date.max, {}


def dollars_per_euro(day):
    return Fraction("1.5" if day.month >= 4 else "1.2")


class Company:
    def __init__(self, name, currency="USD"):
        self.entity = Entity(name, name, "", currency, "UTC", "default", JANUARY, 12, "monthly", 0)
        self.movements, self.flows, self.holdings = [], [], []

    def book(self, period, debit, credit, minor, other=""):
        """On the 10th, with the party on both lines, as in a payment."""
        name, day = self.entity.entity_id, periods.first_day(period).replace(day=10)
        for line, against, signed in ((debit, credit, minor), (credit, debit, -minor)):
            is_dated = line in IFRS.under("position", "equity")
            self.movements.append(
                Movement(period, name, line, line, signed, "", day if is_dated else None, other)
            )
            if line == "cash" and period != OPENING:
                self.flows.append(Flow(period, name, against, IFRS.mappable[against].flow, signed, other))
        return self

    def history(self, last):
        owner = Owner(self.entity.entity_id, "", "", self.entity.currency, JANUARY, 12)
        movements, flows = (
            [each for each in its if each.period <= last] for its in (self.movements, self.flows)
        )
        return History(owner, IFRS, last, movements, flows, {})


class Consolidated:
    def __init__(
        self, parent, own, last, *, first=JANUARY, share=100, into="USD", rate=dollars_per_euro, vouchers=()
    ):
        members = Member(parent.entity, JANUARY), Member(own.entity, first, Decimal(share), "investments")
        rates = GivenRates(into, rate if into == "USD" else lambda day: 1 / rate(day))
        self.history, self.pairs, *_ = combined(
            Group("G", "", into, members),
            {each.entity.entity_id: each.history(last) for each in (parent, own)},
            {each.entity.entity_id: each.holdings for each in (parent, own)},
            [Movement(last, "", "", line, minor) for line, minor in vouchers],
            Exchange(into, JANUARY, lambda currency: rates),
        )
        assert ties.between_statements(self.history) == []

    def lines(self, statement, last=None):
        """Those that are not zero and add up no others."""
        figures = statement(self.history, [Column(JANUARY, last or self.history.last)])
        return {each.line.code: each.amounts[0] for each in figures if each.amounts[0] and not each.line.adds}

    @property
    def differences(self):
        return {pair.subject: pair.difference_lcy_minor for pair in self.pairs if pair.difference_lcy_minor}


def bought_in_march(price=1380):
    """Three quarters of 1,200 euros of equity, which are 1,080 dollars."""
    parent = Company("P").book(OPENING, "cash", "capital", 5000).book(MARCH, "investments", "cash", price)
    own = Company("S", "EUR").book(OPENING, "cash", "capital", 1000).book(FEBRUARY, "cash", "revenue", 200)
    own.book(MARCH, "cash", "revenue", 400).book(APRIL, "retained_earnings", "cash", 200)
    return parent.book(APRIL, "cash", "investment_income", 225, "S"), own


def test_a_foreign_subsidiary_that_is_bought_in_march_and_pays_a_dividend():
    group = Consolidated(*bought_in_march(), APRIL, first=MARCH, share=75)
    assert group.lines(the_set.position, FEBRUARY) == {"cash": 5000, "capital": -5000}
    # Goodwill is 250 euros. The 1,600 euros of net assets gain 480 dollars in April, and goodwill 75.
    assert group.lines(the_set.position) == {
        "cash": 3845 + 2100,
        "goodwill": 375,
        "capital": -5000,
        "translation_reserve": -360 - 75,
        "retained_earnings": -360,
        "non_controlling": -525,
    }
    assert group.lines(the_set.results) == {
        "revenue": -480,
        "translation_differences": -555,
        "owners_profit": -360,
        "minority_profit": -120,
        "owners_comprehensive_income": -795,
        "minority_comprehensive_income": -240,
    }
    assert group.lines(the_set.cash_flows) == {
        "opening_cash": 5000,
        "from_customers": 480,
        "acquisitions": 1440 - 1380,
        "dividends_paid": -75,
        "fx_on_cash": 480,
    }
    changes = the_set.equity(group.history, [Column(JANUARY, APRIL)])
    minority = {
        each.line.code: each.amounts[0] for each in changes if each.component.code == "non_controlling"
    }
    assert [minority[cause] for cause in ("acquired", "profit", "oci", "other")] == [-360, -120, -120, 75]
    assert group.differences == {}


def test_a_group_in_the_subsidiarys_currency_translates_the_parent_but_not_the_investment():
    group = Consolidated(*bought_in_march(), APRIL, first=MARCH, share=75, into="EUR")
    position = group.lines(the_set.position)
    assert [position[line] for line in ("goodwill", "retained_earnings", "non_controlling")] == [
        250,
        -300,
        -350,
    ]
    assert "investments" not in position and group.differences == {}
    group.history = at_rates(group.history, GivenRates("USD", dollars_per_euro))
    assert group.lines(the_set.position)["non_controlling"] == -525 and not ties.between_statements(
        group.history
    )


def test_a_low_price_is_a_gain_and_no_price_is_a_difference():
    cheap = Consolidated(*bought_in_march(1000), MARCH, first=MARCH, share=75)
    assert cheap.lines(the_set.results)["bargain_purchase"] == -80 and cheap.differences == {}
    free = Consolidated(*bought_in_march(0), MARCH, first=MARCH, share=75)
    assert free.lines(the_set.position)["intercompany_balances"] == -1080
    assert free.differences == {"investment": -1080} and "bargain_purchase" not in free.lines(the_set.results)


def test_an_investment_changes_only_with_the_subsidiarys_capital_or_a_write_down():
    parent = Company("P").book(OPENING, "cash", "capital", 900).book(FEBRUARY, "investments", "cash", 60)
    own = Company("S").book(FEBRUARY, "cash", "capital", 100).book(MARCH, "cash", "capital", 50)
    parent.book(MARCH, "investments", "cash", 30).book(MARCH, "impairment", "investments", 25, "S")
    parent.book(APRIL, "investments", "cash", 7)
    group = Consolidated(parent, own, MARCH, first=FEBRUARY, share=60)
    assert group.lines(the_set.position) == {"cash": 960, "capital": -900, "non_controlling": -60}
    assert group.lines(the_set.cash_flows) == {"opening_cash": 900, "capital_flows": 60}
    assert group.differences == {}
    assert Consolidated(parent, own, APRIL, first=FEBRUARY, share=60).differences == {"transactions": 7}


def test_goods_tax_and_what_came_before_the_group_are_not_eliminated():
    parent, own = Company("P").book(JANUARY, "receivables", "revenue", 40, "S"), Company("S")
    own.book(JANUARY, "operating_expenses", "payables", 40, "P").book(JANUARY, "cash", "capital", 40)
    parent.book(MARCH, "receivables", "revenue", 500, "S").book(MARCH, "receivables", "other_taxes", 95, "S")
    own.book(MARCH, "inventories", "payables", 500, "P").book(MARCH, "tax_receivable", "payables", 95, "P")
    own.book(MARCH, "cost_of_sales", "inventories", 300).book(MARCH, "payables", "cash", 40, "P")
    group = Consolidated(parent.book(MARCH, "cash", "receivables", 40, "S"), own, MARCH, first=FEBRUARY)
    assert group.lines(the_set.position, JANUARY) == {"receivables": 40, "retained_earnings": -40}
    assert group.lines(the_set.position) == {
        "cash": 40,
        "tax_receivable": 95,
        "inventories": 200,
        "other_taxes": -95,
        "retained_earnings": -240,
    }
    results = group.lines(the_set.results)
    assert (results["revenue"], results["cost_of_sales"]) == (-40, -200)
    assert group.lines(the_set.cash_flows) == {"acquisitions": 40} and group.differences == {}


def test_a_difference_stays_on_its_line_until_a_member_or_the_group_books_it():
    parent = Company("P", "EUR").book(MARCH, "receivables", "revenue", 500, "S")
    own = Company("S", "EUR").book(MARCH, "operating_expenses", "payables", 490, "P")
    own.book(APRIL, "operating_expenses", "payables", 10, "P")
    late = Consolidated(parent, own, MARCH)
    assert late.differences == {"balances": 12, "transactions": -12}
    assert late.lines(the_set.position) == {"intercompany_balances": 12, "retained_earnings": -12}
    assert Consolidated(parent, own, APRIL).differences == {}
    for minor, left in ((12, []), (5, [12, -12, -5, 5])):
        voucher = [("intercompany_results", minor), ("intercompany_balances", -minor)]
        pairs = Consolidated(parent, own, MARCH, vouchers=voucher).pairs
        assert [pair.difference_lcy_minor for pair in pairs if pair.difference_lcy_minor] == left


def test_a_loans_exchange_difference_stays_in_profit_whether_or_not_it_is_booked_yet():
    parent = Company("P").book(OPENING, "cash", "capital", 600).book(MARCH, "receivables", "cash", 600, "S")
    own = Company("S", "EUR").book(MARCH, "cash", "borrowings", 500, "P")
    own.holdings = [Holding(MARCH, "borrowings", "P", "USD", -600, -500)]
    before_revaluing = Consolidated(parent, own, APRIL)
    own.book(APRIL, "borrowings", "exchange_differences", 100, "P")
    own.holdings.append(Holding(APRIL, "borrowings", "P", "USD", 0, 100))
    for group in (before_revaluing, Consolidated(parent, own, APRIL)):
        assert group.lines(the_set.position) == {"cash": 750, "capital": -600, "retained_earnings": -150}
        assert group.lines(the_set.cash_flows) == {"opening_cash": 600, "fx_on_cash": 150}
        assert group.differences == {}
    own.holdings[0] = own.holdings[0]._replace(minor=-599)
    assert Consolidated(parent, own, APRIL).differences == {"balances": 1}


def test_the_months_rates_explain_a_small_gap_between_two_currencies_but_no_larger_one():
    def rate(day):
        """April's mean is 1.25."""
        return Fraction("1.2" if day < date(2024, 4, 16) else "1.3")

    def billed(euros):
        parent = Company("P").book(APRIL, "cash", "revenue", 1200, "S")
        own = Company("S", "EUR").book(APRIL, "operating_expenses", "cash", euros, "P")
        return Consolidated(parent, own, APRIL, rate=rate)

    assert (
        billed(1000).lines(the_set.results)["exchange_differences"] == 50 and billed(1000).differences == {}
    )
    short = billed(800)
    assert short.differences == {"transactions": -200}
    assert short.lines(the_set.cash_flows)["intercompany_flows"] == 200
