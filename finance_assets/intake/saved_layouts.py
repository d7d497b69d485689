"""The layouts that people have saved. Postgres keeps them, so the command, the desk and the inbox share them."""

from dataclasses import asdict, replace

from finance_assets.core.books import Books
from finance_assets.core.tables import Row
from finance_assets.errors import Refused
from finance_assets.intake.layouts import Layout, shipped
from finance_assets.intake.options import NO_LAYOUT, ReadOptions
from finance_assets.stores.postgres import Postgres

LONGEST_NAME = 60


def saved_layouts(pg: Postgres) -> list[Layout]:
    return [Layout(**fields) for (fields,) in pg.rows("intake/saved_layouts/list")]


def require_name(name: str) -> None:
    taken = {NO_LAYOUT, *(layout.name for layout in shipped())}
    if not (name.strip() and name.isprintable() and len(name) <= LONGEST_NAME) or name.lower() in taken:
        raise Refused(
            "A layout's name has up to {most} characters, and is not that of one that the product ships.",
            most=LONGEST_NAME,
        )


def save_layout(books: Books, name: str, options: ReadOptions) -> None:
    """Keeps the answers with which a table has just been read."""
    books.require_all_entities()
    require_name(name)
    if not options.seen:
        raise Refused("That file is no table, so it has no layout to save.")
    seen = options.seen[-1]
    layout = replace(
        seen.layout,
        name=name,
        kind=seen.kind,
        headings=list(filter(None, seen.headings)),
        decimal=options.decimal or seen.layout.decimal,
        date_order=options.date_order or seen.layout.date_order,
        is_saved=True,
        account=options.account,
    )
    with books.pg.transaction():
        books.pg.run("intake/saved_layouts/save", name=name, fields=asdict(layout))
        books.pg.log("layout saved", None, None, **described(layout))


def remove_layout(books: Books, name: str) -> None:
    books.require_all_entities()
    with books.pg.transaction():
        if not books.pg.run("intake/saved_layouts/remove", name=name):
            raise Refused("No layout named {name} is saved.", name=name)
        books.pg.log("layout removed", name=name)


def described(layout: Layout) -> Row:
    """For a person to read."""
    answers = [f"{name}={' + '.join(headings)}" for name, headings in layout.columns.items() if headings]
    answers += [f"{word}={meaning}" for word, meaning in (*layout.words.items(), *layout.given.items())]
    return {
        "name": layout.name,
        "kind": layout.kind,
        "saved": layout.is_saved,
        "headings": ", ".join(layout.headings),
        "answers": ", ".join(answers),
        "ignored": ", ".join(layout.ignore),
        "inverted": layout.invert,
    }
