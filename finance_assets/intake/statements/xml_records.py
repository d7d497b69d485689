"""XML of any size as flat records, with nothing expanded or fetched."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, TextIO

from lxml import etree

from finance_assets.intake.statements.reading import Reading
from finance_assets.messages import Message

MAX_DEPTH = 50
MAX_FIELDS = 2_000
MAX_FIELD_CHARS = 2_000  # the rest of a longer text is not kept
MAX_NAME_CHARS = 100
MAX_STRETCH_CHARS = 1_000_000
BLOCK_CHARS = 2**16


class Record(NamedTuple):
    """An element's texts by path, such as `BookgDt/Dt`, without namespaces. Repeats are on a line each."""

    name: str
    row: int
    fields: dict[str, str]
    parent: str  # the name of the record that it is in


def read_records(reading: Reading, text: TextIO, names: Collection[str]) -> Iterator[Record]:
    """The elements of these names, each as it ends. A currency attribute is the field `Amt@Ccy`."""
    opened = [(Record("", 0, {}, ""), "")]  # for each open element, its record and its path in it
    for event, element in _events(reading, text):
        if event == "start":
            name = element.tag.rpartition("}")[2][:MAX_NAME_CHARS]
            record, path = opened[-1]
            if len(opened) > MAX_DEPTH:
                raise reading.stop(
                    element.sourceline, Message("its elements are nested over {most} deep", most=MAX_DEPTH)
                )
            if len(opened) == 1 and element.getroottree().docinfo.doctype:
                raise reading.stop(
                    None, Message("it has a DOCTYPE, which no bank statement has; download it again")
                )
            if name in names:
                opened.append((Record(name, element.sourceline, {}, record.name), ""))
            else:
                opened.append((record, f"{path}/{name}" if path else name))
            continue
        record, path = opened.pop()
        if not path:
            yield record
        elif record.name and element.text and (words := " ".join(element.text.split())):
            fields = record.fields
            fields[path] = (f"{fields[path]}\n{words}" if path in fields else words)[:MAX_FIELD_CHARS]
            if currency := element.get("Ccy"):
                fields[f"{path}@Ccy"] = currency.strip()[:MAX_FIELD_CHARS]
            if len(fields) > MAX_FIELDS:
                raise reading.stop(
                    record.row,
                    Message("{name} has over {most:,} kinds of element", name=record.name, most=MAX_FIELDS),
                )
        element.clear(keep_tail=True)
        if (previous := element.getprevious()) is not None:
            element.getparent().remove(previous)


def _events(reading: Reading, text: TextIO) -> Iterator[tuple[str, etree._Element]]:
    parser = etree.XMLPullParser(
        ("start", "end"),
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    block, unparsed = text.read(BLOCK_CHARS).lstrip(), 0
    try:
        while block:
            parser.feed(block.encode())
            events = list(parser.read_events())
            # The parser holds a tag, a text or a DOCTYPE whole, at many times its size.
            unparsed = 0 if events else unparsed + len(block)
            if unparsed > MAX_STRETCH_CHARS:
                raise reading.stop(
                    None,
                    Message("it has a tag or a text of over {most:,} characters", most=MAX_STRETCH_CHARS),
                )
            yield from events
            block = text.read(BLOCK_CHARS)
        parser.close()
    except etree.XMLSyntaxError as error:
        yield from parser.read_events()
        cause = Message(
            "the XML is damaged or cut short ({reason}); download it again", reason=error.msg[:200]
        )
        raise reading.stop(error.lineno, cause) from None
    yield from parser.read_events()
