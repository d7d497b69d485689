from datetime import date

import pytest
from python_calamine import CalamineWorkbook

from finance_assets.core.chart import Chart
from finance_assets.core.schemes import scheme_named
from finance_assets.errors import Refused
from finance_assets.intake import chart, journal, mappings, rates
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.templates import write_template


@pytest.mark.parametrize(
    ("kind", "columns", "read", "row"),
    [
        ("chart", chart.CHART, chart.read_chart, ("0105", "Cash", "asset")),
        ("journal", journal.JOURNAL, journal.read_journal, ("E1", date(2023, 6, 5), "0105", 7)),
        ("rates", rates.RATES, rates.read_rates, ("USD", "COP", 4100, date(2023, 6, 5))),
    ],
)
def test_a_filled_in_template_is_read(tmp_path, workbook, kind, columns, read, row):
    write_template(kind, tmp_path / "blank.xlsx")
    [header] = (
        CalamineWorkbook.from_path(tmp_path / "blank.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert set(columns.required) <= set(header) <= set(columns.columns)
    [record] = read(workbook(Sheet=[header, row]), ReadOptions())
    assert record[: len(row)] == row


def test_the_sheet_that_lists_the_lines_is_not_taken_for_the_data(tmp_path, workbook):
    def filled(kind, *row):
        write_template(kind, tmp_path / f"{kind}.xlsx")
        blank = CalamineWorkbook.from_path(tmp_path / f"{kind}.xlsx")
        header, listing = (
            blank.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in (kind, "ifrs")
        )
        return workbook(Data=[*header, row], ifrs=listing)

    found = mappings.read_mapping(filled("mapping", "0105", "Inventarios"), ReadOptions(), "ifrs", Chart([]))
    assert found == [("0105", "inventories", 2)]
    found = mappings.read_comparatives(
        filled("comparatives", "Profit", -7), ReadOptions(), scheme_named("ifrs")
    )
    assert found == [("results", "profit", -7, 2)]


def test_a_template_overwrites_nothing(workbook):
    with pytest.raises(Refused, match="already exists"):
        write_template("chart", workbook(Sheet=[["work"]]))
