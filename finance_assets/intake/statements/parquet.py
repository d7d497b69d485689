"""Statements of millions of rows, such as a payment gateway's, checked and typed a batch at a time."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from finance_assets.errors import BadFile, Problem
from finance_assets.intake import vectors
from finance_assets.intake.batches import parquet_batches, parquet_headings
from finance_assets.intake.columns import is_hopeless, problems_where, typed_column
from finance_assets.intake.headers import Layout, unreadable
from finance_assets.intake.notation import Notation, date_readings
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.statements import tables, values
from finance_assets.intake.statements.reading import MAX_CURRENCIES
from finance_assets.ledger.bank.records import LINES, Statement

LAYOUT = Layout(
    required={"reference": tables.LAYOUT.columns["reference"]},
    optional={
        "amount_minor": "",
        **{
            name: tables.LAYOUT.columns[name]
            for name in ("amount", "date", "description", "direction", "type", "currency")
        },
    },
)
_TYPES = {"amount": values.AMOUNT, "date": pa.date32()}
_REQUIRED = ("amount", "date", "direction", "currency")  # on every row, if the file has the column


def read_parquet(path: Path, options: ReadOptions, undated: date | None) -> list[Statement]:
    """Only the currencies are read now. The rest is checked as each statement's lines are taken."""
    headings = parquet_headings(path, LAYOUT)
    if headings.pop("amount_minor", None) and "amount" not in headings:
        raise unreadable(path, "amount_minor depends on the currency's decimals; give amount, in major units")
    if "amount" not in headings:
        raise unreadable(
            path, "no column amount; the columns should be reference,amount,[date],[description]"
        )
    day = None if "date" in headings else undated or _named_day(path)
    return [
        Statement(_lines(path, options, headings, day, currency), currency, through=day)
        for currency in _currencies(path, headings) or (None,)
    ]


def _named_day(path: Path) -> date:
    for name in path.name, path.absolute().parent.name:
        if days := set(re.findall(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)", name)):
            with suppress(ValueError):
                [day] = days
                return date.fromisoformat(day)
            break
    raise unreadable(path, "it has no date column, nor one date in its name or its folder's; give --through")


def _currencies(path: Path, headings: Mapping[str, str]) -> list[str]:
    found: dict[str, None] = {}
    if "currency" in headings:
        raw = parquet_batches(path, {"currency": headings["currency"]})
        for batch in _typed(path, raw, {"currency": vectors.currency}, []):
            found |= dict.fromkeys(pc.unique(batch["currency"]).to_pylist())
            if len(found) > MAX_CURRENCIES:
                raise unreadable(path, f"it has more than {MAX_CURRENCIES} currencies")
    return list(found)


def _lines(
    path: Path, options: ReadOptions, headings: Mapping[str, str], day: date | None, currency: str | None
) -> Iterator[pa.RecordBatch]:
    converters = {
        "amount": vectors.major_units(values.AMOUNT, options.decimal == "comma"),
        "date": _days(options),
        "reference": _references,
        "description": _descriptions,
        "direction": _directions(values.direction),
        "type": _directions(values.direction_if_any),
        "currency": vectors.currency,
    }
    problems: list[Problem] = []
    unsigned = values.UnsignedDebits()
    for batch in _typed(path, parquet_batches(path, headings), converters, problems):
        if "direction" in headings:
            batch = _directed(batch, problems)
        elif "type" in headings:
            _note_signs(batch, unsigned)
        if currency:
            batch = batch.filter(pc.equal(batch["currency"], currency))
        if len(batch) and not problems:
            days = pa.repeat(day, len(batch)) if day else batch["date"]
            words = [
                batch[name].fill_null("") if name in headings else pa.repeat("", len(batch))
                for name in ("reference", "description")
            ]
            fees, empty = pa.repeat(pa.scalar(0, values.AMOUNT), len(batch)), pa.repeat("", len(batch))
            columns = [batch["row"], days, batch["amount"], *words, fees, empty, empty]
            yield pa.record_batch(columns, schema=LINES)
    if unsigned.row:
        raise BadFile(path, [Problem(unsigned.row, headings["type"], values.UNSIGNED_TYPE)])


def _typed(
    path: Path,
    batches: Iterable[pa.RecordBatch],
    converters: Mapping[str, vectors.Converter],
    problems: list[Problem],
) -> Iterator[pa.RecordBatch]:
    """The batches that are sound. Raises at the end if there are problems, the caller's included."""
    for raw in batches:
        known, columns = len(problems), {"row": raw["row"]}
        for name in raw.schema.names[:-1]:
            field = pa.field(name, _TYPES.get(name, pa.string()))
            columns[name] = typed_column(raw, field, converters[name], problems, name in _REQUIRED)
        if len(problems) == known:
            yield pa.record_batch(columns)
        if is_hopeless(problems):
            break
    if problems:
        raise BadFile(path, problems)


def _directed(batch: pa.RecordBatch, problems: list[Problem]) -> pa.RecordBatch:
    amounts, is_credit = batch["amount"], pc.equal(batch["direction"], "CRDT")
    negative_credits = pc.and_(is_credit, pc.less(pc.sign(amounts), 0))
    problems += problems_where(batch, negative_credits, "amount", values.NEGATIVE_CREDIT)
    signed = pc.if_else(is_credit, amounts, pc.negate(pc.abs(amounts)))
    return batch.set_column(batch.schema.get_field_index("amount"), "amount", signed)


def _note_signs(batch: pa.RecordBatch, unsigned: values.UnsignedDebits) -> None:
    """The first row of each sign and type stands for the others."""
    signs = pa.table({"row": batch["row"], "sign": pc.sign(batch["amount"]), "type": batch["type"]})
    for first in signs.group_by(["sign", "type"], use_threads=False).aggregate([("row", "min")]).to_pylist():
        unsigned.note(first["row_min"], first["sign"], first["type"])


def _days(options: ReadOptions) -> vectors.Converter:
    to_days = vectors.day(Notation(date_readings, "--date-order", options.date_order))

    def convert(column: pa.Array) -> pa.Array:
        if pa.types.is_timestamp(column.type):
            is_zoned, column = bool(column.type.tz), pc.local_timestamp(column)
            midnights = pc.floor_temporal(column, unit="day")
            if is_zoned and not midnights.equals(column):
                raise vectors.WrongType("it holds instants, whose day depends on the time zone; export dates")
            column = midnights
        return to_days(column)

    return convert


def _references(column: pa.Array) -> pa.Array:
    column = _cut(vectors.text(column), values.MAX_REFERENCE_CHARS)
    return pc.if_else(pc.match_substring_regex(column, values.PLACEHOLDER, ignore_case=True), "", column)


def _descriptions(column: pa.Array) -> pa.Array:
    return _cut(vectors.text(column), values.MAX_DESCRIPTION_CHARS)


def _cut(column: pa.Array, chars: int) -> pa.Array:
    is_long = (pc.max(pc.binary_length(column)).as_py() or 0) > chars
    return pc.utf8_slice_codeunits(column, 0, chars) if is_long else column


def _directions(parse: Callable[[str], str | None]) -> vectors.Converter:
    def convert(column: pa.Array) -> pa.Array:
        encoded = vectors.text(column).dictionary_encode()
        return pa.array(map(parse, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)

    return convert
