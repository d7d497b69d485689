"""The statements in sql/ read whole, and each of them is used."""

import re
from pathlib import Path

import pytest

import finance_assets
from finance_assets.stores.sql import PLACEHOLDER, SQL, statements_in

ROOT = Path(str(SQL))
FOLDERS = sorted({path.parent.name for path in ROOT.glob("*/*.sql")} - {"schema"})
DEEPEST = 2


def includes(text):
    """A name without a folder is a piece that the caller supplies."""
    return {name for name in PLACEHOLDER.findall(text) if "/" in name}


def statements(folder):
    """Each one's text, by its full name and database."""
    return {
        (f"{folder}/{path.stem}/{name}", database): statement.text
        for path in (ROOT / folder).glob("*.sql")
        for (name, database), statement in statements_in(f"{folder}/{path.stem}").items()
    }


@pytest.fixture(scope="module")
def texts():
    return {key: text for folder in FOLDERS for key, text in statements(folder).items()}


@pytest.fixture(scope="module")
def named(texts):
    modules = Path(finance_assets.__file__).parent.rglob("*.py")
    sources = [path.read_text("utf-8") for path in [*modules, *(ROOT / "schema").rglob("*.sql")]]
    return set(re.findall(r"""["{](\w+/\w+/\w+)["}]""", "\n".join([*sources, *texts.values()])))


@pytest.mark.parametrize("folder", FOLDERS)
def test_no_statement_includes_deeper_than_two(folder, texts):
    def depth(name, database):
        return max((1 + depth(other, database) for other in includes(texts[name, database])), default=0)

    assert [name for name, database in statements(folder) if depth(name, database) > DEEPEST] == []


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_statement_is_named_by_a_module_or_another_statement(folder, named):
    assert [name for name, _ in statements(folder) if name not in named] == []
