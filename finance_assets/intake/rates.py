"""Exchange rates: a rate to a row, as in our layout and the TRM, or a currency to a column, as at the ECB."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from finance_assets.core.records import Rate
from finance_assets.errors import Invalid, Refused
from finance_assets.intake import cells
from finance_assets.intake.cells import fault_of, said_of
from finance_assets.intake.headers import FileKind
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.table import FileTable
from finance_assets.intake.unknown import as_typed
from finance_assets.messages import Message, Remedy

RATES = FileKind(
    "rates",
    required={"valid_from": "date from fecha desde periodo vigencia_desde vigente_desde válido_desde"},
    optional={
        "currency": "base base_currency from_currency ccy moneda divisa moneda_base moneda_origen",
        "quote": "quote_currency to_currency unidad moneda_destino moneda_cotizada moneda_de_cotización",
        "rate": "exchange_rate value valor tasa tasa_de_cambio tipo_de_cambio trm "
        "tasa_representativa_del_mercado tasa_representativa_del_mercado_trm "
        "tasa_de_cambio_representativa_del_mercado tasa_de_cambio_representativa_del_mercado_trm",
        "valid_to": "to until valid_until end_date hasta vigencia_hasta vigente_hasta válido_hasta",
        "units": "unit per nominal unidades",
        "source": "src fuente origen",
    },
    has_currency_columns=True,
)
# What publishers write for a day with no rate.
NO_RATE = ("N/A", "NA", "N/E", "N/D", "ND", "N.D.", "#N/A", "-", ".")
_source = cells.one_of({"official": "oficial", "desk": "mesa tesorería"})


def read_rates(
    path: Path, options: ReadOptions, currency: str | None = None, quote: str | None = None
) -> list[Rate]:
    currency, quote = _option("--currency", currency), _option("--quote", quote)
    table = FileTable(path, options, RATES)
    table.require("valid_from")
    read = _by_row if "rate" in table.headings else _by_column
    rates = list(read(table, currency, quote))
    for rate in rates:
        if rate.rate <= 0:
            column = "rate" if read is _by_row else rate.quote
            table.refuse(rate.row, column, Message("a rate must be above zero, not {rate:f}", rate=rate.rate))
        if rate.currency == rate.quote:
            table.refuse(rate.row, None, Message("{currency} is quoted in itself", currency=rate.currency))
        if _last_day(rate) < rate.valid_from:
            table.refuse(
                rate.row,
                "valid_to",
                Message("{last} is before the first day, {first}", last=rate.valid_to, first=rate.valid_from),
            )
    rates = _without_repeats(table, rates)
    if not rates and not table.problems:
        table.refuse(None, None, Message("it holds no rates"))
    table.check()
    return rates


def _option(name: str, value: str | None) -> str | None:
    try:
        return cells.currency(value) if value else None
    except ValueError as error:
        cause = said_of(value, fault_of(error))
        raise Refused("{cause}.", cause=cause, option=name, remedy=Remedy("Correct {option}.")) from None


def _by_row(table: FileTable, currency: str | None, quote: str | None) -> Iterator[Rate]:
    if len(table.headings.keys() - table.layout.given.keys()) > 2:  # a bare series leaves its holidays empty
        table.require("rate")
    table.require(*table.headings.keys() & {"units"})
    for name in table.headings.keys() - RATES.columns.keys():
        cause = Message(
            "it is a currency's column, beside one of rates",
            heading=as_typed(table.headings[name]),
            remedy=Remedy(
                "give --ignore {heading}", desk="under “Its columns”, say that {heading} does not matter"
            ),
        )
        table.refuse(None, name, cause)
    instants = table.instants("valid_from")
    for row, base, unit, rate, units, first, last, source, instant in zip(
        table.rows,
        _side_of_pair(table, "currency", currency),
        _side_of_pair(table, "quote", quote),
        *table.numbers("rate", absent=NO_RATE),
        table.column("units", _units),
        *table.dates("valid_from", "valid_to"),
        table.column("source", _source),
        instants,
        strict=True,
    ):
        if instant and (source != "desk" or last):
            table.refuse(
                row,
                "valid_from",
                Message("only a desk rate with no valid_to starts at an instant; give the date alone"),
            )
            continue
        first = instant.date() if instant else first
        if base and unit and rate is not None and first:
            yield Rate(
                base, unit, rate / units if units else rate, first, last, source or "official", row, instant
            )


def _units(cell: cells.Cell) -> int:
    """A rate may be that of 100 or 1,000 units, which are written without a thousands mark as often as with one."""
    if not re.fullmatch(r"10*", written := re.sub(r"[.,]0{1,2}$|[., ](?=000)", "", str(cell))):
        raise Invalid("is not 1, 10, 100 or another power of ten")
    return int(written)


def _side_of_pair(table: FileTable, name: str, given: str | None) -> list[str | None]:
    def parse(cell: cells.Cell) -> str:
        found = cells.currency(cell)
        if given and found != given:
            raise Invalid(
                "contradicts the {given} that was given",
                given=given,
                name=name,
                remedy=Remedy(
                    "leave out --{name} {given}", desk="clear it under “Where the file does not say”"
                ),
            )
        return found

    if not given and name in table.headings:
        table.require(name)
    elif not given:
        remedy = Remedy(
            "name the pair, as in --currency USD --quote COP",
            desk="name the pair under “Where the file does not say”",
        )
        table.refuse(None, None, Message("no column {names}", names=[name], remedy=remedy))
    return [found or given for found in table.column(name, parse)]


def _by_column(table: FileTable, currency: str | None, quote: str | None) -> Iterator[Rate]:
    quotes = [name for name in table.headings if name not in RATES.columns]
    if not quotes or len(quotes) + 1 < len(table.headings):
        table.refuse(None, None, table.header.lacks("rate"))
        return
    if quote and quote not in quotes:
        table.refuse(
            None,
            None,
            Message("no column rate, nor one for {quote}", quote=quote, remedy=Remedy("check --quote")),
        )
    [days] = table.dates("valid_from")
    columns = dict(zip(quotes, table.numbers(*quotes, absent=NO_RATE), strict=True))
    # Nothing in the ECB's table says "euro". Its dollar tells it from a table of local prices.
    dollars = [rate for rate in columns.get("USD", ()) if rate]
    ecb = len(quotes) > 1 and "EUR" not in quotes and dollars and all(0.5 < rate < 2 for rate in dollars)
    if not currency and not ecb:
        remedy = Remedy("name it with --currency", desk="name it under “Where the file does not say”")
        table.refuse(
            None,
            None,
            Message("it does not say of which currency one unit buys these amounts", remedy=remedy),
        )
        return
    for index, (row, day) in enumerate(zip(table.rows, days, strict=True)):
        for name, rates in columns.items():
            if day and (rate := rates[index]) is not None and quote in (None, name):
                yield Rate(currency or "EUR", name, rate, day, row=row)


def _last_day(rate: Rate) -> date:
    return rate.valid_to or rate.valid_from


def _without_repeats(table: FileTable, rates: list[Rate]) -> list[Rate]:
    """One rate for each pair, source and first day. Rates that share a day must agree."""
    furthest: dict[tuple[object, ...], Rate] = {}
    kept = {}
    for rate in sorted(rates, key=lambda rate: (rate.valid_from, _last_day(rate))):
        series = rate.currency, rate.quote, rate.source, rate.valid_at
        other = furthest.setdefault(series, rate)
        if rate.valid_from <= _last_day(other) and rate.rate != other.rate:
            cause = Message(
                "{currency}/{quote} on {day} is {rate:f} here and {other:f} on row {row}",
                currency=rate.currency,
                quote=rate.quote,
                day=rate.valid_from,
                rate=rate.rate,
                other=other.rate,
                row=other.row,
            )
            table.refuse(rate.row, None, cause)
        furthest[series] = max(other, rate, key=_last_day)
        kept[series, rate.valid_from] = rate
    return sorted(kept.values(), key=lambda rate: (rate.row, rate.quote))
