"""Assets, checks, jobs, schedules and sensors. The accounting is in `close`, and the databases enforce it.

So nothing here has to be trusted: any asset can be run alone, twice or out of order.
"""

import warnings

import dagster as dg

# Partitioned checks and partition mappings are marked as previews; the pinned release is tested with them.
warnings.filterwarnings("ignore", category=dg.PreviewWarning)
warnings.filterwarnings("ignore", category=dg.BetaWarning)
