"""Statements of millions of rows, such as a payment gateway's, checked and typed a batch at a time."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from finance_assets.errors import BadFile, Invalid, Problem
from finance_assets.intake import vectors
from finance_assets.intake.batches import parquet_batches, parquet_header
from finance_assets.intake.columns import is_hopeless, problems_where, typed_column
from finance_assets.intake.headers import Header, unreadable
from finance_assets.intake.notation import Notation, date_readings
from finance_assets.intake.options import ReadOptions, Seen
from finance_assets.intake.statements import values
from finance_assets.intake.statements.amounts import GIVEN_BACK_OR_COST
from finance_assets.intake.statements.columns import STATEMENT, TYPES
from finance_assets.intake.statements.reading import MAX_CURRENCIES
from finance_assets.intake.unknown import Content, UnknownColumn
from finance_assets.intake.words import DIRECTIONS, STATUSES, Vocabulary
from finance_assets.messages import Message, Remedy
from finance_assets.reconcile.records import LINES, Statement

FIGURES = ("amount", "fee", "net")
_OPTIONAL = (*FIGURES, "date", "description", "direction", "type", "currency", "status", "payout")
PARQUET = replace(
    STATEMENT,
    required={"reference": STATEMENT.columns["reference"]},
    optional={"amount_minor": "", **{name: STATEMENT.columns[name] for name in _OPTIONAL}},
    several=FIGURES,
)
_TYPES = {**dict.fromkeys(FIGURES, values.AMOUNT), "date": pa.date32()}
_REQUIRED = ("date", "direction", "currency")  # on every row, if the file has the column
UNKNOWN = "unknown"
_ZERO = pa.scalar(Decimal(0), values.AMOUNT)


def read_parquet(path: Path, options: ReadOptions, undated: date | None) -> list[Statement]:
    """Only the currencies are read now. The rest is checked as each statement's lines are taken."""
    header = parquet_header(path, options, PARQUET, _holds)
    has_minor = header.sources.pop("amount_minor", None)
    if not header.sources.keys() & {"amount", "net"}:
        minor = Message("amount_minor depends on the currency's decimals; give amount, in major units")
        raise unreadable(path, minor if has_minor else header.lacks("amount"))
    day = None if "date" in header.sources else undated or _named_day(path)
    return [
        Statement(_lines(path, header, options.seen[-1], day, currency), currency, through=day)
        for currency in _currencies(path, header) or (None,)
    ]


def _holds(header: Header, column: UnknownColumn) -> Content | None:
    """Gross, fee and net prove each other."""
    held = column.holds()
    return None if held is Content.NUMBERS and set(FIGURES) <= header.sources.keys() else held


def _named_day(path: Path) -> date:
    for name in path.name, path.absolute().parent.name:
        if days := set(re.findall(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)", name)):
            with suppress(ValueError):
                [day] = days
                return date.fromisoformat(day)
            break
    remedy = Remedy("give --through", desk="give its day under “Through”")
    raise unreadable(
        path, Message("it has no date column, nor one date in its name or its folder's", remedy=remedy)
    )


def _currencies(path: Path, header: Header) -> list[str]:
    found: dict[str, None] = {}
    if "currency" in header.sources:
        raw = parquet_batches(path, {"currency": header.heading("currency")})
        for batch in _typed(path, raw, {"currency": vectors.currency}, []):
            found |= dict.fromkeys(pc.unique(batch["currency"]).to_pylist())
            if len(found) > MAX_CURRENCIES:
                raise unreadable(path, Message("it has more than {most} currencies", most=MAX_CURRENCIES))
    return list(found)


def _lines(
    path: Path, header: Header, seen: Seen, day: date | None, currency: str | None
) -> Iterator[pa.RecordBatch]:
    options, names = header.options, header.sources.keys()
    is_settlement = bool(names & {"net", "payout"})
    converters = {
        **dict.fromkeys(FIGURES, vectors.major_units(values.AMOUNT, options.decimal == "comma")),
        "date": _days(options),
        "reference": _references,
        "payout": _references,
        "description": _descriptions,
        "direction": _meanings(Vocabulary(DIRECTIONS, seen), must_know=True),
        "status": _meanings(Vocabulary(STATUSES, seen), must_know=True),
        "type": _meanings(Vocabulary(TYPES if is_settlement else DIRECTIONS, seen), otherwise=UNKNOWN),
        "currency": vectors.currency,
    }
    headings = {
        _key(name, number): header.headings[source.position]
        for name, sources in header.sources.items()
        for number, source in enumerate(sources)
    }
    problems: list[Problem] = []
    unsigned = values.UnsignedDebits()
    for batch in _typed(path, parquet_batches(path, headings), converters, problems):
        if "status" in names:
            batch = batch.filter(pc.not_equal(batch["status"], "skip").fill_null(True))
        amounts, fees = _figures(batch, header, problems)
        if "direction" in names:
            amounts = _directed(batch, amounts, problems)
        elif "type" in names:
            _note_signs(batch, amounts, unsigned, ["out"] if is_settlement else ["out", UNKNOWN])
        if len(batch) and not problems:
            lines = _as_lines(
                batch, pc.negate(amounts) if header.layout.invert else amounts, fees, day, is_settlement
            )
            lines = lines.filter(pc.equal(batch["currency"], currency)) if currency else lines
            if len(lines):
                yield lines
    if unsigned.row and not header.layout.invert:
        raise BadFile(path, [Problem(unsigned.row, header.heading("type"), values.UNSIGNED_TYPE)])


def _summed(batch: pa.RecordBatch, header: Header, name: str) -> pa.Array:
    """Null where each of its sources is."""
    parts = []
    for number, source in enumerate(header.sources.get(name, [])):
        column = batch[_key(name, number)]
        parts.append(pc.negate(column) if source.is_turned else column)
    if not parts:
        return pa.nulls(len(batch), values.AMOUNT)
    return reduce(lambda one, other: pc.coalesce(_plus(one, other), one, other), parts)


def _key(name: str, number: int) -> str:
    """A column's further sources are named `fee 1`, `fee 2` and so on."""
    return f"{name} {number}" if number else name


def _plus(one: pa.Array, other: pa.Array) -> pa.Array:
    return pc.add(one, other).cast(values.AMOUNT)


def _figures(batch: pa.RecordBatch, header: Header, problems: list[Problem]) -> tuple[pa.Array, pa.Array]:
    """The gross amounts and the fees. Any two of those and the net give the third."""
    gross, fees, net = (_summed(batch, header, name) for name in FIGURES)
    fees = fees.fill_null(_ZERO)
    if "net" in header.sources:
        gross = pc.coalesce(gross, _plus(net, fees))
        stated, fees = fees, pc.coalesce(_plus(gross, pc.negate(net)), fees)
        if "fee" in header.sources:
            wrong = pc.not_equal(pc.abs(stated), pc.abs(fees))
            problems += problems_where(batch, wrong, "net", Message("it is not the gross less the fee"))
    elif "fee" in header.sources and "fee" not in header.stated:
        cause = Message(
            "it is negative",
            remedy=Remedy(
                "give --column fee=HEADING for a refund, or --column fee=-HEADING for a cost",
                desk=GIVEN_BACK_OR_COST.desk,
            ),
        )
        problems += problems_where(batch, pc.less(fees, _ZERO), "fee", cause)[:1]
    if gross.null_count:
        problems += problems_where(batch, gross.is_null(), "amount", Message("it is empty"))
    return gross, fees


def _as_lines(
    batch: pa.RecordBatch, amounts: pa.Array, fees: pa.Array, day: date | None, is_settlement: bool
) -> pa.RecordBatch:
    def text(name: str) -> pa.Array:
        return batch[name].fill_null("") if name in batch.schema.names else pa.repeat("", len(batch))

    kinds, references = text(""), text("reference")
    if is_settlement:
        kinds = pc.if_else(pc.is_in(text("type"), pa.array(["fee", "payout"])), text("type"), "")
        references = pc.if_else(
            pc.and_(pc.equal(kinds, "payout"), pc.equal(references, "")), text("payout"), references
        )
    days = pa.repeat(day, len(batch)) if day else batch["date"]
    columns = [batch["row"], days, amounts, references, text("description"), fees, kinds, text("payout")]
    return pa.record_batch(columns, schema=LINES)


def _typed(
    path: Path,
    batches: Iterable[pa.RecordBatch],
    converters: Mapping[str, vectors.Converter],
    problems: list[Problem],
) -> Iterator[pa.RecordBatch]:
    """The batches that are sound. Raises at the end if there are problems, the caller's included."""
    for raw in batches:
        known, columns = len(problems), {"row": raw["row"]}
        for key in raw.schema.names[:-1]:
            name = key.split()[0]
            field = pa.field(key, _TYPES.get(name, pa.string()))
            columns[key] = typed_column(raw, field, converters[name], problems, name in _REQUIRED)
        if len(problems) == known:
            yield pa.record_batch(columns)
        if is_hopeless(problems):
            break
    if problems:
        raise BadFile(path, problems)


def _directed(batch: pa.RecordBatch, amounts: pa.Array, problems: list[Problem]) -> pa.Array:
    is_credit = pc.equal(batch["direction"], "in")
    problems += problems_where(
        batch, pc.and_(is_credit, pc.less(amounts, _ZERO)), "amount", values.NEGATIVE_CREDIT
    )
    return pc.if_else(is_credit, amounts, pc.negate(pc.abs(amounts)))


def _note_signs(
    batch: pa.RecordBatch, amounts: pa.Array, unsigned: values.UnsignedDebits, outgoing: list[str]
) -> None:
    """The first row of each sign and type stands for the others."""
    signs = pa.table({"row": batch["row"], "sign": pc.sign(amounts.fill_null(_ZERO)), "type": batch["type"]})
    for first in signs.group_by(["sign", "type"], use_threads=False).aggregate([("row", "min")]).to_pylist():
        direction = None
        if first["type"] in outgoing:
            direction = "DBIT"
        elif first["type"] == "in":
            direction = "CRDT"
        unsigned.note(first["row_min"], first["sign"], direction)


def _days(options: ReadOptions) -> vectors.Converter:
    to_days = vectors.day(Notation(date_readings, "--date-order", options.date_order))

    def convert(column: pa.Array) -> pa.Array:
        if pa.types.is_timestamp(column.type):
            is_zoned, column = bool(column.type.tz), pc.local_timestamp(column)
            midnights = pc.floor_temporal(column, unit="day")
            if is_zoned and not midnights.equals(column):
                raise vectors.WrongType(
                    Message("it holds instants, whose day depends on the time zone; export dates")
                )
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


def _meanings(
    vocabulary: Vocabulary, must_know: bool = False, otherwise: str | None = None
) -> vectors.Converter:
    def meaning(word: str) -> str | None:
        if not (found := vocabulary.get(word)) and must_know:
            raise Invalid(vocabulary.question(word))
        return found or otherwise

    def convert(column: pa.Array) -> pa.Array:
        encoded = vectors.text(column).dictionary_encode()
        return pa.array(map(meaning, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)

    return convert
