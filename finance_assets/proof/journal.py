"""Makes a section's lines equal to their origin, and builds its balances from the proved lines.

Everything is built aside and swapped in whole. Postgres is told last, so after a crash at any point the
parts no longer match the record, and the section is proved again.
"""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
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
from finance_assets.proof import cutoff, digests, restores
from finance_assets.proof.digests import LIVE_BALANCES, LIVE_LINES, SECTION_LINES, Summary
from finance_assets.proof.origins import Overtaken, Transactions, Vouchers
from finance_assets.proof.sections import SectionState, by_party_of, parts_of, survey

Origin = Transactions | Vouchers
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
                    with ExitStack() as scratch_tables:
                        _Builder(books, month, chart, state, scratch_tables).bring_up_to_date()
    return survey(books, chart, sections) if stale else states


class Copies(NamedTuple):
    tx_id: UUID
    line_no: int
    fault: Message


def disagreeing_copies(books: Books, line_count: int, **params: object) -> list[Copies]:
    """Control 1b. It groups by line only when there are more copies than lines."""
    if books.clickhouse.rows("proof/journal/1b_copy_count", **params)[0].copies == line_count:
        return []
    found = books.clickhouse.rows("proof/journal/1b_disagreeing_copies", **params)
    return [Copies(row.tx_id, row.line_no, Message("its copies disagree")) for row in found]


class _Built(NamedTuple):
    lines: dict[str, str]
    balances: str
    summary: Summary


class _Builder:
    def __init__(
        self, books: Books, month: Month, chart: Chart, state: SectionState, scratch_tables: ExitStack
    ) -> None:
        self.books, self.month, self.chart, self.state = books, month, chart, state
        self.clickhouse, self.section, self.scratch_tables = books.clickhouse, state.section, scratch_tables
        is_produced = self.section.source == OPENING.name and month.period != month.entity.first_period
        self.sealed_with = month.shifted(-1) if is_produced else month
        found = books.pg.row(
            "proof/journal/sealed_section", **self.sealed_with.params, name=self.section.name
        )
        self.sealed = found and found.sealed

    def bring_up_to_date(self) -> None:
        state = self.state
        if self.section.has_payments:
            for _ in range(cutoff.OPEN_MONTH_ATTEMPTS):
                with suppress(Overtaken):
                    return self._prove_or_repair(Transactions(self.books, self.month, self.sealed))
            return self._require(
                Transactions.control, [Fault(Message("the lines kept changing while being read"))]
            )
        through, salt = int(state.inputs or 0), state.salt or cutoff.new_salt()
        if state.is_intact:
            self._add(Vouchers(self.books, self.section, int(state.proved_inputs or 0), through, salt))
        else:
            self._prove_or_repair(Vouchers(self.books, self.section, 0, through, salt))

    def _add(self, new: Vouchers) -> None:
        """Post new vouchers beside lines that still stand proved, reading only the new ones."""
        built = self._load(new)
        self._publish(new, built, append=True)
        summary = digests.of_balances(self.clickhouse, LIVE_BALANCES, self.section, new.salt)
        if summary.line_count != self.state.summary.line_count + new.line_count:
            self._require(
                new.control, [Fault(Message("other lines arrived while vouchers were being posted"))]
            )
        self._record(new, summary, self._mark_if_whole(new, summary))

    def _prove_or_repair(self, origin: Origin) -> None:
        live = self._build(origin, LIVE_LINES)
        control = COPIES_AGREE
        faults: Sequence[Record] = disagreeing_copies(self.books, live.summary.line_count, **origin.params)
        if not faults:
            control, faults = origin.control, origin.differences(*live)
        built = self._load(origin) if faults else live
        self._require_as_sealed(origin, built.summary)
        if faults:
            restores.save_vouchers(self.books, self.section)
        self._publish(origin, built, append=False)
        # Lines that were only read keep their mark from before the scan, so a change during it is not taken as proved.
        lines_mark = self._mark_if_whole(origin, built.summary) if faults else self.state.parts[0]
        self._record(origin, built.summary, lines_mark)
        if faults:
            origin.catch_up()
            self._report_repair(control, faults)

    def _scratch(self, like: str) -> str:
        return self.scratch_tables.enter_context(self.clickhouse.scratch(like, self.month.key))

    def _build(self, origin: Origin, lines: dict[str, str]) -> _Built:
        balances = self._scratch("daily_balances")
        for some_days in digests.passes(self.clickhouse, lines, self.section, **origin.params):
            self.clickhouse.run("proof/journal/build_balances", {**lines, "into": balances}, **some_days)
        return _Built(
            lines, balances, digests.of_balances(self.clickhouse, balances, self.section, origin.salt)
        )

    def _load(self, origin: Origin) -> _Built:
        table = self._scratch("journal_entries")
        origin.load(table)
        built = self._build(origin, {"lines": SECTION_LINES, "table": table})
        self._require(origin.control, origin.differences(*built))
        return built

    def _require_as_sealed(self, origin: Origin, summary: Summary) -> None:
        """Only later vouchers can add to a sealed section; nothing else about it may change."""
        sealed = self.sealed
        if sealed and summary.line_count <= sealed["line_count"] and summary.digest != sealed["digest"]:
            fault = Message(
                "Postgres no longer gives the lines of {section} that were sealed", section=self.section.name
            )
            self._require(origin.control, [Fault(fault)])

    def _require(self, control: Control, faults: Sequence[Record]) -> None:
        if faults:
            require(self.books, self.sealed_with, control, self.state.inputs, faults)

    def _publish(self, origin: Origin, built: _Built, *, append: bool) -> None:
        positions = self._scratch("positions")
        by_party = by_party_of(built.summary, self.chart)
        pieces = {**built.lines, "balances": built.balances, "into": positions}
        self.clickhouse.run("proof/journal/build_positions", pieces, **origin.params, by_party=by_party)
        sources = {"journal_entries": built.lines["table"], "daily_balances": built.balances}
        for table, source in sources.items():
            if append:
                self.clickhouse.append(table, self.section, source)
            elif source != f"finance.{table}":
                self.clickhouse.replace(table, self.section, source if built.summary.line_count else None)
        if append:  # Positions name no voucher, so two equal vouchers would append the same part.
            self.clickhouse.run("proof/journal/keep_positions", pieces, **origin.params)
        self.clickhouse.replace(
            "positions", self.section, positions if append or built.summary.line_count else None
        )
        swapped = self.clickhouse.rows("proof/journal/swapped_whole", pieces, **origin.params)[0]
        if not swapped.has_positions or not (append or swapped.has_balances):
            self._require(
                origin.control, [Fault(Message("ClickHouse swapped in only a part of the balances"))]
            )

    def _mark_if_whole(self, origin: Origin, summary: Summary) -> str:
        """The mark of lines that were just written, once they have been read back under it."""
        mark = parts_of(self.section, self.clickhouse.parts(self.section.entity))[0]
        found = self.clickhouse.rows("proof/journal/read_back", **origin.params)[0]
        return mark if found == (summary.line_count, summary.checksum) else NOT_PROVED

    def _record(self, origin: Origin, summary: Summary, lines_mark: str) -> None:
        parts = parts_of(self.section, self.clickhouse.parts(self.section.entity))
        latest, horizon = self.state.latest_change, origin.horizon
        is_partial = latest and horizon and latest >= horizon
        self.books.pg.run(
            "proof/journal/save_section",
            **self.section._asdict(),
            **summary._asdict(),
            inputs=f"up to {horizon}" if is_partial else self.state.inputs,
            parts="|".join([lines_mark, *parts[1:]]),
            by_party=by_party_of(summary, self.chart),
            salt=origin.salt,
            replica=self.state.replica,
            horizon=horizon,
        )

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
