"""A report as a file: a workbook in the reader's language, or CSV and JSON as the command writes them."""

import re
from codecs import BOM_UTF8
from dataclasses import replace
from typing import IO

from starlette.responses import Response

from finance_assets.desk.language import Language
from finance_assets.desk.visit import Visit
from finance_assets.errors import Refused
from finance_assets.reports import formats
from finance_assets.reports.report import Report

# Shown by weight and by links instead.
HIDDEN = ("level", "section", "item")


def shown_columns(report: Report) -> list[str]:
    """The code of a scheme's line is for programs."""
    hidden = (*HIDDEN, "line") if report.request.scheme else HIDDEN
    return [column for column in report.columns if column not in hidden]


def download(visit: Visit, name: str, form: str, report: Report) -> Response:
    def write(file: IO[bytes]) -> None:
        if form == "xlsx":
            _workbook(visit.language, replace(report, parts=lambda: visit.while_wanted(report.rows())), file)
        elif form == "csv":
            file.write(BOM_UTF8)  # by which Excel knows UTF-8
            file.writelines(visit.while_wanted(formats.as_csv(report.parts(), report.columns)))
        else:
            file.writelines(visit.while_wanted(formats.as_json(report.parts(), report.columns)))

    if form not in ("xlsx", "csv", "json"):
        raise Refused("A report comes as xlsx, csv or json.")
    return visit.download(f"{file_name(name, report)}.{form}", write)


def file_name(name: str, report: Report) -> str:
    """CSV and JSON have no place for a heading, so the name says what they cover and how far they can be relied on."""
    request = report.request
    parts = [
        name,
        request.group.group_id if request.group else request.entity.entity_id,
        report.span.written(between="-to-"),
    ]
    parts += filter(None, (request.scheme, request.presentation))
    if request.cost_center is not None:
        parts.append("centre-" + (re.sub(r"\W", "_", request.cost_center) or "none"))
    if report.request.after_closing:
        parts.append("after-closing")
    parts.append(report.standing.kind)
    if report.warnings:
        parts.append("with-warnings")
    return "-".join(parts)


def _workbook(language: Language, report: Report, file: IO[bytes]) -> None:
    captioned = report.captioned(language.dated, language)
    formats.write_workbook(
        file,
        map(language.row, captioned.rows()),
        shown_columns(captioned),
        [*report.heading(language), *map(language, report.warnings)],
        list(map(language.row, report.summary)),
        language.label,
    )
