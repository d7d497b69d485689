"""The test chart, mapped, and its histories in pesos."""

from collections import Counter

from finance_assets.core.schemes import scheme_named
from finance_assets.statements import reading
from finance_assets_tests.driver import CHART

LINES = """
    bank,cash pesos,cash customers,receivables machines,ppe suppliers,payables accrued,payables loans,borrowings
    capital,capital profit,retained_earnings loss,retained_earnings retained,retained_earnings sales,revenue
    fx_gain,exchange_differences fx_loss,exchange_differences services,operating_expenses
"""


def map_chart(ledger):
    ledger.chart(CHART + "loans,Loans,liability,,yes,no,,")
    mapping = ledger.file("account,line", "\n".join(LINES.split()))
    ledger.run("import", "mapping", mapping, "--scheme", "ifrs")


def history(ledger, period, **wanted):
    return reading.read(ledger.books, ledger.month(period), scheme_named("ifrs"), reading.Wanted(**wanted))


def pesos(figures, *names):
    """Movements or flows, added up by some of their fields."""
    sums = Counter()
    for each in figures:
        key = tuple(getattr(each, name) for name in names)
        sums[key if len(key) > 1 else key[0]] += each.minor
    assert not any(minor % 100 for minor in sums.values())
    return {key: minor // 100 for key, minor in sums.items() if minor}
