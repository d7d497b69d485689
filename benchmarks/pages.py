"""Times the desk's pages, from the board down to one payment."""

import re
import statistics
import subprocess
import time

import httpx

from benchmarks.measure import FINANCE
from finance_assets.local.home import HOST, Home, password_of

ASKED = 3


def pages_round(login: str, entity: str, account: str, aged: str | None = None) -> dict[str, float]:
    """On a closed 2025, each page's median and the slowest first answer. With an account to age, every page."""
    state = Home().state()
    assert state
    year = f"entity={entity}&to=2025-12"
    pages = {
        "board": "/",
        "a month": f"/months/{entity}/2025-12",
        "trial balance": f"/reports/trial-balance?{year}",
        "balance sheet": f"/reports/balance-sheet?{year}",
        "income statement": f"/reports/income-statement?{year}",
        "charts": f"/reports?{year}",
        "an account by day": f"/reports/ledger?{year}&account={account}&by=day",
        "a day's lines": f"/reports/ledger?{year}&account={account}&day=2025-12-15",
    }
    if aged:
        pages |= {name: f"/{name}?{year}" for name in ("vouchers", "postings", "uploads")}
        pages |= {name: f"/reports/{name}?{year}" for name in ("by-month", "journal", "kpis", "fx-audit")}
        pages |= {
            "anomalies": f"/reports/anomalies?{year}",
            "reconciliation": f"/reports/reconciliation?{year}",
            "ageing": f"/reports/ageing?{year}&account={aged}",
            "trial balance by party": f"/reports/trial-balance?{year}&by=party",
        }
    command = [FINANCE, "desk", "--host", HOST, "--port", str(state.ports["desk"])]
    transport = httpx.HTTPTransport(retries=8)  # while the desk starts
    with (
        subprocess.Popen(command, stderr=subprocess.DEVNULL) as desk,
        httpx.Client(base_url=state.url("desk"), transport=transport, timeout=120) as browser,
    ):
        try:
            csrf = re.findall(r'name="csrf" value="(.*?)"', browser.get("/login").text)[0]
            browser.post("/login", data={"csrf": csrf, "login": login, "password": password_of(login)})
            seconds = {
                name: [browser.get(address).raise_for_status().elapsed.total_seconds() for _ in range(ASKED)]
                for name, address in pages.items()
            }
            payment = re.findall(r'href="(/payments/.*?)"', browser.get(pages["a day's lines"]).text)[0]
            started = time.perf_counter()
            browser.get(payment).raise_for_status()
            seconds["a payment"] = [time.perf_counter() - started]
        finally:
            desk.terminate()
    medians = {f"page: {name}, s": statistics.median(times) for name, times in seconds.items()}
    return medians | {"page: slowest first answer, s": max(times[0] for times in seconds.values())}
