"""The `doctor` command."""

import typer

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import REFUSED, settings


def doctor(format: FormatOption = Format.table) -> None:
    """Check the servers that the settings name, and say how to mend each finding."""
    from finance_assets.operations.doctor import examine

    findings = list(examine(settings()))
    if format == Format.table:
        for finding in findings:
            print(f"{finding.status:8} {finding.check}" + (f": {finding.remedy}" if finding.remedy else ""))
    else:
        emit([finding._asdict() for finding in findings], format)
    if any(finding.status == "failed" for finding in findings):
        raise typer.Exit(REFUSED)
