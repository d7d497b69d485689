"""What a preparer is told of a journal, before anyone approves it."""

from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from finance_assets.core.entity_register import entity_named
from finance_assets.core.records import JournalRow
from finance_assets.errors import BadFile, Problem
from finance_assets.vouchers.journal_import import import_journal

PATH = Path("journal.csv")


def problems_of(ledger, *lines):
    """A line is an entry, a day of December, an account, an amount and maybe a tax id. None is unreadable."""

    def rows():
        unreadable = []
        for number, (entry, day, account, amount, *tax_id) in enumerate(lines, 2):
            if is_broken := None in (entry, day, account, amount):
                unreadable.append(Problem(number, None, "unreadable"))
            cells = entry or "", date(2024, 12, day) if day else date.min, account or ""
            yield JournalRow(
                *cells,
                Decimal(0 if is_broken else amount),
                row=number,
                tax_id="".join(tax_id),
                is_broken=is_broken,
            )
        raise BadFile(PATH, unreadable)

    with ledger.books.log_in("ana") as ana, pytest.raises(BadFile) as raised:
        import_journal(ledger.books, ana, entity_named(ledger.books, "CO01"), rows(), PATH)
    return [(problem.row, str(problem.cause)) for problem in raised.value.problems]


def test_every_problem_comes_in_one_round_and_none_is_invented(ledger):
    ledger.entity()
    found = problems_of(
        ledger,
        *[("a", 2, "nowhere", 5), ("a", 2, "suppliers", -3, "900123456")],
        *[("b", None, "bank", 5), ("b", 3, "lost", None), ("b", 3, "sales", -9)],
        *[("c", 4, "bank", 5), (None, 4, "sales", -5)],
    )
    expected = [
        (2, "nowhere"),
        (2, "differ by 2.00 COP"),
        (3, "no party has this tax id"),
        (4, "unreadable"),
        (5, "unreadable"),
        (5, "lost"),
        (8, "unreadable"),
    ]
    assert [row for row, _ in found] == [row for row, _ in expected]
    assert all(words in cause for (_, cause), (_, words) in zip(found, expected, strict=True))
    assert ledger.vouchers() == []


def test_a_dry_run_tells_of_a_sealed_month(ledger):
    ledger.entity()
    entry = "a,2024-12-09,bank,1,0\na,2024-12-09,sales,0,1"
    assert "sealed" not in ledger.submit(entry, "--dry-run").said
    ledger.close()
    assert "entry a is dated in 2024-12, which is sealed" in ledger.submit(entry, "--dry-run").said
