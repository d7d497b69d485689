from pathlib import Path

import pytest
import xlsxwriter

from finance_assets.errors import BadFile


@pytest.fixture
def file(tmp_path):
    def write(text: str, encoding: str = "utf-8") -> Path:
        path = tmp_path / "input.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets: list) -> Path:
        path = tmp_path / "input.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)
        return path

    return write


@pytest.fixture
def problems():
    """What a reader says of a file that it must refuse, a line for each problem."""

    def refused(read, *args, **kwargs) -> list[str]:
        with pytest.raises(BadFile) as raised:
            list(read(*args, **kwargs))
        return [str(problem) for problem in raised.value.problems]

    return refused
