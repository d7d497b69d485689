"""A Parquet or CSV file of any size as batches of raw columns, in flat memory."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from finance_assets.errors import BadFile, Problem
from finance_assets.intake.cells import fault_of
from finance_assets.intake.headers import FileKind, Header, unreadable
from finance_assets.intake.options import NAME_THE_ENCODING, ReadOptions, Seen
from finance_assets.intake.sheets import WORKBOOK_SIGNATURES, decode, find_separator, first_bytes
from finance_assets.intake.unknown import SAMPLE_CELLS, Content, UnknownColumn, questions
from finance_assets.messages import Message

PARQUET_SIGNATURE = b"PAR1"
BATCH_ROWS = 50_000  # twice this takes some 50 MB more for little speed
HEAD_BYTES = 2**20
# Arrow reads some thirty blocks ahead, so blocks are small and are joined into batches afterwards.
BLOCK_BYTES = 2**18


def read_batches(
    path: Path, options: ReadOptions, kind: FileKind, problems: list[Problem]
) -> Iterator[pa.RecordBatch]:
    """The kind's columns that the file has, and `row`. Malformed rows are added to `problems`."""
    head = first_bytes(path, HEAD_BYTES)
    if head.startswith(WORKBOOK_SIGNATURES):
        raise unreadable(path, Message("it is a workbook or an archive; save it as CSV or Parquet"))
    if head.startswith(PARQUET_SIGNATURE):
        header = parquet_header(path, options, kind)
        yield from parquet_batches(path, {name: header.heading(name) for name in header.sources})
    else:
        with _refusing_damage(path):
            yield from _joined(_csv(path, head, options, kind, problems))


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        cause = Message(
            "its text cannot be decoded ({reason})", reason=fault_of(error), remedy=NAME_THE_ENCODING
        )
        raise unreadable(path, cause) from None
    except (pa.ArrowException, OSError) as error:
        raise unreadable(
            path, Message("it is damaged or cut short ({reason}); export it again", reason=fault_of(error))
        ) from None


def parquet_header(
    path: Path,
    options: ReadOptions,
    kind: FileKind,
    holds: Callable[[Header, UnknownColumn], Content | None] | None = None,
) -> Header:
    """Raises if a column needs a decision. `holds` is for a reader that can prove its amounts."""
    with _refusing_damage(path), parquet.ParquetFile(path) as file:
        header = Header(0, file.schema_arrow.names, kind, options)
    unknown = _UnknownColumns(path, header, header.accept(path))
    if header.unknown:
        for batch in parquet_batches(path, {str(at): header.headings[at] for at in header.unknown}):
            if unknown.add(batch):
                break
    unknown.ask(partial(holds, header) if holds else UnknownColumn.holds)
    return header


class _UnknownColumns:
    """Sampled from batches whose columns are named by their positions."""

    def __init__(self, path: Path, header: Header, seen: Seen) -> None:
        self.path, self.header, self.seen = path, header, seen
        self.columns = {
            str(position): UnknownColumn(header.headings[position]) for position in header.unknown
        }

    def add(self, batch: pa.RecordBatch) -> bool:
        """True once it has seen enough of each."""
        for name, column in self.columns.items():
            if column.is_sampled or pa.types.is_nested(batch[name].type):
                continue
            values = batch[name].storage if isinstance(batch[name], pa.ExtensionArray) else batch[name]
            if pa.types.is_temporal(values.type):
                column.size = SAMPLE_CELLS
                continue
            for found in pc.value_counts(values.drop_null())[:SAMPLE_CELLS].to_pylist():
                value = found["values"]
                column.add(
                    0,
                    value.decode(errors="replace") if isinstance(value, bytes) else str(value),
                    found["counts"],
                )
        return all(column.is_sampled for column in self.columns.values())

    def ask(self, holds: Callable[[UnknownColumn], Content | None] = UnknownColumn.holds) -> None:
        if problems := questions(self.path, self.header, self.seen, self.columns.values(), holds):
            raise BadFile(self.path, problems)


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
    path: Path, head: bytes, options: ReadOptions, kind: FileKind, problems: list[Problem]
) -> Iterator[pa.RecordBatch]:
    if len(head) == HEAD_BYTES:  # end on a whole character, in UTF-16 too
        end = max(head.rfind(b"\n"), head.rfind(b"\r"))
        head = head[: end + end % 2]
    text, encoding = decode(path, head, options.encoding)
    separator, header = find_separator(text, kind, options)
    positions = {name: found[0].position for name, found in header.sources.items()}
    unknown = _UnknownColumns(path, header, header.accept(path))
    is_decided = False
    names = [str(index) for index in range(len(header.headings))]
    skipped: list[int] = []

    def malformed(row: csv.InvalidRow) -> str:
        skipped.append(row.number)
        if row.text.replace(separator, "").strip():
            cause = Message(
                "the header has {expected} cells and this row {found}",
                expected=row.expected_columns,
                found=row.actual_columns,
            )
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
                    problems.append(Problem(int(number), None, Message("a quotation mark is never closed")))
            if not is_decided and unknown.add(block):
                is_decided = True
                unknown.ask()
            filled = sum(pc.binary_length(column).to_numpy() for column in block.columns) > 0
            block = block.select(list(positions.values())).rename_columns(list(positions))
            yield block.append_column("row", pa.array(rows)).filter(filled)
    if not is_decided:
        unknown.ask()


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
