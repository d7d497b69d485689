"""What each kind of upload does with its file, and what its check shows."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from decimal import Decimal
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from finance_assets.core import chart, chart_import, mapping_import, periods, rates
from finance_assets.core.changes import DRY_RUN, Effect, Saving
from finance_assets.core.mappings import IFRS
from finance_assets.core.records import JournalRow
from finance_assets.core.schemes import scheme_named
from finance_assets.core.tables import Row, Table
from finance_assets.desk.visit import Visit, link
from finance_assets.group import voucher_import
from finance_assets.group.register import group_named
from finance_assets.group.seals import GroupMonth
from finance_assets.intake.chart import read_chart
from finance_assets.intake.journal import GROUP_JOURNAL, read_journal
from finance_assets.intake.mappings import read_comparatives, read_mapping
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.rates import read_rates
from finance_assets.intake.recurring import read_rules, read_schedules
from finance_assets.intake.statements import read_statements
from finance_assets.messages import Message
from finance_assets.parties.pseudonyms import with_pseudonyms
from finance_assets.posting import proposals, rules, schedules
from finance_assets.reconcile import statements
from finance_assets.reconcile.records import Statement
from finance_assets.statements.comparatives import import_comparatives
from finance_assets.vouchers import journal_import

ROWS_PREVIEWED = 50


class Result(NamedTuple):
    summary: Message
    preview: Table
    next_page: str
    effect: Effect | None = None
    # Of a statement: its first lines.
    lines: Sequence[Row] = ()
    # Where a second person must approve, this takes the place of saving.
    propose: Callable[[], int] | None = None


class Outdated(Exception):
    """Saving would no longer do what the check showed."""


def _first(records: Iterable[JournalRow]) -> Table:
    return [{"row": each.row, **each._asdict()} for each in islice(records, ROWS_PREVIEWED)]


def _journal(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    if visit.given("group"):
        return _group_journal(visit, path, options, dry_run)
    rows, is_opening = read_journal(path, options), bool(visit.given("opening"))
    done = journal_import.import_journal(
        visit.books,
        visit.person,
        visit.entity,
        rows,
        path,
        opening=is_opening,
        restate=bool(visit.given("restate")),
        dry_run=dry_run,
    )
    ids, first_rows = done.voucher_ids, islice(read_journal(path, options), ROWS_PREVIEWED)
    return Result(
        Message(
            "Entries to approve: {new:,}. Already recorded: {known:,}.", new=len(ids), known=done.repeats
        ),
        _first(with_pseudonyms(visit.books, visit.person, first_rows, path)) if dry_run else [],
        f"/vouchers/{ids[0]}" if len(ids) == 1 else link("/vouchers", entity=visit.entity.entity_id),
    )


def _group_journal(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    group, rows = group_named(visit.books, visit.given("group")), read_journal(path, options, GROUP_JOURNAL)
    done = voucher_import.import_vouchers(visit.books, visit.person, group, rows, path, dry_run)
    first_rows = list(islice(read_journal(path, options, GROUP_JOURNAL), ROWS_PREVIEWED))
    last = max((periods.of(row.date) for row in first_rows), default=group.first_period)
    return Result(
        Message(
            "Entries to approve: {new:,}. Already recorded: {known:,}.",
            new=len(done.numbers),
            known=done.repeats,
        ),
        _first(first_rows),
        GroupMonth(group, last).page,
    )


def _rates(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    found = read_rates(path, options, visit.given("currency") or None, visit.given("quote") or None)
    effect = rates.import_rates(visit.books, found, path, _as_checked(visit, dry_run))
    return Result(
        Message("Rates read: {read:,}. New or corrected: {new:,}.", read=len(found), new=effect.item_count),
        [],
        "/setup/rates",
        effect,
    )


def _chart(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    books, name = visit.books, visit.entity.chart
    found = read_chart(path, options, bool(visit.given("preset")), chart.load_chart(books, name).accounts)
    effect = chart_import.import_chart(books, name, found, path, _as_checked(visit, dry_run))
    propose = partial(proposals.propose, visit.person, "chart", name, path, found, effect)
    return Result(
        Message("Accounts read: {read:,}. New or changed: {new:,}.", read=len(found), new=effect.item_count),
        [],
        link("/setup/chart", entity=visit.entity.entity_id),
        effect,
        propose=propose if effect.has_warnings or effect.stale_seals else None,
    )


def _mapping(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    books, name = visit.books, visit.entity.chart
    scheme = mapping_import.scheme_meant(visit.given("scheme") or IFRS)
    found = read_mapping(path, options, scheme, mapping_import.existing_chart(books, name))
    effect = mapping_import.import_mapping(books, name, scheme, found, path, _as_checked(visit, dry_run))
    next_page = link("/setup/mapping", entity=visit.entity.entity_id, scheme=scheme)
    return Result(_rows_read(len(found), effect), [], next_page, effect)


def _comparatives(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    scheme = scheme_named(IFRS)
    found = read_comparatives(path, options, scheme)
    effect = import_comparatives(visit.books, visit.entity, scheme, found, path, _as_checked(visit, dry_run))
    next_page = link("/setup/comparatives", entity=visit.entity.entity_id)
    return Result(_rows_read(len(found), effect), [], next_page, effect)


def _statement(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    books, entity, account = visit.books, visit.entity, visit.given("account")
    through = visit.parsed("through", date.fromisoformat)

    def chosen() -> list[Statement]:
        found = read_statements(path, options, through)
        return statements.choose(
            books, entity, account, found, path, visit.given("currency"), visit.given("bank_account")
        )

    done = statements.import_statements(books, entity, account, chosen(), path, through, dry_run)
    return Result(
        Message(
            "New bank lines: {new:,}. Already known: {known:,}.",
            new=sum(each.new for each in done),
            known=sum(each.known for each in done),
        ),
        list(map(statements.summary, chosen()[:ROWS_PREVIEWED])) if dry_run else [],
        link(
            "/reports/reconciliation",
            entity=entity.entity_id,
            account=account,
            currency=done[0].bank.currency,
        ),
        lines=_first_lines(chosen()[0]) if dry_run else [],
    )


def _first_lines(statement: Statement) -> Table:
    batch = next(iter(statement.lines), None)
    rows = batch[:ROWS_PREVIEWED].to_pylist() if batch else []
    return [
        {
            "row": row["row"],
            "date": row["day"],
            "amount": _trimmed(row["amount"]),
            "fee": _trimmed(row["fee"]) or None,
        }
        | {name: row[name] for name in ("reference", "description", "payout")}
        for row in rows
    ]


def _trimmed(amount: Decimal) -> Decimal:
    """With two decimals, or more where they are not zeros."""
    return round(amount, 2) if amount == round(amount, 2) else amount.normalize()


def _rules(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    found = read_rules(path, options)
    effect = rules.import_rules(visit.books, visit.entity, found, path, _as_checked(visit, dry_run))
    propose = partial(proposals.propose, visit.person, "rules", visit.entity.entity_id, path, found, effect)
    return Result(
        _rows_read(len(found), effect),
        [],
        _postings(visit),
        effect,
        propose=propose if effect.changes else None,
    )


def _schedules(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    found = read_schedules(path, options)
    effect = schedules.import_schedules(visit.books, visit.entity, found, path, _as_checked(visit, dry_run))
    return Result(_rows_read(len(found), effect), [], _postings(visit), effect)


def _rows_read(count: int, effect: Effect) -> Message:
    return Message("Rows read: {read:,}. New or changed: {new:,}.", read=count, new=effect.item_count)


def _as_checked(visit: Visit, dry_run: bool) -> Saving:
    return DRY_RUN if dry_run else Saving(review=partial(require_as_checked, visit))


def require_as_checked(visit: Visit, effect: Effect | None) -> None:
    if not (checked := visit.session.checked) or fingerprint(effect) != checked.effect:
        raise Outdated


def fingerprint(shown: object) -> str:
    return hashlib.sha256(repr(shown).encode()).hexdigest()


def _postings(visit: Visit) -> str:
    return link("/postings", entity=visit.entity.entity_id)


KINDS: dict[str, Callable[[Visit, Path, ReadOptions, bool], Result]] = {
    "journal": _journal,
    "statement": _statement,
    "rates": _rates,
    "chart": _chart,
    "mapping": _mapping,
    "comparatives": _comparatives,
    "schedules": _schedules,
    "rules": _rules,
}
