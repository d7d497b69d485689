"""The treasury analytics, against the same figures computed in plain Python."""

import json
import random
import statistics
from datetime import date, timedelta

import pytest

from finance_assets_tests.driver import REFUSED, run


def analyse(folder, kind, header, rows, *options, status=0):
    path = folder / "input.csv"
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    done = run("analyse", kind, path, "--format", "json", *options, status=status)
    return done.said if status else json.loads(done.stdout)


def present_value(flows, rate):
    start = min(day for day, _ in flows)
    return sum(amount / (1 + rate) ** ((day - start).days / 365) for day, amount in flows)


def test_loans(tmp_path):
    luck, start = random.Random(1), date(2024, 1, 15)
    loans = {
        f"L{size}": [
            (start + timedelta(luck.randint(20, 900)), luck.randint(size, 2 * size)) for _ in range(12)
        ]
        + [(start, -100_000)]
        for size in (1500, 6500, 40_000)
    }
    rows = [(name, day, "USD", cents) for name, flows in loans.items() for day, cents in flows]
    header = "loan_id,payment_date,currency,cash_flow_minor"
    *found, gift = analyse(tmp_path, "loans", header, [*rows, ("gift", start, "JPY", 5)], "--rate", "12%")
    assert (gift["npv"], gift["irr"], len(found)) == ("5", None, 3)
    for row in found:
        assert float(row["npv"]) == pytest.approx(present_value(loans[row["loan"]], 0.12) / 100, abs=0.006)
        assert present_value(loans[row["loan"]], float(row["irr"])) == pytest.approx(0, abs=1)
    assert "XYZ" in analyse(
        tmp_path, "loans", header, [("a", start, "XYZ", 5)], "--rate", "0.1", status=REFUSED
    )
    assert "12%" in analyse(tmp_path, "loans", header, rows, "--rate", "12", status=REFUSED)


def test_risk(tmp_path):
    luck = random.Random(2)
    index = [round(luck.gauss(0, 0.01), 6) for _ in range(450)]
    own = [round(value + luck.gauss(0, 0.005), 6) for value in index]
    rows = [
        ("P", date(2024, 1, 1) + timedelta(day), f"{own[day]:f}", f"{index[day]:f}") for day in range(450)
    ]
    header = "portfolio_id,return_date,daily_return,benchmark_return"
    (found,) = analyse(tmp_path, "risk", header, rows)
    expected = [sorted(own)[4], statistics.stdev(own), statistics.correlation(own, index)]
    assert [float(found[name]) for name in ("var", "volatility", "correlation")] == pytest.approx(
        expected, abs=1e-7
    )
    assert "already has" in analyse(tmp_path, "risk", header, [*rows, rows[0]], status=REFUSED)
