"""The pack to sign, in a reader's language: as a page, a page that stands alone, or a workbook."""

from importlib.resources import files
from typing import IO

from starlette.responses import Response

from finance_assets.desk.downloads import file_name
from finance_assets.desk.language import Language
from finance_assets.desk.requests import requested
from finance_assets.desk.visit import Visit, templates
from finance_assets.errors import Refused
from finance_assets.reports import pack
from finance_assets.reports.catalogue import REPORTS

FORMS = ("page", "html", "xlsx")
FIXED_WORDS = {"signers": pack.SIGNERS, "signed_with": pack.SIGNED_WITH, "not_sealed": pack.NOT_SEALED}


def to_sign(visit: Visit) -> Response:
    if (form := visit.given("form")) not in FORMS:
        raise Refused("The pack comes as xlsx or html.")
    statements = pack.statements_of(visit.books, requested(visit, REPORTS["cash-flow"]))
    if form == "page":
        asked = {name: visit.given(name) for name in ("entity", "group", "from", "to", "in")}
        return visit.show("pack.html", statements=statements, asked=asked, **FIXED_WORDS)
    name = file_name("pack", statements[-1].report)
    return visit.download(f"{name}.{form}", lambda file: write(file, form, statements, visit.language))


def write(file: IO[bytes], form: str, statements: list[pack.Statement], language: Language) -> None:
    if form == "xlsx":
        pack.write_workbook(file, statements, pack.Wording(language, language.dated, language.label))
    else:
        style = files(__package__).joinpath("static/pack.css").read_text(encoding="utf-8")
        page = templates().get_template("pack.html")
        file.write(page.render(FIXED_WORDS, statements=statements, t=language, style=style).encode())
