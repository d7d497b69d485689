"""Whole Arrow columns to their types. A converter raises ValueError if any value is bad."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finance_assets.errors import Invalid
from finance_assets.intake.cells import CONTROL, MAX_TEXT_CHARS, fault_of
from finance_assets.intake.notation import Notation
from finance_assets.messages import Message, Remedy

Converter = Callable[[pa.Array], pa.Array]

INSTANT = pa.timestamp("us", "UTC")
_TEXT = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.null())
_UUID = "^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$"
_LOOSE_UUID = r"^\{?([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})\}?$"
_NO_ZONE = Message("has no time zone, so it is ambiguous; end it with Z or an offset such as -05:00")


class WrongType(Invalid):
    """The column's type is at fault, not one of its values."""


def bad_values(values: pa.Array, convert: Converter, start: int = 0) -> Iterator[tuple[int, Message]]:
    """The position of each bad value and its cause, found by halving, so good files pay nothing."""
    try:
        convert(values)
    except ValueError as error:
        if len(values) == 1:
            yield start, fault_of(error)
        else:
            half = len(values) // 2
            yield from bad_values(values[:half], convert, start)
            yield from bad_values(values[half:], convert, start + half)


def plain(values: pa.Array) -> pa.Array:
    """Without the wrappers that Parquet writers choose."""
    if isinstance(values, pa.ExtensionArray):
        return values.storage
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def _all(holds: pa.Array) -> bool:
    return bool(pc.all(holds, min_count=0).as_py())


def require(holds: pa.Array, cause: Message) -> None:
    if not _all(holds):
        raise Invalid(cause)


def _cast(values: pa.Array, to: pa.DataType, cause: Message) -> pa.Array:
    try:
        return values.cast(to)
    except pa.ArrowInvalid:
        raise Invalid(cause) from None


def _trimmed(values: pa.Array) -> pa.Array:
    kind = values.type
    if not (kind in _TEXT or pa.types.is_integer(kind) or pa.types.is_fixed_size_binary(kind)):
        raise WrongType(Message("values of type {kind} cannot be read here", kind=kind))
    cause = Message("is not UTF-8", remedy=Remedy("for a CSV file, name its --encoding"))
    try:
        values = values.cast(pa.string())
        values.validate(full=True)
    except pa.ArrowInvalid:
        raise Invalid(cause) from None
    values = pc.utf8_trim_whitespace(values)
    filled = pc.not_equal(values, "")
    return values if _all(filled) else pc.if_else(filled, values, None)


def text(values: pa.Array) -> pa.Array:
    values = _trimmed(values)
    if not _all(pc.ascii_is_printable(values)):
        require(pc.invert(pc.match_substring_regex(values, CONTROL)), Message("holds a control character"))
        values = pc.replace_substring(pc.utf8_normalize(values, "NFC"), "\N{NO-BREAK SPACE}", " ")
    require(
        pc.less_equal(pc.utf8_length(values), MAX_TEXT_CHARS),
        Message("is over {most:,} characters", most=MAX_TEXT_CHARS),
    )
    return values


def upper_case(values: pa.Array) -> pa.Array:
    return pc.utf8_upper(text(values))


def keyword(pattern: str, cause: Message) -> Converter:
    def convert(values: pa.Array) -> pa.Array:
        values = upper_case(values)
        require(pc.match_substring_regex(pc.unique(values), pattern), cause)
        return values

    return convert


currency = keyword("^[A-Z]{3}$", Message("is not a three-letter currency code such as USD"))


def uuid(values: pa.Array) -> pa.Array:
    """In lower case, with hyphens."""
    if values.type in (pa.binary(), pa.large_binary()) and _all(pc.equal(pc.binary_length(values), 16)):
        values = values.cast(pa.binary(16))
    if values.type == pa.binary(16):
        return _spell_uuids(values)
    values = pc.ascii_lower(_trimmed(values))
    if not _all(pc.match_substring_regex(values, _UUID)):
        require(pc.match_substring_regex(values, _LOOSE_UUID), Message("is not a UUID"))
        values = pc.replace_substring_regex(values, _LOOSE_UUID, r"\1-\2-\3-\4-\5")
    return values


def _spell_uuids(values: pa.Array) -> pa.Array:
    raw = values.buffers()[1].slice(values.offset * 16, len(values) * 16).to_pybytes()
    digits = np.frombuffer(raw.hex().encode(), np.uint8).reshape(-1, 32)
    spelt = np.ascontiguousarray(np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1))
    spelt = pa.Array.from_buffers(pa.binary(36), len(values), [None, pa.py_buffer(spelt)])
    return pc.if_else(values.is_valid(), spelt.cast(pa.string()), None)


def integer(values: pa.Array) -> pa.Array:
    cause = Message("is not a whole number in plain digits that fits in 64 bits")
    # Data frames store ids with gaps as floats. Those below 2^53 are exact.
    if pa.types.is_float64(values.type):
        require(pc.less(pc.abs(values), 2.0**53), cause)
    elif not (pa.types.is_integer(values.type) or pa.types.is_decimal(values.type)):
        values = _trimmed(values)
        if not _all(pc.ascii_is_decimal(values)):
            require(pc.match_substring_regex(values, r"^[-+]?[0-9]+(\.0)?$"), cause)
            values = pc.replace_substring_regex(values, r"^\+|\.0$", "")
    return _cast(values, pa.int64(), cause)


def minor_units(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        raise WrongType(
            Message("amounts are stored as floats, which may have lost digits; export them as integers")
        )
    values = integer(values)
    require(
        pc.greater_equal(values, 0), Message("is negative; swap the debit and the credit account instead")
    )
    return values


def major_units(to: pa.DataType, decimal_comma: bool) -> Converter:
    """Amounts as the decimal type `to`, exactly or not at all."""
    cause = Message(
        "has more than {decimals} decimals, or more than {digits} digits before them",
        decimals=to.scale,
        digits=to.precision - to.scale,
    )

    def convert(values: pa.Array) -> pa.Array:
        if pa.types.is_floating(values.type):
            return _float_units(values, to.scale).cast(pa.decimal128(to.precision, 0)).view(to)
        if pa.types.is_integer(values.type):
            values = values.cast(pa.decimal128(20, 0))
        elif not pa.types.is_decimal(values.type):
            values = _trimmed(values)
            mark = "," if decimal_comma else "."
            is_plain = pc.match_substring_regex(values, rf"^[-+]?[0-9]{{1,19}}([{mark}][0-9]{{1,18}})?$")
            require(is_plain, Message("is not a number such as -1234{mark}56", mark=mark))
            values = pc.replace_substring(values, ",", ".") if decimal_comma else values
        return _cast(values, to, cause)

    return convert


def _float_units(values: pa.Array, decimals: int) -> pa.Array:
    """Multiples of 10^-decimals. A float stands for one decimal number only if that has 15 digits or fewer."""
    if not pa.types.is_float64(values.type):
        raise WrongType(
            Message("amounts are stored as short floats, which lose cents; export them as decimals")
        )
    size = pc.abs(values)
    require(pc.less(size, 1e13), Message("is not a number that a float holds to the cent; export decimals"))
    scale = pc.if_else(pc.less(size, 10.0 ** (15 - decimals)), 10.0**decimals, 100.0)
    units = pc.floor(pc.add(pc.multiply(values, scale), 0.5))
    cause = Message(
        "is not exactly a number of at most {decimals} decimals and 15 digits; export decimals",
        decimals=decimals,
    )
    require(pc.equal(pc.divide(units, scale), values), cause)
    return pc.multiply(units.cast(pa.int64()), pc.divide(10.0**decimals, scale).cast(pa.int64()))


def instant(values: pa.Array) -> pa.Array:
    cause = Message("is not an instant such as 2024-12-31T23:59:59-05:00")
    if pa.types.is_timestamp(values.type):
        if not values.type.tz:
            raise WrongType(
                Message("the timestamps have no time zone, so they are ambiguous; export them in UTC")
            )
        if values.type.unit == "ns":
            values = pc.floor_temporal(values.cast(pa.timestamp("ns", "UTC")), unit="microsecond")
        return _in_range(_cast(values, INSTANT, cause))
    values = _trimmed(values)
    with suppress(pa.ArrowInvalid):
        return _in_range(values.cast(INSTANT))
    for pattern, replacement in (r"(\.\d{6})\d+", r"\1"), (" ?(UTC|Z)$", "Z"), (" ([-+][0-9:]+)$", r"\1"):
        values = pc.replace_substring_regex(pc.ascii_upper(values), pattern, replacement)
    require(pc.invert(pc.match_substring_regex(values, r"^\d+[-/.]\d+[-/.]\d+([T ][\d:.]+)?$")), _NO_ZONE)
    return _in_range(_cast(values, INSTANT, cause))


def day(notation: Notation[date]) -> Converter:
    def convert(values: pa.Array) -> pa.Array:
        if pa.types.is_timestamp(values.type) and not values.type.tz:
            require(
                pc.equal(pc.floor_temporal(values, unit="day"), values),
                Message("has a time; give the date alone"),
            )
        elif not pa.types.is_date(values.type):
            encoded = _trimmed(values).dictionary_encode()
            written = encoded.dictionary.to_pylist()
            notation.learn(written)
            values = pa.array(map(notation.parse, written), pa.date32()).take(encoded.indices)
        return _in_range(_cast(values, pa.date32(), Message("has a time; give the date alone")))

    return convert


def _in_range(values: pa.Array) -> pa.Array:
    ends = pa.array(["1900-01-01", "9999-01-01"]).cast(pa.date32()).cast(values.type)
    within = pc.and_(pc.greater_equal(values, ends[0]), pc.less(values, ends[1]))
    require(within, Message("is not between the years 1900 and 9998"))
    return values
