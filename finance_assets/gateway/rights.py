"""What a caller may change in Dagster, and how what they launch is signed."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import NamedTuple

from graphql import FieldNode, GraphQLError, GraphQLSchema, TypeInfo, TypeInfoVisitor, Visitor, parse, visit

from finance_assets.defs import tags

# What speaks for a sensor or the command, how a re-executed run had ended, and what would choose the image that gets
# the service's secrets.
NOT_FOR_PEOPLE = {*tags.CARRYING_OUT, *tags.OUTCOMES, "dagster-k8s/config"}

# GraphQL mutations. One that a later Dagster adds is refused until it is listed here.
# The pages send these by themselves, and they change nothing that matters.
FOR_READERS = frozenset({"logTelemetry", "setNuxSeen"})
FOR_THE_STACK = frozenset({"reloadRepositoryLocation"})
FOR_PREPARERS_AND_APPROVERS = FOR_READERS | {
    *(
        "launchRun",
        "launchMultipleRuns",
        "launchRunReexecution",
        "terminateRun",
        "terminateRuns",
        "deleteRun",
    ),
    *(
        "launchPipelineExecution",
        "launchPipelineReexecution",
        "terminatePipelineExecution",
        "deletePipelineRun",
    ),
    *(
        "launchPartitionBackfill",
        "resumePartitionBackfill",
        "reexecutePartitionBackfill",
        "cancelPartitionBackfill",
    ),
    *("startSchedule", "stopRunningSchedule", "resetSchedule", "scheduleDryRun", "setAutoMaterializePaused"),
    *("startSensor", "stopSensor", "resetSensor", "sensorDryRun", "setSensorCursor"),
    *("reloadRepositoryLocation", "reloadWorkspace", "shutdownRepositoryLocation", "refreshComponentState"),
    *("addDynamicPartition", "deleteDynamicPartitions", "wipeAssets"),
    *("setConcurrencyLimit", "deleteConcurrencyLimit", "freeConcurrencySlots", "freeConcurrencySlotsForRun"),
}


class Caller(NamedTuple):
    login: str
    mutations: frozenset[str]

    @property
    def only_reads(self) -> bool:
        return self.mutations <= FOR_READERS


class Denied(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.status, self.reason = status, reason


# Of the request in hand. It follows the request into Dagster's threads.
CALLER: ContextVar[Caller] = ContextVar("caller")


def mutations_in(schema: GraphQLSchema, query: str) -> set[str]:
    """All that the text names, in any operation or fragment and under any alias."""
    found: set[str] = set()
    types = TypeInfo(schema)

    class Finder(Visitor):
        def enter_field(self, field: FieldNode, *_: object) -> None:
            if types.get_parent_type() is schema.mutation_type:
                found.add(field.name.value)

    try:
        if "mutation" in query:  # spares the many queries a second parsing
            visit(parse(query), TypeInfoVisitor(types, Finder()))
    except GraphQLError:
        return set()  # Dagster has the same parser, and will say what is wrong
    return found - {"__typename"}


def require(caller: Caller, mutations: set[str]) -> None:
    if closed := mutations - FOR_PREPARERS_AND_APPROVERS:
        raise Denied(403, f"Nobody may use {min(closed)} here: Dagster shows only what its runs did.")
    if mutations - caller.mutations:
        raise Denied(403, f"{caller.login} may only read. Preparers and approvers launch and change things.")


def signed(given: Mapping[str, str]) -> dict[str, str]:
    """The tags of a run or backfill that the caller launches, whatever was sent or inherited."""
    kept = {name: value for name, value in given.items() if name not in NOT_FOR_PEOPLE}
    return kept | {tags.LAUNCHED_BY: CALLER.get().login}
