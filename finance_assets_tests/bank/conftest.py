import csv
import io
from decimal import Decimal

import pytest

from finance_assets_tests.driver import run

ON_BANK = ("--entity", "CO01", "--account", "bank")


class Bank:
    """The account `bank` of an entity that starts in January 2025."""

    def __init__(self, ledger):
        self.ledger, self.entries = ledger.entity(first="2025-01"), 0

    def book(self, rows, *options):
        """Each row is `MM-DD,amount[,reference]`."""
        lines = []
        for row in rows.split():
            day, amount, *reference = row.split(",")
            self.entries += 1
            start, sides = f"{self.entries},2025-{day}", [amount.lstrip("-"), "0"]
            sides = sides[::-1] if amount.startswith("-") else sides
            lines += [f"{start},bank,{','.join(sides)},,,,,{''.join(reference)}"]
            lines += [f"{start},capital,{','.join(sides[::-1])}"]
        self.ledger.post("\n".join(lines), *options)

    def statement(self, rows, *options, status=0):
        """Each row is `MM-DD,amount[,reference[,balance]]`."""
        lines = "\n".join(f"2025-{row}" for row in rows.split())
        path = self.ledger.file("date,amount,reference,balance", lines)
        return run("import", "statement", path, *ON_BANK, *options, status=status).said

    def items(self, period="2025-01", command=("report", "reconciliation"), *options):
        done = run(*command, *ON_BANK, "--to", period, "--format", "csv", *options)
        return list(csv.DictReader(io.StringIO(done.stdout)))

    def open(self, period="2025-01"):
        return sorted((row["side"], Decimal(row["amount"])) for row in self.items(period))

    def matched(self, period="2025-01"):
        return self.items(period, ("reconcile", "matches"))

    def decide(self, verb, rows, *options, period="2025-01", person="ana", status=0):
        names = [row["item"] for row in rows]
        return run(
            "reconcile", verb, *names, *ON_BANK, "--to", period, "--as", person, *options, status=status
        )


@pytest.fixture
def bank(ledger):
    return Bank(ledger)
