"""Decodes PostgreSQL's `pgoutput` messages (protocol 1, binary values) into Arrow.

A batch is read column by column, every row at once, so that no Python code runs for each value.
"""

import struct
from array import array
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

BEGIN, COMMIT, RELATION, TYPE, INSERT, UPDATE, DELETE, TRUNCATE = b"BCRYIUDT"
NEW, NULL, UNCHANGED, PRESENT = b"Nnub"
TUPLE_AT = 6  # after the message's kind, the relation's id and the tuple's kind

BUILT_IN_TYPES = {
    **{16: "bool", 20: "int8", 21: "int2", 23: "int4", 25: "text", 1042: "bpchar", 1043: "varchar"},
    **{1082: "date", 1184: "timestamptz", 2950: "uuid"},
}
EPOCH_DAYS = 10957  # Postgres counts from 2000, Arrow from 1970
NUMBERS = {  # as sent, what to add, as inserted
    "bool": ("u1", 0, pa.uint8()),
    "int2": (">i2", 0, pa.int16()),
    "int4": (">i4", 0, pa.int32()),
    "int8": (">i8", 0, pa.int64()),
    "date": (">i4", EPOCH_DAYS, pa.date32()),
    "timestamptz": (">i8", EPOCH_DAYS * 86_400_000_000, pa.timestamp("us", "UTC")),
}


class Column(NamedTuple):
    name: str
    type: str
    is_key: bool


Relation = tuple[Column, ...]
# Gives a column's present value in binary, for the row whose key columns have these binary values.
Lookup = Callable[[Column, Mapping[Column, bytes]], bytes | None]


def read_type(message: bytes) -> tuple[int, str]:
    """A domain is announced by its base type's name. An enum's values are sent as text."""
    schema, name, _ = message[5:].split(b"\0")
    return int.from_bytes(message[1:5]), "text" if schema else name.decode()


def read_relation(message: bytes, types: Mapping[int, str]) -> tuple[int, Relation]:
    rest = message[5:].split(b"\0", 2)[2][3:]
    columns = []
    while rest:
        is_key, (name, rest) = bool(rest[0] & 1), rest[1:].split(b"\0", 1)
        if (oid := int.from_bytes(rest[:4])) not in types:
            raise TypeError(f"The column {name.decode()} has a type that the CDC reader cannot decode")
        columns.append(Column(name.decode(), types[oid], is_key))
        rest = rest[8:]
    return int.from_bytes(message[1:5]), tuple(columns)


def split_update(message: bytes, relation: Relation, lookup: Lookup) -> Iterator[bytes]:
    """An update as an insert, after a delete if it changed the key."""
    values, end = _values(message, TUPLE_AT)
    if message[5] != NEW:
        if message[5:6] == b"K":
            yield b"D" + message[1:end]
        values, _ = _values(message, end + 1)
    key = {column: value[5:] for column, value in zip(relation, values, strict=True) if column.is_key}
    for index, value in enumerate(values):
        if value[0] == UNCHANGED:  # Postgres does not repeat a long value that it stores out of line
            found = lookup(relation[index], key)
            values[index] = b"n" if found is None else b"b" + len(found).to_bytes(4) + found
    yield b"I" + message[1:5] + b"N" + len(values).to_bytes(2) + b"".join(values)


class Batch:
    """Insert and delete messages, end to end: a Python object for each would double their size."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.starts = array("q")
        self.lsns = array("Q")

    def add(self, message: bytes, lsn: int) -> None:
        self.starts.append(len(self.data))
        self.lsns.append(lsn)
        self.data += message

    def tables(self, relations: Mapping[int, Relation]) -> Iterator[pa.Table]:
        """The rows in PeerDB's shape: a table for each layout of columns among them."""
        if not self.starts:
            return
        self.data += bytes(24)  # so that a last NULL can be read as if it were a value
        starts, versions = np.frombuffer(self.starts, np.int64), np.frombuffer(self.lsns, np.uint64)
        ids = _at(self.data, starts + 1, ">u4")
        for relation in set(relations.values()):
            chosen = np.isin(ids, [oid for oid, layout in relations.items() if layout == relation])
            if chosen.any():
                columns = dict(_columns(self.data, starts[chosen] + TUPLE_AT + 2, relation))
                deleted = _at(self.data, starts[chosen], "u1") == DELETE
                columns["_peerdb_is_deleted"] = _array(pa.uint8(), deleted)
                columns["_peerdb_version"] = _array(pa.uint64(), versions[chosen])
                yield pa.table(columns)


def _columns(data: bytearray, at: np.ndarray, relation: Relation) -> Iterator[tuple[str, pa.Array]]:
    for column in relation:
        present = _at(data, at, "u1") == PRESENT
        start = np.where(present, at + 5, at + 1)
        at = start + np.where(present, _at(data, at + 1, ">i4"), 0)
        if column.type in NUMBERS:
            form, shift, arrow_type = NUMBERS[column.type]
            numbers = _at(data, start, form) + shift
            yield column.name, _array(arrow_type, numbers.astype(form.lstrip(">")), present)
        elif column.type == "uuid":
            storage = _array(pa.binary(16), _at(data, start, "V16"), present)
            yield column.name, pa.ExtensionArray.from_storage(pa.uuid(), storage)
        else:
            sizes = at - start
            offsets = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
            positions = np.repeat((start - offsets[:-1]).astype(np.int32), sizes)
            positions += np.arange(offsets[-1], dtype=np.int32)
            buffers = [_bits(present), pa.py_buffer(offsets), pa.py_buffer(_at(data, positions, "u1"))]
            yield column.name, pa.Array.from_buffers(pa.string(), len(start), buffers)


def _at(data: bytearray, positions: np.ndarray, form: str) -> np.ndarray:
    """The values of this form that begin at these byte positions."""
    count = len(data) - np.dtype(form).itemsize + 1
    return np.ndarray(count, form, data, strides=(1,))[positions]


def _array(arrow_type: pa.DataType, values: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
    valid = None if present is None else _bits(present)
    return pa.Array.from_buffers(arrow_type, len(values), [valid, pa.py_buffer(values.view(np.uint8))])


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _values(message: bytes, at: int) -> tuple[list[bytes], int]:
    """A tuple's values, each with its kind and length, and where the tuple ends."""
    (count,) = struct.unpack_from(">H", message, at)
    values, at = [], at + 2
    for _ in range(count):
        end = at + 5 + int.from_bytes(message[at + 1 : at + 5]) if message[at] == PRESENT else at + 1
        values.append(message[at:end])
        at = end
    return values, at
