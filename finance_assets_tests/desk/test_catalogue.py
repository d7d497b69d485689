"""Every message that can reach the desk is a literal, and has its Spanish."""

import ast
import re
from pathlib import Path
from string import Formatter

import jinja2
import pytest
from jinja2 import nodes

import finance_assets
from finance_assets.close.steps import CONTROLS
from finance_assets.desk.language import catalogue
from finance_assets.intake.chart import CHART
from finance_assets.intake.journal import JOURNAL
from finance_assets.intake.mappings import COMPARATIVES, MAPPING
from finance_assets.intake.rates import RATES
from finance_assets.intake.recurring import RULES, SCHEDULES
from finance_assets.intake.statements.columns import STATEMENT
from finance_assets.reports.catalogue import REPORTS
from finance_assets.stores.sql import SQL

PACKAGE = Path(finance_assets.__file__).parent
# What these say is read by engineers, in a terminal or in Dagster.
ENGLISH_ONLY = ("cli", "local", "defs", "operations", "settings.py")
SUBJECTS = sorted(
    each.name
    for each in PACKAGE.iterdir()
    if each.name not in ENGLISH_ONLY and not each.name.startswith("_") and each.suffix in ("", ".py")
)
TAKE_A_TEXT = ("Message", "Refused", "Invalid", "Waiting", "translatable", "done", "language")
TEMPLATES = sorted((PACKAGE / "desk/templates").iterdir())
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
    if name == "Control":
        return call.args[1:2]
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


def constants(node):
    """Those that a template's expression can come to."""
    if isinstance(node, nodes.CondExpr):
        return [*constants(node.expr1), *constants(node.expr2)]
    return [node.value] if isinstance(node, nodes.Const) else []


def said_by(template):
    """Through `t(text)` and `t.label(column)`."""
    said = set()
    for call in jinja2.Environment().parse(template.read_text("utf-8")).find_all(nodes.Call):
        match call.node:
            case nodes.Name(name="t"):
                said.update(constants(call.args[0]))
            case nodes.Getattr(node=nodes.Name(name="t"), attr="label"):
                said.update(column.replace("_", " ") for column in constants(call.args[0]))
    return said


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


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda path: path.name)
def test_every_text_of_a_page_has_its_spanish(template):
    assert untranslated(said_by(template)) == []


def test_reports_controls_keywords_and_the_columns_of_files_have_their_spanish():
    said = {text for kind in REPORTS.values() for text in (kind.title, kind.about)}
    said |= {control.proves for control in CONTROLS.values()}
    said |= {each.id for each in catalogue("en")}
    for kind in (CHART, JOURNAL, RATES, RULES, SCHEDULES, STATEMENT, MAPPING, COMPARATIVES):
        said |= {column.replace("_", " ") for column in kind.columns}
    assert untranslated(said) == []


def test_every_message_of_postgres_has_its_spanish():
    said = said_by_postgres()
    assert said and untranslated(said) == []


def test_a_translation_has_the_places_of_its_text():
    assert [each.id for each in catalogue("es") if each.id and places(each.id) != places(each.string)] == []
