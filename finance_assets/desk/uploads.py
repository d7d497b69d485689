"""Uploads. A file is first imported as a dry run, and saved only once the person has seen the result."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.datastructures import UploadFile
from starlette.responses import Response

from finance_assets import notices
from finance_assets.core import chart, people
from finance_assets.desk import columns
from finance_assets.desk.sessions import Checked
from finance_assets.desk.upload_kinds import KINDS, Outdated, Result, fingerprint, require_as_checked
from finance_assets.desk.visit import Visit, link
from finance_assets.errors import BadFile, Problem, Refused
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.saved_layouts import remove_layout, require_name, save_layout, saved_layouts
from finance_assets.intake.templates import write_template
from finance_assets.messages import Message
from finance_assets.reconcile.accounts import RECONCILED_TYPES

PROBLEMS_SHOWN = 500
# The form's other fields must be at the saving as they were at the check.
UNCHECKED = ("csrf", "back", "file", "token", "save", "save_layout")


def choose(visit: Visit, status: int = 200, options: ReadOptions | None = None, **shown: object) -> Response:
    kind = _kind(visit)
    if visit.given("template"):
        return visit.download(f"{kind}.xlsx", lambda file: file.write(_template(kind)))
    accounts = chart.load_chart(visit.books, visit.entity.chart).postable(*RECONCILED_TYPES)
    layouts = [layout for layout in saved_layouts(visit.person) if layout.kind == kind]
    seen = options.seen[-1] if options and options.seen else None
    # A shipped layout is offered once it has told the file, since a refusal may ask whether it applies.
    offered = [*(layout.name for layout in layouts), seen.layout.name if seen else ""]
    return visit.show(
        "uploads.html",
        status,
        kind=kind,
        kinds=[each for each in KINDS if each != "rates" or not visit.is_limited],
        accounts=accounts,
        layouts=layouts,
        layout_names=list(dict.fromkeys(filter(None, offered))),
        questions=columns.questions(visit, seen) if seen else None,
        **shown,
    )


def forget_layout(visit: Visit) -> Response:
    people.require_role(visit.person, "preparer")
    remove_layout(visit.books, visit.given("name"))
    return visit.done(Message("The layout is forgotten."))


def upload(visit: Visit) -> Response:
    people.require_role(visit.person, "preparer")
    path = _held_file(visit)
    held = {"name": path.name, "token": path.parent.name}
    filled = {name: visit.given(name) for name in visit.form if name not in UNCHECKED and visit.given(name)}
    form, options = fingerprint([held, _kind(visit), sorted(filled.items())]), ReadOptions()
    warnings: list[Message] = []
    try:
        options = columns.read_options(visit, _kind(visit))
        if visit.given("save_layout"):
            visit.books.require_all_entities()
            require_name(visit.given("save_layout"))
        run = partial(KINDS[_kind(visit)], visit, path, options)
        checked = visit.session.checked
        if visit.given("save") and checked and checked.form == form:
            with notices.collected(), suppress(Outdated):
                return _save(visit, run, checked.needs_approval, options)
        with notices.collected() as warnings:
            result = run(True)
    except Refused as refusal:
        problems = (
            refusal.problems if isinstance(refusal, BadFile) else [Problem(None, None, refusal.message)]
        )
        return choose(
            visit,
            422,
            held=held,
            options=options,
            problems=[each._asdict() for each in problems[:PROBLEMS_SHOWN]],
            count=len(problems),
            warnings=warnings,
        )
    visit.session.checked = Checked(form, fingerprint(result.effect), bool(result.propose))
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
        require_as_checked(visit, result.effect)
    if visit.given("save_layout") and options.seen:
        save_layout(visit.books, visit.given("save_layout"), options)
    visit.session.upload = visit.session.checked = None
    if not result.propose:
        return visit.done(result.summary, to=result.next_page)
    number = result.propose()
    return visit.done(
        Message("Change {number} waits for a second person.", number=number),
        to=link("/setup/changes", change=number),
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
        raise Refused("Choose a file.")
    return next(Path(session.upload.name).iterdir())


def _template(kind: str) -> bytes:
    with TemporaryDirectory() as folder:
        write_template(kind, path := Path(folder, "template.xlsx"))
        return path.read_bytes()
