"""Every message that can reach the desk is a literal, and has its Spanish."""

import ast
import re
from pathlib import Path
from string import Formatter

import pytest

import finance_assets
from finance_assets.desk.language import catalogue
from finance_assets.stores.sql import SQL

PACKAGE = Path(finance_assets.__file__).parent
# What these say is read by engineers, in a terminal or in Dagster.
ENGLISH_ONLY = ("cli", "local", "defs", "operations", "settings.py")
SUBJECTS = sorted(
    each.name
    for each in PACKAGE.iterdir()
    if each.name not in ENGLISH_ONLY and not each.name.startswith("_") and each.suffix in ("", ".py")
)
TAKE_A_TEXT = ("Message", "Refused", "Invalid", "Waiting", "translatable")
SQL_TEXT = r"'((?:[^']|'')*)'"


def literals(node):
    """A name stands for a message that is made elsewhere. Text that is put together cannot be translated."""
    if isinstance(node, ast.IfExp):
        return [*literals(node.body), *literals(node.orelse)]
    assert not isinstance(node, ast.JoinedStr | ast.BinOp), f"not a literal: {ast.unparse(node)}"
    return [node.value] if isinstance(node, ast.Constant) else []


def texts_of(call):
    name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
    if name in TAKE_A_TEXT:
        return call.args[:1]
    if name == "Remedy":
        return [*call.args[1:2], *(given.value for given in call.keywords if given.arg == "desk")]
    return []


def said_in(subject):
    path = PACKAGE / subject
    return {
        text
        for module in (path.rglob("*.py") if path.is_dir() else [path])
        for node in ast.walk(ast.parse(module.read_text("utf-8")))
        if isinstance(node, ast.Call)
        for argument in texts_of(node)
        for text in literals(argument)
    }


def said_by_postgres():
    source = "".join(path.read_text("utf-8") for path in Path(str(SQL)).rglob("*.sql"))
    found = re.findall(rf"\b(?:message\(|desk =>)\s*((?:{SQL_TEXT}\s*)+)", source)
    return {"".join(re.findall(SQL_TEXT, pieces)).replace("''", "'") for pieces, _ in found}


def places(text):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(text) if name is not None}


def untranslated(texts):
    has_words = [
        text for text in texts if any(re.search("[A-Za-z]", part[0]) for part in Formatter().parse(text))
    ]
    return sorted(text for text in has_words if text not in catalogue("es"))


@pytest.mark.parametrize("subject", SUBJECTS)
def test_every_message_has_its_spanish(subject):
    assert untranslated(said_in(subject)) == []


def test_every_message_of_postgres_has_its_spanish():
    said = said_by_postgres()
    assert said and untranslated(said) == []


def test_a_translation_has_the_places_of_its_text():
    assert [each.id for each in catalogue("es") if each.id and places(each.id) != places(each.string)] == []
