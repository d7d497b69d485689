"""The options of every command that reads a table, and the `layout` commands."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import AuthorOption, opened_books, say
from finance_assets.intake.layouts import MEANINGS, Layout, shipped
from finance_assets.intake.options import ReadOptions
from finance_assets.stores.outages import explain

app = typer.Typer(help="What the columns of other programs' exports are.", no_args_is_help=True)


def _option(kind: Any, *names: str, **more: Any) -> Any:
    return Annotated[kind, typer.Option(*names, rich_help_panel="Where the file does not say", **more)]


Text = str | None
Texts = list[str] | None
OPTIONS = {
    "column": _option(
        Texts,
        metavar="NAME=HEADING",
        help="What a column is. -HEADING turns its signs, and +HEADING keeps them.",
    ),
    "ignore": _option(Texts, metavar="HEADING", help="A column that does not matter."),
    "word": _option(
        Texts, metavar="WORD=MEANING", help=f"What a word says of its row: {', '.join(MEANINGS)}."
    ),
    "invert": _option(bool, "--invert", help="The signs are the other way, as on a card's statement."),
    "layout": _option(Text, metavar="NAME", help="Use this layout, or none, whatever the headings."),
    "save_layout": _option(Text, metavar="NAME", help="Keep these answers for files with the same headings."),
    "decimal": _option(Text, help="point or comma, when the file is ambiguous."),
    "date_order": _option(Text, help="dmy or mdy, when the file is ambiguous."),
    "encoding": _option(Text, help="When it is not UTF-8, UTF-16 or Windows-1252."),
    "sheet": _option(Text, help="The sheet of a workbook."),
}


def reads_a_table(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command those options, which it receives together as `options`."""

    @wraps(command)
    def with_options(**given: Any) -> None:
        from finance_assets.intake.saved_layouts import require_name, save_layout

        said = {name: given.pop(name) for name in OPTIONS}
        if (name := said["save_layout"]) is not None:
            require_name(name)
        account = (
            f"{given['entity'].upper()}/{given['account']}"
            if given.get("account") and given["entity"]
            else ""
        )
        options = ReadOptions(
            **{each: said[each] for each in ("encoding", "decimal", "date_order", "sheet", "layout")},
            answers=_answers(said),
            saved=_saved(),
            account=account,
        )
        command(**given, options=options)
        if name:
            with opened_books() as books:
                save_layout(books.pg, name, options)
            say(f"The layout {name} is saved. A file with the same headings needs no options.")

    own = [each for each in signature(command).parameters.values() if each.name != "options"]
    added = [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=form, default=False if name == "invert" else None)
        for name, form in OPTIONS.items()
    ]
    with_options.__signature__ = signature(command).replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
    return with_options


def _answers(said: dict[str, Any]) -> Layout:
    columns = defaultdict(list)
    for name, heading in _pairs("--column", said["column"], str.partition):
        columns[name.lower().replace("-", "_")].append(heading)
    words = {word: meaning.lower() for word, meaning in _pairs("--word", said["word"], str.rpartition)}
    return Layout(columns=dict(columns), ignore=said["ignore"] or [], words=words, invert=said["invert"])


def _pairs(
    option: str, given: Texts, split: Callable[[str, str], tuple[str, str, str]]
) -> Iterator[tuple[str, str]]:
    for each in given or []:
        left, _, right = map(str.strip, split(each, "="))
        if not (left and right):
            raise typer.BadParameter(f"{option} takes two things with = between them, not {each!r}.")
        yield left, right


def _saved() -> list[Layout]:
    """None without a server: a file can be read without one, and a command that needs it says so itself."""
    from finance_assets.intake.saved_layouts import saved_layouts

    try:
        with opened_books() as books:
            return saved_layouts(books.pg)
    except Exception as error:
        if not explain(error):
            raise
        return []


@app.command("list")
def list_layouts(format: FormatOption = Format.table) -> None:
    """List the saved layouts, and those that the product ships."""
    from finance_assets.intake.saved_layouts import described

    found = [*_saved(), *sorted(shipped(), key=lambda layout: (layout.kind, layout.name))]
    emit(
        map(described, found),
        format,
        ["name", "kind", "saved", "headings"] if format == Format.table else None,
    )


@app.command()
def remove(name: str, person: AuthorOption = None) -> None:
    """Forget a saved layout."""
    from finance_assets.intake.saved_layouts import remove_layout

    with opened_books(author=person) as books:
        remove_layout(books.pg, name)
    print(f"Removed the layout {name}.")
