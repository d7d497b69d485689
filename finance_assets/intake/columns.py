"""A batch's raw column in its type, with its problems named by row."""

from itertools import islice

import pyarrow as pa

from finance_assets.errors import Problem
from finance_assets.intake import vectors
from finance_assets.intake.cells import said_of
from finance_assets.messages import Message

MAX_PROBLEMS = 200


def is_hopeless(problems: list[Problem]) -> bool:
    """Whether reading on would only say more of the same."""
    return len(problems) >= MAX_PROBLEMS or any(problem.row is None for problem in problems)


def typed_column(
    raw: pa.RecordBatch,
    field: pa.Field,
    convert: vectors.Converter,
    problems: list[Problem],
    required: bool,
    is_personal: bool = False,
) -> pa.Array | None:
    """The column in its type, or None once its faults are added to `problems`."""
    name = field.name
    values = vectors.plain(raw[name]) if name in raw.schema.names else pa.nulls(len(raw))
    try:
        empty = values.null_count == len(values)  # whatever type its writer gave it
        typed = pa.nulls(len(values), field.type) if empty else convert(values)
    except vectors.WrongType as error:
        problems.append(Problem(None, name, error.message))
        return None
    except ValueError:
        for index, cause in islice(vectors.bad_values(values, convert), MAX_PROBLEMS):
            said = _said_of(values, index, cause, is_personal)
            problems.append(Problem(raw["row"][index].as_py(), name, said))
        return None
    if required and typed.null_count:
        problems += problems_where(raw, typed.is_null(), name, Message("it is empty"))
    return typed


def problems_where(raw: pa.RecordBatch, wrong: pa.Array, name: str, cause: Message) -> list[Problem]:
    return [Problem(row, name, cause) for row in raw["row"].filter(wrong)[:MAX_PROBLEMS].to_pylist()]


def _said_of(values: pa.Array, index: int, fault: Message, is_personal: bool) -> Message:
    try:
        value = values[index].as_py()
    except (ValueError, OverflowError):  # bad UTF-8, or a year that Python cannot hold
        return Message("the value {fault}", fault=fault)
    return said_of(value.decode(errors="replace") if isinstance(value, bytes) else value, fault, is_personal)
