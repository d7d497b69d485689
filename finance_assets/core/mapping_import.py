"""Giving accounts their lines, and keeping those right when the chart changes."""

import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from finance_assets.core import changes, puc_lines
from finance_assets.core.books import Books
from finance_assets.core.changes import SAVE, Change, Effect, Saving
from finance_assets.core.chart import Chart, load_chart, lock_charts, require_may_change
from finance_assets.core.mappings import IFRS, lines_in, misfit, needs_line, placings
from finance_assets.core.records import MappingRow
from finance_assets.core.schemes import shipped_schemes
from finance_assets.errors import BadFile, Problem, Refused
from finance_assets.messages import Message, Remedy
from finance_assets.notices import notice

# Their lines are the regulators' codes, which are taken as they are written.
REGULATORS = ("sat", "cosif")
OTHER_NAMES = {"niif": IFRS}
# Of "ifsr" to "ifrs".
LIKENESS_OF_A_SLIP = 0.75
ACCOUNTS_NAMED = 10


class _ChangedRow(NamedTuple):
    scheme: str
    account: str
    old: str | None
    line: str | None


def scheme_meant(written: str) -> str:
    """Any name makes a new scheme, whose lines nothing checks. So one that looks like a slip is refused."""
    name, known = written.strip().lower(), [*shipped_schemes(), *REGULATORS]
    if name in known:
        return name
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,31}", name):
        raise Refused("A scheme's name starts with a letter, and is up to 32 letters, digits, - or _.")
    for other in known:
        is_alike = SequenceMatcher(None, name, other).ratio() >= LIKENESS_OF_A_SLIP
        if is_alike or sorted(name) == sorted(other) or OTHER_NAMES.get(name) == other:
            raise Refused(
                "Is {name} meant to be {scheme}? A scheme of your own needs a name that is less like it.",
                name=name,
                scheme=other,
            )
    return name


def existing_chart(books: Books, name: str) -> Chart:
    """For someone who is about to change its mappings."""
    require_may_change(books, name)
    if not (chart := load_chart(books, name)).accounts:
        raise Refused(
            "There is no chart named {chart}.",
            chart=name,
            remedy=Remedy("Run `finance import chart FILE` first."),
        )
    return chart


def import_mapping(
    books: Books, name: str, scheme: str, rows: list[MappingRow], path: Path, saving: Saving = SAVE
) -> Effect:
    """Accounts that the file leaves out keep their rows."""
    with books.pg.transaction():
        lock_charts(books)
        stored = existing_chart(books, name)
        merged = {**stored.mappings.get(scheme, {}), **{each.account: each.line for each in rows}}
        lines = {account: line for account, line in merged.items() if line}
        mapped = Chart(stored.accounts.values(), {**stored.mappings, scheme: lines})
        if problems := list(_problems(mapped, scheme, rows)):
            raise BadFile(path, problems)
        _tell_what_is_left(stored, mapped, scheme, path)
        return changes.save(
            books,
            saving,
            "mapping imported",
            path,
            [_as_change(each) for each in _changed_rows(stored, mapped)],
            lambda import_id: save_rows(books, name, stored, mapped),
            chart=name,
        )


def without_line(chart: Chart, scheme: str) -> list[str]:
    """Of the accounts that take postings."""
    lines = lines_in(chart, scheme)
    return [each.code for each in chart.postable() if each.code not in lines and needs_line(each, scheme)]


def carried_over(stored: Chart, changed: Chart, of_puc: Collection[str]) -> Chart:
    """The changed chart with the rows that still fit their accounts, and with the preset's for those `of_puc`."""

    def stays(code: str, scheme: str, line: str) -> bool:
        account = changed.accounts.get(code)
        return account is not None and (code in changed.parents or not misfit(account, scheme, line))

    mappings = {
        scheme: {code: line for code, line in rows.items() if stays(code, scheme, line)}
        for scheme, rows in stored.mappings.items()
    }
    if of_puc:
        mappings[IFRS] = _with_preset(changed, mappings.get(IFRS, {}), lines_in(stored, IFRS), of_puc)
    return Chart(changed.accounts.values(), mappings)


def changes_with_chart(stored: Chart, changed: Chart, in_use: Collection[str]) -> Iterator[Change]:
    """The rows that come and go, and the accounts that lose their line or get another, as under a new parent."""
    found = {(each.scheme, each.account): _as_change(each) for each in _changed_rows(stored, changed)}
    for scheme in stored.mappings:
        now = lines_in(changed, scheme)
        for code, line in lines_in(stored, scheme).items():
            if code in changed.accounts and now.get(code) != line:
                warning = Message("its figures leave their line") if code in in_use else ""
                found[scheme, code] = Change(code, scheme, line, now.get(code, ""), warning)
    return (found[key] for key in sorted(found))


def save_rows(books: Books, name: str, stored: Chart, changed: Chart) -> None:
    if rows := [each._asdict() for each in _changed_rows(stored, changed)]:
        books.pg.run("core/mapping_import/save_rows", chart=name, rows=books.pg.json(rows))


def _with_preset(
    chart: Chart, own: dict[str, str], before: dict[str, str], of_puc: Collection[str]
) -> dict[str, str]:
    """A row only where an account differs from its parent, so that one row can later move a whole group.

    An account that had a line keeps it, and a row that is not what the preset would give covers new accounts too.
    """
    rows = dict(own)
    for code in sorted(chart.accounts.keys() - own.keys(), key=chart.lineage):
        account = chart.accounts[code]
        above = next((each for each in reversed(chart.lineage(code)) if each in rows), None)
        inherited = rows[above] if above else None
        is_chosen = above is not None and inherited != puc_lines.line_of(chart.accounts[above])
        choices = [before.get(code), inherited if is_chosen else None]
        if code in of_puc:
            choices.append(puc_lines.line_of(account))
        line = next((each for each in choices if each and not misfit(account, IFRS, each)), None)
        if line and line != inherited:
            rows[code] = line
    return rows


def _changed_rows(old: Chart, new: Chart) -> Iterator[_ChangedRow]:
    for scheme in sorted({*old.mappings, *new.mappings}):
        before, after = old.mappings.get(scheme, {}), new.mappings.get(scheme, {})
        for code in sorted({*before, *after}):
            if before.get(code) != after.get(code):
                yield _ChangedRow(scheme, code, before.get(code), after.get(code))


def _as_change(row: _ChangedRow) -> Change:
    return Change(row.account, row.scheme, row.old or "", row.line or "")


def _problems(chart: Chart, scheme: str, rows: list[MappingRow]) -> Iterator[Problem]:
    """Each at the row that brings it about. What was wrong before, elsewhere in the chart, stops no file."""
    row_of = {each.account: each.row for each in rows}
    for code in row_of.keys() - chart.accounts.keys():
        yield Problem(row_of[code], "account", Message("account {account} is not in the chart", account=code))
    for code, placing in placings(chart, scheme).items():
        # A parent has no figures of its own, and its type need not be its descendants'.
        if placing.fault and code not in chart.parents:
            lineage = chart.lineage(code)
            if causes := [each for each in lineage[lineage.index(placing.given_on) :] if each in row_of]:
                cause = placing.fault
                if placing.given_on != code:
                    cause = Message("{fault}; give that account a row of its own", fault=cause)
                yield Problem(row_of[causes[-1]], "line", cause)


def _tell_what_is_left(stored: Chart, mapped: Chart, scheme: str, path: Path) -> None:
    if scheme not in (*shipped_schemes(), *REGULATORS, *stored.mappings):
        text = Message(
            "{scheme} is a new scheme of your own: its lines are not checked, and it makes no statements",
            scheme=scheme,
        )
        notice(path, text)
    if left := without_line(mapped, scheme):
        text = Message(
            "{count:,} account(s) still have no line, starting with {accounts}",
            count=len(left),
            accounts=left[:ACCOUNTS_NAMED],
        )
        notice(path, text)
