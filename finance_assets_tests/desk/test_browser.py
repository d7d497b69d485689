"""A month-end, in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from python_calamine import CalamineWorkbook

from finance_assets.local.home import password_of
from finance_assets_tests.driver import tx

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page(desk):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program and not os.environ.get("REQUIRE_BROWSER"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        page, complaints = browser.new_page(base_url=desk, locale="en-GB"), []
        page.on("pageerror", complaints.append)
        page.on(
            "console", lambda message: "Content Security" in message.text and complaints.append(message.text)
        )
        expect.set_options(timeout=20_000)
        yield page
        browser.close()
    assert not complaints


def test_a_month_end(ledger, dagster, page):
    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def follow(name):
        page.get_by_role("link", name=name).first.click()

    def log_in(login):
        page.get_by_label("Login").fill(login)
        page.get_by_label("Password").fill(password_of(login))
        press("Log in")

    ledger.entity(first="2024-11").rates("USD,COP,4100,2024-11-30")
    dollars = {"currency": "USD", "amount_lcy_minor": 40_000_000, "reference": "<b>INV-7</b>"}
    ledger.pay({"tx_id": 7, "event_ts": "2024-11-05T15:00:00Z", **dollars})

    page.goto("/uploads")
    log_in("ana")
    for credit in ("nowhere", "accrued"):
        rows = f"Rent,2024-11-30,services,1200.50,0\nRent,2024-11-30,{credit},0,1200.50"
        page.locator("[type=file]").set_input_files(ledger.file("entry,date,account,debit,credit", rows))
        press("Check")
        expect(page.locator("tbody").last).to_contain_text(
            "not in the chart" if credit == "nowhere" else "1,200.50"
        )
    assert ledger.vouchers() == []
    press("Save")
    page.locator("[type=file]").set_input_files(
        {"name": "lease.pdf", "mimeType": "application/pdf", "buffer": b"lease"}
    )
    press("Attach")
    press("Approve")
    expect(page.get_by_role("alert")).to_contain_text("a second person must")
    press("Log out")

    log_in("bea")
    follow("Vouchers waiting for approval")
    press("Approve")
    expect(page.locator(".title .chip")).to_have_text("Posted")
    page.keyboard.press("c")
    press("Request the close")
    expect(page.get_by_role("status")).to_contain_text("is requested")
    (waiting,) = dagster.resume()
    (observed,) = [
        event.asset_observation_data.asset_observation for event in waiting.get_asset_observation_events()
    ]
    page.goto("/" + observed.metadata["on the desk"].url.split("/", 3)[3])
    expect(page.locator("main")).to_contain_text("10,000.00")
    press("Approve")
    expect(page.locator(".title .chip")).to_have_text("Approved")
    (sealing,) = dagster.resume()

    page.goto("/")
    follow("CO01 2024-11: Sealed")
    assert page.get_by_role("link", name="Dagster run").get_attribute("href").endswith(sealing.run_id)
    page.get_by_role("checkbox").check()
    press("Sign off")
    expect(page.get_by_role("status")).to_contain_text(ledger.seals()[0]["seal"])

    follow("Income statement")
    with page.expect_download() as download:
        follow("Workbook")
    with download.value.path().open("rb") as file:
        assert ["sales", "Sales", 400_000.0, ""] in CalamineWorkbook.from_filelike(file).get_sheet_by_index(
            0
        ).to_python()
    for step in ("sales", "5 Nov 2024", "5 Nov 2024"):
        follow(step)
    expect(page.locator("h1")).to_contain_text(tx(7))
    expect(page.locator("dl")).to_contain_text("<b>INV-7</b>")

    pack = ledger.folder / "pack"
    ledger.run("archive", "download", pack)
    (attachment,) = pack.rglob("attachment-*.pdf")
    assert attachment.read_bytes() == b"lease"
    ledger.run("verify")
