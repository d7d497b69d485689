"""The Dagster entry point. Loading it queries nothing."""

from finance_assets.defs.build import build_definitions
from finance_assets.defs.resources import RESOURCES

defs = build_definitions(RESOURCES)
