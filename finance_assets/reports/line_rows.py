"""The figures of a statement by line, as rows. Programs get every line, and people those with something to show."""

from collections.abc import Iterator, Sequence

from finance_assets.core.schemes import Line
from finance_assets.core.tables import Row
from finance_assets.messages import Message
from finance_assets.reports.histories import Read
from finance_assets.reports.report import Bilingual, Request
from finance_assets.statements.the_set import Figure

NO_ACCOUNT = Message("No account: imported, or from translating or consolidating")


def name_of(line: Line) -> Message:
    return Message("{words}", words=Bilingual(line.name, line.spanish))


def naming_columns(request: Request) -> list[str]:
    """For people, an account's name has its code."""
    if request.for_people or not (request.by == "account" or request.line):
        return ["level", "line", "name"]
    return ["level", "line", *(["entity"] if request.group else []), "account", "name"]


def rows_of(read: Read, figures: Sequence[Figure], columns: Sequence[str]) -> Iterator[Row]:
    """A total's `adds` has the lines above it that it sums, each with its sign as shown."""
    request, history = read.request, read.history
    within_another = {code for figure in figures for code in figure.line.adds}
    signs: dict[str, int] = {}

    def cells(amounts: Sequence[int | None], sign: int) -> Row:
        return {
            column: None if minor is None else read.books.major(sign * minor, history.owner.currency)
            for column, minor in zip(columns, amounts, strict=True)
        }

    for line, amounts, accounts, _ in figures:
        sign = -1 if request.for_people and line.is_credit else 1
        adds = {code: sign * signs[code] for code in line.adds if code in signs}
        if line.adds:
            level = "subtotal" if line.code in within_another else "total"
        else:
            level = "result" if line in history.scheme.parts["attribution"] else "line"
        is_open = level == "line" and (request.by == "account" or request.line == line.code)
        if request.for_people and not (any(amounts) or adds or level == "total" or (is_open and accounts)):
            continue
        signs[line.code] = sign
        yield {"level": level, "line": line.code, "name": name_of(line), "adds": adds, **cells(amounts, sign)}
        for (entity, account), its in accounts.items() if is_open else ():
            known = [None if whole is None else minor for whole, minor in zip(amounts, its, strict=True)]
            naming = {"entity": entity, "account": account, "name": _account_name(read, entity, account)}
            yield {"level": "account", "line": line.code, "depth": 1, **naming, **cells(known, sign)}


def _account_name(read: Read, entity: str, account: str) -> str | Message:
    if not account:
        return NO_ACCOUNT
    name = read.history.account_names.get((entity, account), "")
    if not read.request.for_people:
        return name
    return f"{entity} {account} {name}" if read.request.group else f"{account} {name}"
