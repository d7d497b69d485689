"""Measures the product on a stack of its own, beside plainer ways to do the same, and prints the ratios."""

import argparse
import json
import os
import tempfile
from pathlib import Path

from benchmarks import rounds
from benchmarks.bank import bank_round
from benchmarks.continuous import continuous_year
from benchmarks.dataset import SHAPES
from benchmarks.journals import journal_round
from benchmarks.measure import finance
from benchmarks.posting import posting_round
from benchmarks.tour import tour

SUITES = {
    "close": lambda folder, given: rounds.year(folder, given.payments, SHAPES[given.shape], given.repeats),
    "continuous": lambda folder, given: continuous_year(folder, given.payments, SHAPES[given.shape]),
    "tour": lambda folder, given: tour(folder, given.payments, SHAPES[given.shape]),
    "journal": lambda folder, given: journal_round(folder),
    "posting": lambda folder, given: posting_round(folder, given.payments, given.repeats),
    "bank": lambda folder, given: bank_round(folder, given.payments, given.repeats),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--payments", type=int, default=1_200_000)
    parser.add_argument("--shape", choices=SHAPES, default="usual")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    options = parser.parse_args()
    if options.suite in ("close", "continuous") and options.shape == "wide":
        parser.error("the plain close knows only the usual chart and currencies")
    with tempfile.TemporaryDirectory(prefix="finance-bench-") as folder:
        os.environ.pop("FINANCE_POSTGRES_URL", None)  # never anyone's own servers
        os.environ["FINANCE_HOME"] = f"{folder}/home"
        try:
            finance("up", "--no-ui")
            finance("user", "add", "preparer", "--role", "preparer")
            finance("user", "add", "approver", "--role", "approver")
            finance("import", "chart", Path(__file__).with_name("chart.csv"))
            figures = SUITES[options.suite](Path(folder), options)
        finally:
            finance("down")
    for name, value in figures.items():
        print(f"{name:<60}{value:>10,.2f}")
    if options.json:
        options.json.write_text(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
