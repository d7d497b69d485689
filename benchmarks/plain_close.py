"""The baseline: runs plain_close.sql in the order of a conventional year-end."""

import csv
import re
import time
import uuid
from collections import Counter
from decimal import Decimal
from string import Template
from typing import Any

from benchmarks.dataset import CLOSING_RATES, HERE
from finance_assets.core.books import Books

MONTHS = range(202501, 202513)
CONTROLS = ("double entry", "copies", "lines", "approvals", "accounts")
EARLIER_MONTHS = "source, January to November"
SETTINGS = {"do_not_merge_across_partitions_select_final": 1}


class PlainClose:
    def __init__(self, books: Books) -> None:
        import clickhouse_connect

        self.books = books
        self.client = clickhouse_connect.get_client(
            dsn=books.settings.clickhouse_url.get_secret_value(), settings=SETTINGS, send_receive_timeout=3600
        )
        _, *named = re.split(r"^-- name: (.*)\n", (HERE / "plain_close.sql").read_text(), flags=re.MULTILINE)
        self.steps = dict(zip(named[::2], named[1::2], strict=True))
        with (HERE / "chart.csv").open() as file:
            accounts = list(csv.DictReader(file))
        units = books.minor_units
        self.values = {
            "accounts": ", ".join(row["code"] for row in accounts),
            "by_party": ", ".join(row["code"] for row in accounts if row["by_party"] == "yes"),
            "rates": ", ".join(
                f"'{c}', '{Decimal(rate).scaleb(2 - units[c]):f}'" for c, rate in CLOSING_RATES.items()
            ),
        }
        self.seconds: Counter[str] = Counter()

    def load(self) -> None:
        self.drop()
        self._step("load")
        while self.client.command("SELECT count() FROM system.merges"):
            time.sleep(1)

    def drop(self) -> None:
        self.client.command("DROP DATABASE IF EXISTS plain SYNC")

    def close(self) -> dict[str, float]:
        """Seconds by step."""
        self.values |= {name: str(uuid.uuid4()) for name in ("fx", "closing", "opening")}
        self.seconds.clear()
        self._balances()
        self._controls(*CONTROLS)
        for month in MONTHS:
            name = "source, December" if month == MONTHS[-1] else EARLIER_MONTHS
            started = time.perf_counter()
            source = self.books.pg.execute(self._statements("source in postgres", month=month)[0]).fetchall()
            self.seconds[name] += time.perf_counter() - started  # type: ignore[assignment]
            assert source == self._step("source in clickhouse", name, month=month), month
        self._step("trial balance")
        for voucher in ("fx", "closing"):
            self._step(voucher)
            self._balances()
        self._controls("double entry", "copies", "approvals", "results are zero")
        for name in ("opening", "seal", "export"):
            self._step(name)
        return dict(self.seconds)

    def openings(self) -> dict[tuple[str, str], int]:
        return {(entity, account): balance for entity, account, balance in self._step("openings")}

    def _balances(self) -> None:
        for month in MONTHS:
            assert not self._step("balances", month=month), month

    def _controls(self, *names: str) -> None:
        for name in names:
            assert not self._step(name, "controls"), name

    def _statements(self, name: str, **values: object) -> list[str]:
        return Template(self.steps[name]).substitute(self.values, **values).strip().rstrip(";").split(";\n")

    def _step(self, name: str, counted_as: str = "", **values: object) -> list[Any]:
        started, rows = time.perf_counter(), []
        for statement in self._statements(name, **values):
            if statement.lstrip("(").startswith("SELECT"):
                rows = self.client.query(statement).result_rows
            else:
                self.client.command(statement)
        self.seconds[counted_as or name] += time.perf_counter() - started  # type: ignore[assignment]
        return rows
