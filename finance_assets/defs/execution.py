"""Runs one step for one month, and tells Dagster how it ended."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress

import dagster as dg

from finance_assets.close import months
from finance_assets.close.progress import record_run
from finance_assets.close.run import CloseRun
from finance_assets.close.steps import Shown, Step
from finance_assets.core.books import Books
from finance_assets.core.checks import ControlFailed
from finance_assets.core.controls import Waiting
from finance_assets.core.entities import Month
from finance_assets.defs import check_results, out_of_date, private, tags
from finance_assets.defs.metadata import as_metadata
from finance_assets.defs.partitions import month_of, shown_entities, too_early
from finance_assets.errors import Worded
from finance_assets.group.seals import GroupMonth
from finance_assets.messages import COMMAND, DAGSTER, Message, Wording
from finance_assets.stores.outages import explain

Work = Callable[[dg.AssetExecutionContext, CloseRun, Month], Shown]
Event = dg.MaterializeResult | dg.AssetObservation | dg.AssetCheckResult | dg.AssetCheckEvaluation
BESIDE_THE_CLOSE = ("preliminary", "reconcile")
# A fact of this name is the materialisation's data version, and is not shown.
VERSION = "version"


class NotLaunched(Worded):
    """The request itself is refused. Nothing failed, so nothing is marked."""


def execute(
    context: dg.AssetExecutionContext, run: CloseRun, key: dg.AssetKey, step: Step | None, work: Work
) -> Iterator[Event]:
    if not context.selected_asset_keys:
        yield from _checks_alone(context, run, key, step)
        return
    run.checks.clear()
    month = None
    try:
        month = month_of(run.books, context.partition_key)
        if month.period < month.entity.first_period:
            tell(context, {tags.SKIPPED: f"The books of {month.entity.entity_id} start later."})
            return
        shown = _recorded(context, work, run, month)
        if step and check_results.last_failed(run, month, step):
            step.check(run, month)
        version = shown.facts.get(VERSION)
        facts = {title: fact for title, fact in shown.facts.items() if title != VERSION}
        # Every control that blocks has passed by now. Dagster ties a result to the materialisation before it.
        yield dg.MaterializeResult(
            asset_key=key,
            metadata=as_metadata(facts | shown.tables),
            data_version=dg.DataVersion(str(version)) if version else None,
        )
        yield from check_results.evaluated(context, run, month)
        yield from check_results.not_evaluated(context, run, month)
        if (spec := out_of_date.OF_ASSET.get(key)) and spec.key in context.selected_asset_check_keys:
            yield dg.AssetCheckResult(passed=True, asset_key=key, check_name=spec.name)
    except NotLaunched as refusal:
        tell(context, {tags.REFUSED: DAGSTER.say(refusal.message)})
    except Waiting as waiting:
        assert month
        yield from check_results.evaluated(context, run, month)
        yield from _stale_seal(run, month)
        yield waiting_event(context, run.books, month, key, waiting)
    except Exception as error:
        cause = explain(error)
        if month:
            yield from check_results.evaluated(context, run, month)
            if context.job_name == "preliminary" or key == out_of_date.FIGURES_ARE_CURRENT.asset_key:
                yield out_of_date.evaluation(
                    out_of_date.FIGURES_ARE_CURRENT, month.key, out_of_date.REFRESH_FAILED
                )
        private.withdraw_unrun_checks(context.instance, context.run.run_id)
        if not cause:
            raise
        rows = {}
        if isinstance(error, ControlFailed):
            rows = as_metadata({"offending rows": error.check.rows})
            context.instance.add_run_tags(context.run.run_id, {tags.FAILED: error.check.control.name})
        raise dg.Failure(_wording(context).say(cause), metadata=rows, allow_retries=False) from None


def _checks_alone(
    context: dg.AssetExecutionContext, run: CloseRun, key: dg.AssetKey, step: Step | None
) -> Iterator[Event]:
    """The UI asks for these with no partition, so they are evaluated on each entity's month in hand."""
    try:
        yield from _check_each_entity(context, run, key, step)
    finally:
        private.withdraw_unrun_checks(context.instance, context.run.run_id)


def _check_each_entity(
    context: dg.AssetExecutionContext, run: CloseRun, key: dg.AssetKey, step: Step | None
) -> Iterator[Event]:
    failures = []
    for entity in shown_entities(run.books, context.instance):
        month = months.in_hand(run.books, entity)
        run.checks.clear()
        try:
            if step:
                step.check(run, month)
        except Waiting as waiting:
            context.log.warning(DAGSTER.say(waiting.message))
        except Exception as error:
            failures.append(DAGSTER.say(cause) if (cause := explain(error)) else repr(error))
        yield from check_results.evaluated(context, run, None)
        if (spec := out_of_date.OF_ASSET.get(key)) and not too_early(month):
            yield out_of_date.evaluation(
                spec, month.key, out_of_date.fault(context.instance, run.books, key, month)
            )
    if failures:
        raise dg.Failure("\n".join(failures), allow_retries=False)


def _is_a_commands(context: dg.AssetExecutionContext) -> bool:
    return context.run.tags.get(tags.COMMAND) == context.run.run_id


def _wording(context: dg.AssetExecutionContext) -> Wording:
    return COMMAND if _is_a_commands(context) else DAGSTER


def _recorded(context: dg.AssetExecutionContext, work: Work, run: CloseRun, month: Month) -> Shown:
    """The desk's board learns here which run worked on a month, and why it stopped."""
    if context.job_name in BESIDE_THE_CLOSE:
        return work(context, run, month)
    busy = run.books.pg.lock(months.busy_lock(month.entity.entity_id), shared=True)
    try:
        with nullcontext() if _is_a_commands(context) else busy:  # a command holds it for the whole run
            shown = work(context, run, month)
    except NotLaunched:
        raise
    except Exception as error:
        outcome = "waiting" if isinstance(error, Waiting) else "failed"
        with suppress(Exception):  # where Postgres is the fault, the step's own error says more
            record_run(
                run.books,
                month,
                context.run.run_id,
                outcome,
                explain(error) or Message("See the run in Dagster."),
            )
        raise
    record_run(run.books, month, context.run.run_id, "done", None)
    return shown


def _stale_seal(run: CloseRun, month: Month) -> Iterator[dg.AssetCheckEvaluation]:
    """This run had planned that check, and would leave it as not run."""
    if month in months.stale_seals(run.books, month.entity):
        for spec in out_of_date.SEAL_IS_CURRENT:
            yield out_of_date.evaluation(spec, month.key, out_of_date.SEAL_IS_STALE)


def waiting_event(
    context: dg.AssetExecutionContext,
    books: Books,
    month: Month | GroupMonth,
    key: dg.AssetKey,
    waiting: Waiting,
) -> dg.AssetObservation:
    said, desk = _wording(context).say(waiting.message), books.settings.desk_url
    page = desk.rstrip("/") + waiting.page if desk else None
    cause = DAGSTER.say(Message(waiting.message.text, remedy=None, **waiting.message.values))
    # The list of runs cuts a tag short, and shows the month beside it.
    tell(
        context,
        {
            tags.WAITING: cause.removeprefix(f"{month} waits").lstrip(": "),
            **({tags.DESK: page} if page else {}),
        },
    )
    link = {"on the desk": dg.MetadataValue.url(page)} if page else {}
    metadata = as_metadata({tags.WAITING: said, **link, **waiting.tables})
    return dg.AssetObservation(key, partition=context.partition_key, metadata=metadata, description=said)


def tell(context: dg.AssetExecutionContext, run_tags: dict[str, str]) -> None:
    """In the list of runs, which shows a backfill in place of its runs, and in the run's log."""
    context.instance.add_run_tags(context.run.run_id, run_tags)
    context.log.warning("; ".join(f"{name}: {said}" for name, said in run_tags.items()))
    if backfill_id := context.run.tags.get(tags.BACKFILL):
        of_backfill = {
            tags.OF_BACKFILL + name: f"{context.partition_key} {said}" for name, said in run_tags.items()
        }
        private.tag_backfill(context.instance, backfill_id, of_backfill)
