"""Times the import, approval, listing and sealing of large journals."""

from pathlib import Path

from benchmarks.measure import finance

# By name: the lines of the file, and those of each entry.
JOURNALS = {
    "100,000 lines in entries of two": (100_000, 2),
    "100,000 lines in four entries": (100_000, 25_000),
    "1,000,000 lines in entries of two": (1_000_000, 2),
    # As many as one file takes, with its header.
    "2,000,000 lines in entries of two": (1_999_998, 2),
}


def journal_round(folder: Path) -> dict[str, float]:
    figures = {}
    for number, (name, (lines, entry_lines)) in enumerate(JOURNALS.items(), 1):
        entity, path = f"J{number:02}", _write(folder / "journal.csv", lines, entry_lines)
        finance(
            "entity", "add", entity, "--currency", "COP", "--timezone", "UTC", "--first-period", "2025-01"
        )
        runs = {
            "import": finance("import", "journal", path, "--entity", entity, "--as", "preparer"),
            "approval": finance("voucher", "approve", "--all", "--entity", entity, "--as", "approver"),
            "list": finance("voucher", "list", "--entity", entity, "--format", "csv"),
            "close": finance("close", "2025-01", "--entity", entity),
        }
        assert runs["list"].output.count("POSTED") == lines // entry_lines
        for step, run in runs.items():
            figures |= {f"{step} of {name}, s": run.seconds, f"{step} of {name}, MB": run.peak_mb}
    return figures


def _write(path: Path, lines: int, entry_lines: int) -> Path:
    """Every debit comes before the first credit, so that no entry's rows are together."""
    with path.open("w") as file:
        file.write("entry,date,account,debit,credit,party,reference,description\n")
        for side in ("5135,{},", "2205,,{}"):
            for pair in range(lines // 2):
                entry = pair % (lines // entry_lines)
                posting = side.format(f"{1000 + pair}.{pair % 100:02}")
                details = f"{1 + pair % 5000},INV-{pair},Services on invoice {pair}"
                file.write(f"JE-{entry},2025-01-{1 + entry % 28:02},{posting},{details}\n")
    return path
