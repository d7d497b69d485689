"""Makes a section's lines equal to their origin, and has its balances built from the proved lines."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple
from uuid import UUID

from finance_assets.core.books import Books
from finance_assets.core.chart import Chart
from finance_assets.core.checks import Check, Control, ControlFailed
from finance_assets.core.controls import COPIES_AGREE, Fault, require
from finance_assets.core.entities import Entity, Month, Section
from finance_assets.core.sources import OPENING
from finance_assets.core.tables import Record
from finance_assets.messages import Message
from finance_assets.proof import census, cutoff, digests, increments, restores
from finance_assets.proof.building import Built, SwappedInPart, Workshop
from finance_assets.proof.census import Window
from finance_assets.proof.digests import LIVE_BALANCES, LIVE_JOURNAL, Summary
from finance_assets.proof.origins import Origin, Overtaken, Transactions, Vouchers
from finance_assets.proof.progress import Progress, until_us
from finance_assets.proof.sections import SectionState, survey

# No parts have this mark, so a section that is recorded with it is proved again.
NOT_PROVED = "changed as it was written"


def refresh(
    books: Books, entity: Entity, chart: Chart, sections: list[Section]
) -> dict[Section, SectionState]:
    """Bring sections up to date, and return what each was proved to hold."""
    states = survey(books, chart, sections)
    stale = [section for section, state in states.items() if not state.is_fresh]
    for period in sorted({section.period for section in stale}):
        month = Month(entity, period)
        with books.pg.lock(month.key):
            books.clickhouse.drop_abandoned(month.key)
            # Another process may have done the work while this one waited for the lock.
            for state in survey(
                books, chart, [section for section in stale if section.period == period]
            ).values():
                if not state.is_fresh:
                    _bring_up_to_date(books, month, chart, state)
    return survey(books, chart, sections) if stale else states


def _bring_up_to_date(books: Books, month: Month, chart: Chart, state: SectionState) -> None:
    fault = Message("the lines kept changing while being read")
    for _ in range(cutoff.OPEN_MONTH_ATTEMPTS):
        with ExitStack() as scratch_tables:
            prover = _Prover(Workshop(books, month, chart, state, scratch_tables))
            try:
                return prover.prove()
            except Overtaken:
                state = survey(books, chart, [state.section])[state.section]
            except SwappedInPart:
                fault = Message("ClickHouse swapped in only a part of the balances")
                break
    prover.require(Transactions.control if state.section.has_payments else Vouchers.control, [Fault(fault)])


class Copies(NamedTuple):
    tx_id: UUID
    line_no: int
    fault: Message


def _copy_count(books: Books, **params: object) -> int:
    return int(books.clickhouse.rows("proof/journal/1b_copy_count", **params)[0].copies)


def disagreeing_copies(books: Books, line_count: int, **params: object) -> list[Copies]:
    """Control 1b. It groups by line only when there are more copies than lines."""
    if _copy_count(books, **params) == line_count:
        return []
    found = books.clickhouse.rows("proof/journal/1b_disagreeing_copies", **params)
    return [Copies(row.tx_id, row.line_no, Message("its copies disagree")) for row in found]


class _Prover:
    def __init__(self, shop: Workshop) -> None:
        self.shop, self.books, self.month, self.state = shop, shop.books, shop.month, shop.state
        self.clickhouse, self.section, month = shop.clickhouse, shop.section, shop.month
        is_produced = self.section.source == OPENING.name and month.period != month.entity.first_period
        self.sealed_with = month.shifted(-1) if is_produced else month
        found = self.books.pg.row(
            "proof/journal/sealed_section", **self.sealed_with.params, name=self.section.name
        )
        self.sealed = found and found.sealed

    def prove(self) -> None:
        if self.section.has_payments:
            self._prove_payments()
        else:
            self._prove_vouchers()

    def _prove_payments(self) -> None:
        origin = Transactions(self.books, self.month, self.sealed)
        if self.sealed or not increments.extend(self.shop, origin):
            self._prove_or_repair(origin, self._progress(origin))

    def _progress(self, origin: Transactions) -> Progress | None:
        """For the next proof of an open month to go on from, if this one finds no fault."""
        if not origin.horizon:
            return None
        window = Window(0, until_us(origin.horizon))
        lines = census.take(self.clickhouse, census.LINES, self.section, origin.salt, {}, window)
        return origin.agreed.progress(lines.census)

    def _prove_vouchers(self) -> None:
        state = self.state
        through, salt = int(state.inputs or 0), state.salt or cutoff.new_salt()
        if state.is_intact:
            self._add(Vouchers(self.books, self.section, int(state.proved_inputs or 0), through, salt))
        else:
            self._prove_or_repair(Vouchers(self.books, self.section, 0, through, salt))

    def _add(self, new: Vouchers) -> None:
        """Post new vouchers beside lines that still stand proved, reading only the new ones."""
        built = self._load(new)
        self.shop.publish(new, built, append=True)
        summary = built.summary
        if self.state.summary.line_count:
            summary = digests.of_balances(self.clickhouse, LIVE_BALANCES, self.section, new.salt)
        if summary.line_count != self.state.summary.line_count + new.line_count:
            self.require(
                new.control, [Fault(Message("other lines arrived while vouchers were being posted"))]
            )
        self.shop.record(new, summary, self._mark_if_whole(new, summary))

    def _prove_or_repair(self, origin: Origin, progress: Progress | None = None) -> None:
        has_copies = _copy_count(self.books, **origin.params) != origin.line_count
        live = self.shop.build(origin, digests.lines_in(LIVE_JOURNAL, has_copies))
        if not has_copies and live.summary.line_count != origin.line_count:
            raise Overtaken
        control = COPIES_AGREE
        faults: Sequence[Record] = disagreeing_copies(self.books, live.summary.line_count, **origin.params)
        if not faults:
            control, faults = origin.control, origin.differences(live.lines, live.balances, live.summary)
        built = self._load(origin) if faults else live
        self._require_as_sealed(origin, built.summary)
        if faults:
            restores.save_vouchers(self.books, self.section)
        self.shop.publish(origin, built, append=False)
        if faults:
            self.shop.record(origin, built.summary, self._mark_if_whole(origin, built.summary))
            origin.catch_up()
            self._report_repair(control, faults)
        else:
            # Lines that were only read keep their mark from before the scan: a change during it is not proved.
            self.shop.record(origin, built.summary, self.state.parts[0], progress)

    def _load(self, origin: Origin) -> Built:
        table = self.shop.scratch("journal_entries")
        origin.load(table)
        built = self.shop.build(origin, digests.lines_in(table, may_have_copies=False))
        self.require(origin.control, origin.differences(built.lines, built.balances, built.summary))
        return built

    def _require_as_sealed(self, origin: Origin, summary: Summary) -> None:
        """Only later vouchers can add to a sealed section; nothing else about it may change."""
        sealed = self.sealed
        if sealed and summary.line_count <= sealed["line_count"] and summary.digest != sealed["digest"]:
            fault = Message(
                "Postgres no longer gives the lines of {section} that were sealed", section=self.section.name
            )
            self.require(origin.control, [Fault(fault)])

    def require(self, control: Control, faults: Sequence[Record]) -> None:
        if faults:
            require(self.books, self.sealed_with, control, self.state.inputs, faults)

    def _mark_if_whole(self, origin: Origin, summary: Summary) -> str:
        """The mark of lines that were just written, once they have been read back under it."""
        found = self.clickhouse.rows("proof/journal/read_back", **origin.params)[0]
        return self.shop.lines_mark if found == (summary.line_count, summary.checksum) else NOT_PROVED

    def _report_repair(self, control: Control, faults: Sequence[Record]) -> None:
        rows = self.books.readable(faults, self.month.entity.currency)
        entity, period, source = self.section
        self.books.pg.log("lines repaired", entity, period, source=source, control=control.name, faults=rows)
        self.books.on_check(Check(control, self.sealed_with, True, rows))


def refresh_what_can_be(
    books: Books, entity: Entity, chart: Chart, sections: list[Section], most_lines: int | None = None
) -> tuple[dict[Section, SectionState], list[ControlFailed]]:
    """As `refresh`, but a section that fails keeps its last proved figures, if it still has them.

    So does an open month's with over `most_lines`, whose only change is that payments go on.
    """
    states, failures = survey(books, chart, sections), []
    for section, state in states.items():
        is_growing = state.latest_change and state.horizon and state.has_proved_balances
        if state.is_fresh or (most_lines and is_growing and state.summary.line_count > most_lines):
            continue
        try:
            states[section] = refresh(books, entity, chart, [section])[section]
        except ControlFailed as failure:
            # Asked again, since the attempt may have swapped some of them.
            if not survey(books, chart, [section])[section].has_proved_balances:
                raise
            failures.append(failure)
    return states, failures
