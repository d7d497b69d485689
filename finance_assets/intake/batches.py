"""A Parquet or CSV file of any size as batches of raw columns, in flat memory."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from finance_assets.errors import Problem
from finance_assets.intake.headers import Header, Layout, locate_columns, unreadable
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.sheets import WORKBOOK_SIGNATURES, decode, find_separator, first_bytes

PARQUET_SIGNATURE = b"PAR1"
BATCH_ROWS = 50_000  # twice this takes some 50 MB more for little speed
HEAD_BYTES = 2**20
# Arrow reads some thirty blocks ahead, so blocks are small and are joined into batches afterwards.
BLOCK_BYTES = 2**18


def read_batches(
    path: Path, options: ReadOptions, layout: Layout, problems: list[Problem]
) -> Iterator[pa.RecordBatch]:
    """The layout's columns that the file has, and `row`. Malformed rows are added to `problems`."""
    head = first_bytes(path, HEAD_BYTES)
    if head.startswith(WORKBOOK_SIGNATURES):
        raise unreadable(path, "it is a workbook or an archive; save it as CSV or Parquet")
    if head.startswith(PARQUET_SIGNATURE):
        yield from parquet_batches(path, parquet_headings(path, layout))
    else:
        with _refusing_damage(path):
            yield from _joined(_csv(path, head, options, layout, problems))


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise unreadable(path, f"its text cannot be decoded ({error}); name its --encoding") from None
    except (pa.ArrowException, OSError) as error:
        raise unreadable(path, f"it is damaged or cut short ({str(error)[:200]}); export it again") from None


def parquet_headings(path: Path, layout: Layout) -> dict[str, str]:
    """The file's own name for each of the layout's columns that it has."""
    with _refusing_damage(path), parquet.ParquetFile(path) as file:
        headings = file.schema_arrow.names
    positions = locate_columns(path, Header(0, headings, layout))
    return {name: headings[index] for name, index in positions.items()}


def parquet_batches(path: Path, headings: Mapping[str, str]) -> Iterator[pa.RecordBatch]:
    # Buffered, or a whole row group is held at once, however large its writer made it.
    with _refusing_damage(path), parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        wanted = list(headings.values())
        row = 1
        for batch in file.iter_batches(BATCH_ROWS, columns=wanted, use_threads=False):
            rows = pa.array(np.arange(row, row + len(batch)))
            yield batch.select(wanted).rename_columns(list(headings)).append_column("row", rows)
            row += len(batch)


def _csv(
    path: Path, head: bytes, options: ReadOptions, layout: Layout, problems: list[Problem]
) -> Iterator[pa.RecordBatch]:
    if len(head) == HEAD_BYTES:  # end on a whole character, in UTF-16 too
        end = max(head.rfind(b"\n"), head.rfind(b"\r"))
        head = head[: end + end % 2]
    text, encoding = decode(path, head, options.encoding)
    separator, header = find_separator(text, layout)
    positions = locate_columns(path, header)
    names = [str(index) for index in range(len(header.headings))]
    skipped: list[int] = []

    def malformed(row: csv.InvalidRow) -> str:
        skipped.append(row.number)
        if row.text.replace(separator, "").strip():
            cause = f"the header has {row.expected_columns} cells and this row {row.actual_columns}"
            problems.append(Problem(row.number, None, cause))
        return "skip"

    # Cells stay bytes, so that no type is inferred and bad text is reported with its row.
    with pa.OSFile(str(path)) as file:
        reader = csv.open_csv(
            file,
            csv.ReadOptions(
                use_threads=False,
                block_size=BLOCK_BYTES,
                skip_rows=header.row,
                column_names=names,
                encoding=encoding,
            ),
            csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=malformed,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.binary())),
        )
        row = header.row + 1
        for block in reader:
            if not len(block):
                continue
            skipped[:] = [number for number in skipped if number >= row]
            rows = np.arange(row, row + len(block) + len(skipped))
            rows = rows[~np.isin(rows, skipped)][: len(block)]
            row = int(rows[-1]) + 1
            for column in block.columns:
                for number in rows[_swallows_rows(column, separator, len(names))]:
                    problems.append(Problem(int(number), None, "a quotation mark is never closed"))
            filled = sum(pc.binary_length(column).to_numpy() for column in block.columns) > 0
            block = block.select(list(positions.values())).rename_columns(list(positions))
            yield block.append_column("row", pa.array(rows)).filter(filled)


def _swallows_rows(column: pa.Array, separator: str, width: int) -> np.ndarray:
    """Which cells hold a whole further row, as Arrow reads on from an open quotation mark."""
    data = column.buffers()[2].to_pybytes()
    if b"\n" not in data and b"\r" not in data:
        return np.zeros(len(column), bool)
    row = rf"[\r\n]([^{separator}\r\n]*[{separator}]){{{min(width - 1, 100)}}}"
    return np.asarray(pc.match_substring_regex(column, row))


def _joined(blocks: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    held: list[pa.RecordBatch] = []
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) >= BATCH_ROWS:
            batch, held = pa.concat_batches(held), []
            yield batch
    if sum(map(len, held)):
        yield pa.concat_batches(held)
