"""No statement is made while an account that it needs has no line."""

from finance_assets.core.chart import Chart
from finance_assets.core.entities import Month
from finance_assets.core.schemes import Scheme
from finance_assets.errors import Refused
from finance_assets.messages import Remedy

ACCOUNTS_NAMED = 20


def require_lines(month: Month, scheme: Scheme, chart: Chart, unmapped: set[str]) -> None:
    if unmapped:
        raise Refused(
            "{count} account(s) of {entity} have figures, but no line in the scheme {scheme}: {accounts}.",
            count=len(unmapped),
            entity=month.entity.entity_id,
            scheme=scheme.name,
            accounts=[
                f"{code} {chart.accounts[code].name}" if code in chart.accounts else code
                for code in sorted(unmapped)[:ACCOUNTS_NAMED]
            ],
            remedy=Remedy(
                "Give each one with `finance import mapping FILE --scheme {scheme}`.",
                desk="Upload a mapping that gives each one a line.",
            ),
        )
