"""Loads an invented year into a stack of its own, closes it both ways, and prints medians and ratios."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks import rounds
from benchmarks.dataset import SHAPES
from benchmarks.measure import finance

RATIOS = {
    "year-end, times the plain close's speed": ("plain close: year-end, s", "December and the year-end, s"),
    "whole year, times the plain close's speed": ("plain close: whole year, s", "whole year, s"),
    "closing again, share of the year-end": (
        "closing again after a late voucher, s",
        "December and the year-end, s",
    ),
    "import, share of a bare COPY's speed": ("bare COPY of a month, s", "import of a month, s"),
    "an empty month, times eight idle assets": ("an empty month, s", "eight idle assets, s"),
}


def measure(folder: Path, payments: int, shape_name: str, repeats: int) -> dict[str, float]:
    shape, found = SHAPES[shape_name], defaultdict(list)

    def keep(figures: rounds.Figures) -> None:
        for name, value in figures.items():
            found[name].append(value)

    print(f"Loading {payments:,} payments", file=sys.stderr)
    keep(rounds.load(folder, payments, shape))
    for number in range(1, repeats + 1):
        print(f"Round {number} of {repeats}", file=sys.stderr)
        ours, openings = rounds.close_round(folder, shape)
        keep(ours | {"whole year, s": ours["January to November, s"] + ours["December and the year-end, s"]})
        if number == repeats:
            keep(rounds.audit_round(folder))
        keep(rounds.plain_round(openings))
    keep(rounds.empty_month_round())
    medians = {name: statistics.median(values) for name, values in found.items()}
    return medians | {name: medians[above] / medians[below] for name, (above, below) in RATIOS.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--payments", type=int, default=1_200_000)
    parser.add_argument("--shape", choices=SHAPES, default="usual")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="finance-bench-") as folder:
        os.environ.pop("FINANCE_POSTGRES_URL", None)  # never anyone's own servers
        os.environ["FINANCE_HOME"] = f"{folder}/home"
        try:
            figures = measure(Path(folder), options.payments, options.shape, options.repeats)
        finally:
            finance("down")
    print(
        f"{options.payments:,} payments, shape {options.shape}, medians of {options.repeats}. All figures agree."
    )
    for name, value in figures.items():
        print(f"{name:<55}{value:>10,.2f}")
    if options.json:
        options.json.write_text(json.dumps(figures, indent=1))


main()
