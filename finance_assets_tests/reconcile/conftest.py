import csv
import io
import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

from finance_assets.reconcile.accounts import bank_account
from finance_assets.reconcile.reconciliation import reconcile
from finance_assets.reconcile.records import LINES, Statement
from finance_assets.reconcile.statements import import_statements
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
            start, size = f"{self.entries},2025-{day}", amount.lstrip("-")
            debit, credit = ("0", size) if amount.startswith("-") else (size, "0")
            lines += [f"{start},bank,{debit},{credit},,,,,{''.join(reference)}"]
            lines += [f"{start},capital,{credit},{debit}"]
        self.ledger.post("\n".join(lines), *options)

    def statement(self, rows, *options, status=0):
        """Each row is `MM-DD,amount[,reference[,balance]]`."""
        lines = "\n".join(f"2025-{row}" for row in rows.split())
        path = self.ledger.file("date,amount,reference,balance", lines)
        return run("import", "statement", path, *ON_BANK, *options, status=status).said

    def load(self, rows, account="bank", **stated):
        """Without a file. Each row is `MM-DD,amount[,reference[,fee[,payout[,kind]]]]`."""
        lines = []
        for number, row in enumerate(rows.split(), 1):
            day, amount, reference, fee, payout, kind = f"{row},,,,".split(",")[:6]
            figures = date.fromisoformat(f"2025-{day}"), Decimal(amount), reference, "", Decimal(fee or 0)
            lines.append((number, *figures, kind, payout))
        statement = Statement([pa.record_batch(list(zip(*lines, strict=True)), schema=LINES)], **stated)
        entity = self.ledger.month("2025-01").entity
        return import_statements(self.ledger.books, entity, account, [statement], Path("lines"))[0]

    def imports(self, *options):
        return json.loads(run("statement", "list", *ON_BANK, "--format", "json", *options).stdout)

    def withdraw(self, index, status=0):
        wrong = self.imports()[index]["id"]
        return run("statement", "withdraw", wrong, "--reason", "Wrong", "--as", "bea", status=status).said

    def items(self, period="2025-01", command=("report", "reconciliation"), *options):
        done = run(*command, *ON_BANK, "--to", period, "--format", "csv", *options)
        return list(csv.DictReader(io.StringIO(done.stdout)))

    def view(self, period="2025-01"):
        books, month = self.ledger.books, self.ledger.month(period)
        return reconcile(books, bank_account(books, month.entity, "bank"), month.period)

    def tie(self, period="2025-01"):
        return [row["amount"] for row in self.view(period).tie()]

    def warnings(self, period="2025-01"):
        return list(map(str, self.view(period).warnings))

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
