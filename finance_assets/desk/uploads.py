"""Uploads. A file is first imported as a dry run, and saved only once the person has seen the result."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from starlette.datastructures import UploadFile
from starlette.responses import Response

from finance_assets import notices
from finance_assets.core import chart, chart_import, people, rates
from finance_assets.core.changes import DRY_RUN, Effect, Saving
from finance_assets.core.tables import Table
from finance_assets.desk import columns
from finance_assets.desk.sessions import Checked
from finance_assets.desk.visit import Visit, link
from finance_assets.errors import BadFile, Problem, Refused
from finance_assets.intake.chart import read_chart
from finance_assets.intake.journal import read_journal
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.rates import read_rates
from finance_assets.intake.recurring import read_rules, read_schedules
from finance_assets.intake.saved_layouts import remove_layout, require_name, save_layout, saved_layouts
from finance_assets.intake.statements import read_statements
from finance_assets.intake.templates import write_template
from finance_assets.parties.pseudonyms import with_pseudonyms
from finance_assets.posting import proposals, rules, schedules
from finance_assets.reconcile import statements
from finance_assets.reconcile.accounts import RECONCILED_TYPES
from finance_assets.reconcile.records import Statement
from finance_assets.vouchers import journal_import

ROWS_PREVIEWED = 50
PROBLEMS_SHOWN = 500
ROWS_READ = "Rows read: {}. New or changed: {}."
# The form's other fields must be at the saving as they were at the check.
UNCHECKED = ("csrf", "back", "file", "token", "save", "save_layout")


class Result(NamedTuple):
    sentence: str
    counts: tuple[int, int]
    preview: Table
    next_page: str
    effect: Effect | None = None
    # Of a statement: its first lines.
    lines: Sequence[dict[str, Any]] = ()
    # Where a second person must approve, this takes the place of saving.
    propose: Callable[[], int] | None = None


class _Outdated(Exception):
    """Saving would no longer do what the check showed."""


def _first(records: Any) -> Table:
    return [{"row": each.row, **each._asdict()} for each in islice(records, ROWS_PREVIEWED)]


def _journal(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    rows, is_opening = read_journal(path, options), bool(visit.given("opening"))
    done = journal_import.import_journal(
        visit.books, visit.person, visit.entity, rows, path, opening=is_opening, dry_run=dry_run
    )
    ids, first_rows = done.voucher_ids, islice(read_journal(path, options), ROWS_PREVIEWED)
    return Result(
        "Entries to approve: {}. Already recorded: {}.",
        (len(ids), done.repeats),
        _first(with_pseudonyms(visit.books, visit.person, first_rows, path)) if dry_run else [],
        f"/vouchers/{ids[0]}" if len(ids) == 1 else link("/vouchers", entity=visit.entity.entity_id),
    )


def _rates(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    found = read_rates(path, options, visit.given("currency") or None, visit.given("quote") or None)
    effect = rates.import_rates(visit.books, found, path, _as_checked(visit, dry_run))
    return Result(
        "Rates read: {}. New or corrected: {}.", (len(found), effect.item_count), [], "/setup/rates", effect
    )


def _chart(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    books, name = visit.books, visit.entity.chart
    found = read_chart(path, options, bool(visit.given("preset")), chart.load_chart(books, name).accounts)
    effect = chart_import.import_chart(books, name, found, path, _as_checked(visit, dry_run))
    propose = partial(proposals.propose, visit.person, "chart", name, path, found, effect)
    return Result(
        "Accounts read: {}. New or changed: {}.",
        (len(found), effect.item_count),
        [],
        link("/setup/chart", entity=visit.entity.entity_id),
        effect,
        propose=propose if effect.has_warnings or effect.stale_seals else None,
    )


def _statement(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    books, entity, account = visit.books, visit.entity, visit.given("account")
    through = visit.parsed("through", date.fromisoformat)

    def chosen() -> Any:
        found = read_statements(path, options, through)
        return statements.choose(
            books, entity, account, found, path, visit.given("currency"), visit.given("bank_account")
        )

    done = statements.import_statements(books, entity, account, chosen(), path, through, dry_run)
    return Result(
        "New bank lines: {}. Already known: {}.",
        (sum(each.new for each in done), sum(each.known for each in done)),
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


def _trimmed(amount: Decimal | None) -> Decimal | None:
    return amount and (round(amount, 2) if amount == round(amount, 2) else amount.normalize())


def _rules(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    found = read_rules(path, options)
    effect = rules.import_rules(visit.books, visit.entity, found, path, _as_checked(visit, dry_run))
    propose = partial(proposals.propose, visit.person, "rules", visit.entity.entity_id, path, found, effect)
    counts = len(found), effect.item_count
    return Result(
        ROWS_READ, counts, [], _postings(visit), effect, propose=propose if effect.changes else None
    )


def _schedules(visit: Visit, path: Path, options: ReadOptions, dry_run: bool) -> Result:
    found = read_schedules(path, options)
    effect = schedules.import_schedules(visit.books, visit.entity, found, path, _as_checked(visit, dry_run))
    return Result(ROWS_READ, (len(found), effect.item_count), [], _postings(visit), effect)


def _as_checked(visit: Visit, dry_run: bool) -> Saving:
    return DRY_RUN if dry_run else Saving(review=partial(_require_as_checked, visit))


def _require_as_checked(visit: Visit, effect: Effect | None) -> None:
    if not (checked := visit.session.checked) or _fingerprint(effect) != checked.effect:
        raise _Outdated


def _fingerprint(shown: object) -> str:
    return hashlib.sha256(repr(shown).encode()).hexdigest()


def _postings(visit: Visit) -> str:
    return link("/postings", entity=visit.entity.entity_id)


KINDS: dict[str, Callable[[Visit, Path, ReadOptions, bool], Result]] = {
    "journal": _journal,
    "statement": _statement,
    "rates": _rates,
    "chart": _chart,
    "schedules": _schedules,
    "rules": _rules,
}


def choose(visit: Visit, status: int = 200, options: ReadOptions | None = None, **shown: Any) -> Response:
    kind = _kind(visit)
    if visit.given("template"):
        return visit.download(f"{kind}.xlsx", lambda file: file.write(_template(kind)))
    accounts = chart.load_chart(visit.books, visit.entity.chart).postable(*RECONCILED_TYPES)
    return visit.show(
        "uploads.html",
        status,
        kind=kind,
        kinds=KINDS,
        accounts=accounts,
        layouts=[layout for layout in saved_layouts(visit.books.pg) if layout.kind == kind],
        questions=columns.questions(visit, options.seen[-1]) if options and options.seen else None,
        **shown,
    )


def forget_layout(visit: Visit) -> Response:
    people.require_role(visit.person, "preparer")
    remove_layout(visit.books.pg, visit.given("name"))
    return visit.done("The layout is forgotten.")


def upload(visit: Visit) -> Response:
    people.require_role(visit.person, "preparer")
    path = _held_file(visit)
    held = {"name": path.name, "token": path.parent.name}
    filled = {name: visit.given(name) for name in visit.form if name not in UNCHECKED and visit.given(name)}
    form, options = _fingerprint([held, _kind(visit), sorted(filled.items())]), ReadOptions()
    try:
        options = columns.read_options(visit, _kind(visit))
        if visit.given("save_layout"):
            require_name(visit.given("save_layout"))
        run = partial(KINDS[_kind(visit)], visit, path, options)
        checked = visit.session.checked
        if visit.given("save") and checked and checked.form == form:
            with notices.collected(), suppress(_Outdated):
                return _save(visit, run, checked.needs_approval, options)
        with notices.collected() as warnings:
            result = run(True)
    except Refused as refusal:
        problems = refusal.problems if isinstance(refusal, BadFile) else [Problem(None, None, str(refusal))]
        return choose(
            visit,
            422,
            held=held,
            options=options,
            problems=[each._asdict() for each in problems[:PROBLEMS_SHOWN]],
            count=len(problems),
            warnings=warnings,
        )
    visit.session.checked = Checked(form, _fingerprint(result.effect), bool(result.propose))
    return choose(
        visit,
        held=held,
        options=options,
        result=result,
        warnings=warnings,
        is_checked_again=visit.given("save"),
    )


def _save(
    visit: Visit, run: Callable[[bool], Result], needs_approval: bool, options: ReadOptions
) -> Response:
    result = run(needs_approval)
    if needs_approval:
        _require_as_checked(visit, result.effect)
    if visit.given("save_layout") and options.seen:
        save_layout(visit.books.pg, visit.given("save_layout"), options)
    visit.session.upload = visit.session.checked = None
    if not result.propose:
        return visit.done(result.sentence, *result.counts, to=result.next_page)
    number = result.propose()
    return visit.done(
        "Change {} waits for a second person.", number, to=link("/setup/changes", change=number)
    )


def _kind(visit: Visit) -> str:
    return visit.given("kind") if visit.given("kind") in KINDS else "journal"


def _held_file(visit: Visit) -> Path:
    """A session holds one file. The form names it, so that another tab's is never saved in its place."""
    session, file = visit.session, visit.form.get("file")
    if isinstance(file, UploadFile) and file.filename:
        session.upload = TemporaryDirectory(prefix="finance-upload-")
        name = "".join(filter(str.isprintable, Path(file.filename).name))[-60:].lstrip(".")
        path = Path(session.upload.name, name or "upload")
        with path.open("wb") as kept:
            shutil.copyfileobj(file.file, kept)
        return path
    if not session.upload or Path(session.upload.name).name != visit.given("token"):
        raise Refused(visit.language("Choose a file."))
    return next(Path(session.upload.name).iterdir())


def _template(kind: str) -> bytes:
    with TemporaryDirectory() as folder:
        write_template(kind, path := Path(folder, "template.xlsx"))
        return path.read_bytes()
