"""The year-end that the crash tests close, and what its readers see."""

from collections import Counter, defaultdict

from finance_assets.close.figures import Figures
from finance_assets.core.chart import load_chart
from finance_assets.seal import seals
from finance_assets.vouchers import vouchers

# CDC may deliver a payment twice when a server dies. A voucher's line must be there once.
LINES = """SELECT source, tx_id, account, cost_center, currency, debit_lcy_minor - credit_lcy_minor, line_no,
    accounting_date, event_ts, counterparty_id, debit_minor, credit_minor, reference, description
    FROM (SELECT * FROM finance.journal_entries WHERE source != 'OPERATION'
          UNION ALL SELECT * FROM finance.journal_entries FINAL WHERE source = 'OPERATION') ORDER BY ALL"""
BALANCES = """SELECT source, voucher_id, account, cost_center, currency, debit_lcy_minor - credit_lcy_minor,
    debit_minor, credit_minor, entry_count, hex(leaf) FROM finance.daily_balances ORDER BY ALL"""
POSITIONS = """SELECT source, account, cost_center, currency, counterparty_id, sum(amount_minor),
    sum(debit_lcy_minor - credit_lcy_minor) FROM finance.positions GROUP BY ALL ORDER BY ALL"""


def prepare(ledger):
    """The close finds one manual voucher in the journal, and has to post a second beside it."""
    ledger.reset()
    ledger.entity().rates("USD,COP,4200.55,2024-12-31")
    ledger.post("1,2024-12-10,services,7,0,,,,north\n1,2024-12-10,suppliers,0,7,,,5")
    ledger.submit("2,2024-12-20,services,30,0\n2,2024-12-20,machines,11,0\n2,2024-12-20,accrued,0,41")
    with ledger.books.log_in("bea") as bea:
        vouchers.approve(bea, vouchers.listed(ledger.books, status="WAITING"))
    dollars = {"currency": "USD", "amount_minor": 1001, "amount_lcy_minor": 4004000}
    ledger.pay(
        {"tx_id": 1},
        {"tx_id": 2, "debit_account": "customers", "counterparty_id": 7, "cost_center": "south", **dollars},
        {"tx_id": 3, "debit_account": "services", "credit_account": "suppliers", "counterparty_id": 5},
    )


def outcome(ledger):
    """All that a close leaves behind, but for clock times and the hashes that cover them."""
    books, month = ledger.books, ledger.month()
    return {
        "lines": ledger.clickhouse(LINES),
        "balances": ledger.clickhouse(BALANCES),
        "positions": ledger.clickhouse(POSITIONS),
        "vouchers": sorted((v.number or 0, v.kind, v.status, v.id, v.digest) for v in vouchers.listed(books)),
        "seals": [
            (found.revision, found.seal["digest"], found.seal["sections"], sorted(found.objects or {}))
            for found in seals.revisions(books, month.entity)
        ],
    }


def half_vouchers(ledger, finished):
    """The readers that see something other than whole, posted vouchers of the `finished` close."""
    posted = [voucher.id for voucher in vouchers.listed(ledger.books, status="POSTED")]
    faults = []
    for reader, query in (("lines", LINES), ("balances", BALANCES)):
        whole = _by_voucher(finished[reader])
        for voucher, rows in _by_voucher(ledger.clickhouse(query)).items():
            if voucher not in posted or rows != whole[voucher]:
                faults.append((reader, rows))
    positions = Counter()
    for *position, _, _, amount in ledger.clickhouse(POSITIONS):
        positions[tuple(position)] += amount
    if _not_zero(positions) not in _stages(finished, lambda line: (line[0], *line[2:5])):
        faults.append(("positions", positions))
    month = ledger.month()
    figures = Figures(ledger.books, load_chart(ledger.books, "default"), 202412, month, 202412, True)
    totals = {row.account: row.debit_minor - row.credit_minor for row in figures.by_account()}
    if _not_zero(totals) not in trial_balances(finished):
        faults.append(("trial balance", totals))
    return faults


def trial_balances(finished):
    return _stages(finished, lambda line: line[2], sources=("OPERATION", "ADJUSTMENT", "FX", "CLOSING"))


def _stages(finished, key, sources=("OPERATION", "ADJUSTMENT", "FX", "CLOSING", "OPENING")):
    """The totals after each voucher in the order of their numbers, without and with the payments."""
    lines = [line for line in finished["lines"] if line[0] in sources]
    order = [voucher for _, _, _, voucher, _ in finished["vouchers"]]
    stages = []
    for count in range(1, len(order) + 1):
        for has_payments in (False, True):
            totals = Counter()
            for line in lines:
                if line[1] in order[:count] or (has_payments and line[0] == "OPERATION"):
                    totals[key(line)] += line[5]
            stages.append(_not_zero(totals))
    return stages


def _by_voucher(rows):
    grouped = defaultdict(list)
    for row in rows:
        if row[0] != "OPERATION":
            grouped[row[1]].append(row)
    return grouped


def _not_zero(totals):
    return {key: amount for key, amount in totals.items() if amount}
