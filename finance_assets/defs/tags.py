"""The tags of runs."""

# The person's login, or the system user of a command. A sensor's or a schedule's run has none.
LAUNCHED_BY = "finance/launched_by"
# What had happened to the month when the sensor launched it.
SITUATION = "finance/situation"
# Of a run that a command executes, its own id: a re-execution copies the tag, and so is told apart.
COMMAND = "finance/command"
SCHEDULED_FOR = "finance/scheduled_for"

# Why a run ended with steps undone, and the desk's page for whoever can end that. The list of runs shows them.
WAITING, REFUSED, FAILED, SKIPPED, DESK = "waiting", "refused", "failed", "skipped", "desk"
OUTCOMES = (WAITING, REFUSED, FAILED, SKIPPED, DESK)
# Before the first such tag of any of a backfill's runs, on the backfill itself.
OF_BACKFILL = "backfill_"

# A run with one of these carries out a request that is already on record.
CARRYING_OUT = (SITUATION, COMMAND)

# Dagster's own.
ENTITY, BACKFILL, PRIORITY = "dagster/partition/entity", "dagster/backfill", "dagster/priority"
GROUP = "dagster/partition/group"
