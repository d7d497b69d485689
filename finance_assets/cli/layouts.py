"""The options of every command that reads a table, and the `layout` commands."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial, wraps
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import AuthorOption, log_in, opened_books, say
from finance_assets.intake.layouts import MEANINGS, Layout, shipped
from finance_assets.intake.options import ReadOptions
from finance_assets.stores.outages import explain

if TYPE_CHECKING:
    from finance_assets.core.books import Books

app = typer.Typer(help="What the columns of other programs' exports are.", no_args_is_help=True)


Text = str | None
Texts = list[str] | None
_option = partial(typer.Option, rich_help_panel="Where the file does not say")


class _TableOptions(NamedTuple):
    column: Annotated[
        Texts,
        _option(
            metavar="NAME=HEADING",
            help="What a column is. -HEADING turns its signs, and +HEADING keeps them.",
        ),
    ] = None
    ignore: Annotated[Texts, _option(metavar="HEADING", help="A column that does not matter.")] = None
    word: Annotated[
        Texts, _option(metavar="WORD=MEANING", help=f"What a word says of its row: {', '.join(MEANINGS)}.")
    ] = None
    invert: Annotated[
        bool, _option("--invert", help="The signs are the other way, as on a card's statement.")
    ] = False
    layout: Annotated[
        Text, _option(metavar="NAME", help="Use this layout, or none, whatever the headings.")
    ] = None
    save_layout: Annotated[
        Text, _option(metavar="NAME", help="Keep these answers for files with the same headings.")
    ] = None
    decimal: Annotated[Text, _option(help="point or comma, when the file is ambiguous.")] = None
    date_order: Annotated[Text, _option(help="dmy or mdy, when the file is ambiguous.")] = None
    encoding: Annotated[Text, _option(help="When it is not UTF-8, UTF-16 or Windows-1252.")] = None
    sheet: Annotated[Text, _option(help="The sheet of a workbook.")] = None


def reads_a_table(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command those options, which it receives together as `options`."""

    @wraps(command)
    def with_options(**given: object) -> None:
        from finance_assets.intake.saved_layouts import require_name, save_layout

        said = _TableOptions._make(given.pop(name) for name in _TableOptions._fields)
        person = str(given["person"]) if given.get("person") else None
        if said.save_layout is not None:
            require_name(said.save_layout)
            if person:  # refused before the file is imported
                with _as_person(person) as books:
                    books.require_all_entities()
        entity, account = given.get("entity"), given.get("account")
        options = ReadOptions(
            encoding=said.encoding,
            decimal=said.decimal,
            date_order=said.date_order,
            sheet=said.sheet,
            layout=said.layout,
            answers=_answers(said),
            saved=_saved(person),
            account=f"{str(entity).upper()}/{account}" if entity and account else "",
        )
        command(**given, options=options)
        if said.save_layout:
            with _as_person(person) as books:
                save_layout(books, said.save_layout, options)
            say(f"The layout {said.save_layout} is saved. A file with the same headings needs no options.")

    # Typer reads a command's options from its signature.
    own = [each for each in signature(command).parameters.values() if each.name != "options"]
    added = [
        each.replace(kind=Parameter.KEYWORD_ONLY) for each in signature(_TableOptions).parameters.values()
    ]
    with_options.__signature__ = signature(command).replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
    return with_options


def _answers(said: _TableOptions) -> Layout:
    columns = defaultdict(list)
    for name, heading in _pairs("--column", said.column, str.partition):
        columns[name.lower().replace("-", "_")].append(heading)
    words = {word: meaning.lower() for word, meaning in _pairs("--word", said.word, str.rpartition)}
    return Layout(columns=dict(columns), ignore=said.ignore or [], words=words, invert=said.invert)


def _pairs(
    option: str, given: Texts, split: Callable[[str, str], tuple[str, str, str]]
) -> Iterator[tuple[str, str]]:
    for each in given or []:
        left, _, right = map(str.strip, split(each, "="))
        if not (left and right):
            raise typer.BadParameter(f"{option} takes two things with = between them, not {each!r}.")
        yield left, right


@contextmanager
def _as_person(person: str | None) -> Iterator["Books"]:
    with opened_books() as books, log_in(books, person) if person else nullcontext():
        yield books


def _saved(person: str | None = None) -> list[Layout]:
    """None without a server: a file can be read without one, and a command that needs it says so itself."""
    from finance_assets.intake.saved_layouts import saved_layouts

    try:
        with _as_person(person) as books:
            return saved_layouts(books.asker)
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
        remove_layout(books, name)
    print(f"Removed the layout {name}.")
