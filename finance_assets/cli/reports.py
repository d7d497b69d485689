"""The `report` commands, one for each entry of the catalogue, and `analyse`."""

from contextlib import ExitStack
from datetime import datetime
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from finance_assets.cli.imports import File
from finance_assets.cli.layouts import reads_a_table
from finance_assets.cli.output import Format, FormatOption, emit, emit_file, emit_parts
from finance_assets.cli.session import (
    AccountOption,
    CurrencyOption,
    EntityOption,
    FromOption,
    log_in,
    opened_books,
    period_option,
    say,
)
from finance_assets.intake.options import ReadOptions
from finance_assets.reports.catalogue import REPORTS, ReportKind
from finance_assets.reports.formats import as_table

if TYPE_CHECKING:
    from finance_assets.reports.report import Report

app = typer.Typer(help="Reports. Each first brings the changed months up to date.", no_args_is_help=True)
analyse = typer.Typer(help="Treasury analytics over a file. They need no server.", no_args_is_help=True)


GroupOption = Annotated[str, typer.Option("--group", help="A group, instead of --entity.")]
PresentationOption = Annotated[
    str, typer.Option("--in", metavar="CURRENCY", help="Translate into this currency.")
]
LastOption = Annotated[int, period_option("--to", "The last month.")]


def _option(field: str, annotation: object, default: object = Parameter.empty) -> Parameter:
    return Parameter(field, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


# By the catalogue's name. Most set the field of `Request` that they are named for.
OPTIONS = {
    "account": [_option("account", AccountOption)],
    "currency": [_option("currency", CurrencyOption, None)],
    "party": [
        _option(
            "party", Annotated[int | None, typer.Option(min=0, max=2**63 - 1, help="Only this party.")], None
        )
    ],
    "day": [
        _option(
            "day", Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Only this day.")], None
        )
    ],
    "group": [_option("group", GroupOption, "")],
    "scheme": [_option("scheme", Annotated[str, typer.Option(help="By the lines of a scheme: ifrs.")], "")],
    "presentation": [_option("presentation", PresentationOption, "")],
    "cost_center": [
        _option(
            "cost_center",
            Annotated[str | None, typer.Option(help="Only this cost centre. '' is the lines with none.")],
            None,
        )
    ],
    "after_closing": [
        _option(
            "after_closing",
            Annotated[bool, typer.Option("--after-closing", help="Count the closing vouchers.")],
            False,
        )
    ],
    "names": [
        _option(
            "names",
            Annotated[
                bool, typer.Option("--names", help="Each party's name and tax id. The look is logged.")
            ],
            False,
        ),
        _option("person", Annotated[str, typer.Option("--as", help="Your own login, for --names.")], ""),
    ],
}


def _by_option(ways: list[str]) -> Parameter:
    choices: Any = Literal.__getitem__(tuple(ways))
    return _option("by", Annotated[choices | None, typer.Option(help="Split the figures this way.")], None)


def _show(report: "Report", format: Format) -> None:
    """What the format has no place for goes to standard error."""
    for warning in report.warnings:
        say(str(warning))
    title = report.heading()
    if format != Format.table:
        for line in title[1:]:
            say(line)
    if report.request.for_people:
        report = report.captioned()
    else:
        if captions := report.captions():
            say(f"Columns: {', '.join(captions.values())}.")
        if report.summary:
            say(as_table(report.summary))
    if format == Format.xlsx:  # it is read far from the terminal that showed the warnings
        title += map(str, report.warnings)
    if format in (Format.csv, Format.json):
        emit_parts(report.parts(), format, report.columns)
    else:
        emit(report.rows(), format, report.columns, "\n".join(title), report.summary)


def _require_one(entity: str, group: str) -> None:
    if bool(entity) == bool(group):
        raise typer.BadParameter("Give either --entity or --group.")


def _add_command(name: str, kind: ReportKind) -> None:
    def command(
        *,
        entity: str,
        last: int,
        first: int | None,
        format: Format,
        account: str = "",
        currency: str | None = None,
        party: int | None = None,
        day: datetime | None = None,
        by: str | None = None,
        group: str = "",
        scheme: str = "",
        presentation: str = "",
        cost_center: str | None = None,
        after_closing: bool = False,
        names: bool = False,
        person: str = "",
    ) -> None:
        from finance_assets.parties.register import Register
        from finance_assets.reports.names import with_names
        from finance_assets.reports.report import Request
        from finance_assets.reports.whose import entity_or_group

        if kind.takes("group"):
            _require_one(entity, group)
        if names and not person:
            raise typer.BadParameter("--names needs --as, with a person who has the privacy role.")
        with opened_books(for_reports=True) as books, ExitStack() as logins:
            login = logins.enter_context(log_in(books, person)) if person else None
            register = Register(books, login) if login and names else None
            its_entity, its_group = entity_or_group(books, entity, group)
            request = Request(
                its_entity,
                last,
                first,
                account=account,
                party=party,
                day=day.date() if day else None,
                currency=currency,
                by=by or "",
                after_closing=after_closing,
                for_people=format in (Format.table, Format.xlsx),
                group=its_group,
                scheme=scheme,
                presentation=presentation.upper(),
                cost_center=cost_center,
            )
            report = kind(books, request)
            _show(with_names(report, register) if register else report, format)

    start = period_option(
        "--from", "The first month. Default: the fiscal year's.", hidden=not kind.takes("first")
    )
    parameters = [
        _option("entity", EntityOption, "" if kind.takes("group") else Parameter.empty),
        _option("last", LastOption),
        _option("first", Annotated[int | None, start], None),
        *(option for key, options in OPTIONS.items() if kind.takes(key) for option in options),
        *([_by_option(kind.ways)] if kind.ways else []),
        _option("format", FormatOption, Format.table),
    ]
    # Typer reads the signature, so each command shows only the options that its report takes.
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    app.command(name, help=kind.about)(command)


for _name, _kind in REPORTS.items():
    _add_command(_name, _kind)


@app.command()
def pack(
    last: LastOption,
    entity: EntityOption = "",
    group: GroupOption = "",
    first: FromOption = None,
    presentation: PresentationOption = "",
    format: Annotated[
        Literal["xlsx", "html"], typer.Option(help="It goes to standard output: redirect it.")
    ] = "xlsx",
    language: Annotated[
        str, typer.Option(help="en or es. A country, as in es-MX, gives its way of writing figures.")
    ] = "en",
) -> None:
    """The four IFRS statements to sign: a workbook with live totals, or a page to print."""
    from finance_assets.desk import pack as in_words
    from finance_assets.desk.language import language_for
    from finance_assets.reports.pack import statements_of
    from finance_assets.reports.report import Request
    from finance_assets.reports.whose import entity_or_group

    _require_one(entity, group)
    if (words := language_for(language, None)).code != language.partition("-")[0]:
        raise typer.BadParameter("The pack comes in en or es.", param_hint="--language")
    with opened_books(for_reports=True) as books:
        its_entity, its_group = entity_or_group(books, entity, group)
        request = Request(its_entity, last, first, group=its_group, presentation=presentation.upper())
        statements = statements_of(books, request)
    for remark in dict.fromkeys(
        each for _, report in statements for each in (report.standing.message, *report.warnings)
    ):
        say(str(remark))
    emit_file(format, lambda file: in_words.write(file, format, statements, words))


@analyse.command()
@reads_a_table
def loans(
    options: ReadOptions,
    file: File,
    rate: Annotated[str, typer.Option(help="The yearly discount rate, as 0.12 or 12%.")],
    format: FormatOption = Format.table,
) -> None:
    """Each loan's net present value and internal rate of return, as XNPV and XIRR give them."""
    from finance_assets.intake.treasury import read_cash_flows
    from finance_assets.local.offline import OfflineEngine
    from finance_assets.reports import treasury

    yearly = treasury.yearly_rate(rate)
    flows = read_cash_flows(file, options)
    emit(treasury.loans(OfflineEngine(), flows, yearly), format)


@analyse.command()
@reads_a_table
def risk(
    options: ReadOptions,
    file: File,
    confidence: Annotated[float, typer.Option(min=0.5, max=0.9999, help="Of the value at risk.")] = 0.99,
    format: FormatOption = Format.table,
) -> None:
    """Each portfolio's historical value at risk, daily volatility and correlation with its benchmark."""
    from finance_assets.intake.treasury import read_returns
    from finance_assets.local.offline import OfflineEngine
    from finance_assets.reports import treasury

    returns = read_returns(file, options)
    emit(treasury.risk(OfflineEngine(), returns, confidence), format)
