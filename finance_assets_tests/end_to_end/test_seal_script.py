"""The auditor's script in docs/ arrives at the product's seals, with none of the product's code."""

import ast
import json
import random
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from finance_assets.proof import digests

SCRIPT = Path(__file__).parents[2] / "docs" / "recompute_seal.py"
SCHEDULES = "name,kind,debit,credit,start,amount,months,percent"
PAYMENTS = "lines-2024-12-05-to-05-*.parquet"


def recompute(pack):
    """With the pack's small buckets, which a day of 2^18 lines would take too long to reach."""
    source = SCRIPT.read_text(encoding="utf-8").replace("= 2**18", f"= {digests.LINES_PER_BUCKET}")
    return subprocess.run([sys.executable, "-c", source, pack], capture_output=True, text=True, check=False)


@pytest.fixture
def pack(ledger, tmp_path, monkeypatch):
    """A year-end with every source of lines, sealed twice."""
    monkeypatch.setattr(digests, "LINES_PER_BUCKET", 2)
    ledger.entity()
    schedules = "audit,accrual,services,accrued,2024-12,12,1\ntax,income_tax,services,accrued,2024-12,,,35"
    ledger.run("import", "schedules", ledger.file(SCHEDULES, schedules), "--entity", "CO01")
    ledger.rates("USD,COP,4400.5,2024-12-31")
    ledger.post("start,2024-12-01,bank,1000\nstart,2024-12-01,capital,,1000", "--opening")
    ids = random.Random(1)
    ledger.pay(
        *({"tx_id": ids.getrandbits(128), "reference": f"Peñalosa 支払 {n}"} for n in range(40)),
        {
            "tx_id": 1,
            "event_ts": "2024-12-20T15:00:00.000001Z",
            "cost_center": "Bogotá",
            "counterparty_id": -7,
        },
        {"tx_id": 2, "debit_account": "customers", "currency": "USD", "amount_lcy_minor": 43_000_000},
    )
    ledger.close()
    ledger.post(
        "late,2024-12-31,services,5,,USD,,,Medellín,№ 7,Auditoría\nlate,2024-12-31,suppliers,,5,USD,,9"
    )
    ledger.close()
    ledger.run("archive", "download", tmp_path / "pack")
    return tmp_path / "pack"


def test_it_is_short_and_imports_only_pyarrow_and_the_standard_library():
    source = SCRIPT.read_text(encoding="utf-8")
    nodes = list(ast.walk(ast.parse(source)))
    imported = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    imported += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {name.partition(".")[0] for name in imported} - sys.stdlib_module_names == {"pyarrow"}
    assert len(source.splitlines()) < 100


def test_it_recomputes_every_revision_and_names_what_was_altered(ledger, pack):
    sections = json.loads(next(pack.glob("CO01/2024-12/r2-*/seal.json")).read_bytes())["sections"]
    assert all(section["line_count"] for section in sections)
    assert sections[1]["buckets"] is None and len(list(pack.glob("CO01/2024-12/days/*"))) == 2

    done = recompute(pack)

    assert done.returncode == 0, done.stdout + done.stderr
    expected = [f"CO01 2024-12 r{seal['revision']} {seal['seal']} ok" for seal in ledger.seals()]
    assert len(expected) == 2
    assert done.stdout.splitlines() == expected

    path = next(pack.rglob(PAYMENTS))
    lines = pq.read_table(path)
    pq.write_table(lines, path)
    assert recompute(pack).returncode == 0, "the same lines in other bytes are the same section"

    # No count or total changes, so only the digest can tell.
    references = pa.array(["Penalosa", *lines["reference"].to_pylist()[1:]])
    pq.write_table(lines.set_column(lines.column_names.index("reference"), "reference", references), path)
    chart = next(pack.rglob("chart.json"))
    chart.write_bytes(chart.read_bytes().replace(b"Sales", b"Gifts"))

    done = recompute(pack)

    assert done.returncode == 1
    assert done.stdout.count("DIFFERS: 2024-12-OPERATION, digest, chart.json") == 2
