"""Assets, checks, jobs, schedules and sensors. The accounting is in `ledger`."""

import warnings

import dagster as dg

# Partitioned checks and partition mappings are marked as previews; the pinned release is tested with them.
warnings.filterwarnings("ignore", category=dg.PreviewWarning)
warnings.filterwarnings("ignore", category=dg.BetaWarning)
