"""Vouchers: the list, one voucher's page, and the decisions on them."""

from starlette.datastructures import UploadFile
from starlette.responses import Response

from finance_assets.core import periods
from finance_assets.core.voucher import Voucher
from finance_assets.desk.visit import ROWS_PER_PAGE, Visit
from finance_assets.errors import Refused
from finance_assets.reports.formats import write_workbook
from finance_assets.vouchers import attachments, doubts, review, vouchers

STATUSES = ("WAITING", "APPROVED", "POSTED", "REJECTED", "SUPERSEDED")


def listing(visit: Visit) -> Response:
    status = visit.given("status") or "WAITING"
    found = vouchers.page(
        visit.books,
        visit.entity.entity_id if visit.given("entity") else None,
        visit.parsed("period", periods.parse),
        status if status in STATUSES else None,
        limit=ROWS_PER_PAGE + 1,
        offset=(visit.page_number - 1) * ROWS_PER_PAGE,
    )
    shown = found[:ROWS_PER_PAGE]
    return visit.show(
        "vouchers.html",
        vouchers=shown,
        has_more=len(found) > len(shown),
        status=status,
        statuses=STATUSES,
        doubtful=doubts.of_vouchers(visit.books, (each for each in shown if each.status == "WAITING")),
    )


def voucher(visit: Visit) -> Response:
    books, found = visit.books, _voucher(visit)
    return visit.show(
        "voucher.html",
        voucher=found,
        doubts=doubts.of_voucher(books, found),
        notes=review.notes(books, found),
        lines=list(vouchers.lines(books, found, ROWS_PER_PAGE)),
        documents=attachments.listed(books.pg, [found])[found.id],
    )


def all_lines(visit: Visit) -> Response:
    books, found = visit.books, _voucher(visit)
    columns = list(next(vouchers.lines(books, found, 1)))
    lines = visit.while_wanted(vouchers.lines(books, found, found.line_count))
    heading = [f"{found.entity}, {found.name}, {found.date}", found.digest]
    return visit.download(
        f"voucher-{found.id}.xlsx",
        lambda file: write_workbook(file, lines, columns, heading, label=visit.language.label),
    )


def approve(visit: Visit) -> Response:
    """Each comes as ID:DIGEST, the digest being the one that the person was shown."""
    chosen = [str(value).partition(":") for value in visit.form.getlist("voucher")]
    if not chosen:
        raise Refused("Choose at least one.")
    shown = [vouchers.find(visit.books, id)._replace(digest=digest) for id, _, digest in chosen]
    is_own_page = "documents" in visit.form
    with visit.person.transaction():
        vouchers.approve(visit.person, shown, is_looked_at=is_own_page)
        approved_with = doubts.of_vouchers(visit.books, shown, visit.person).values()
        if sum(map(len, approved_with)) > (visit.whole("doubts") or 0):
            raise Refused("It has a doubt that was not there when you opened it. Look at it again.")
        # They cannot change from here on, and a voucher's own page says which it showed.
        held = [each["sha256"] for some in attachments.listed(visit.person, shown).values() for each in some]
        if is_own_page and visit.given("documents").split() != held:
            raise Refused("Its documents have changed since you opened it. Look at them again.")
    return visit.done("Approved: {count:,}.", count=len(chosen))


def reject(visit: Visit) -> Response:
    if not (reason := visit.given("reason")[:1000]):
        raise Refused("Give a reason.")
    vouchers.reject(visit.person, _voucher(visit), reason)
    return visit.done("The voucher is rejected.")


def reverse(visit: Visit) -> Response:
    reversal = vouchers.reverse(visit.books, visit.person, _voucher(visit), None)
    return visit.done("The reversal waits for approval.", to=f"/vouchers/{reversal.id}")


def attach(visit: Visit) -> Response:
    if not isinstance(file := visit.form.get("file"), UploadFile) or not file.filename:
        raise Refused("Choose a file.")
    attachments.attach(
        visit.person, _voucher(visit), file.filename, file.file.read(attachments.LARGEST_BYTES + 1)
    )
    return visit.done("The document is attached.")


def detach(visit: Visit) -> Response:
    attachments.detach(visit.person, _voucher(visit), visit.given("sha256"))
    return visit.done("The document is removed.")


def document(visit: Visit) -> Response:
    if not (found := attachments.read(visit.person, visit.given("id"), visit.given("sha256"))):
        raise Refused("That voucher has no such document.")
    return visit.download(found.name, lambda file: file.write(found.content))


def _voucher(visit: Visit) -> Voucher:
    return vouchers.find(visit.books, visit.given("id"))
