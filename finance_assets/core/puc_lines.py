"""The line of `ifrs` for each account of Colombia's PUC.

The PUC does not tell current from non-current. Loans are taken as current and bonds as not; shares are taken as
non-current and debt securities as current.
"""

from finance_assets.core.mappings import CLOSING_ROLES, RETAINED
from finance_assets.core.prefixes import by_prefix, longest
from finance_assets.core.records import Account

LINES = by_prefix(
    {
        "cash": "11",
        "current_investments": "1215 1220 1225 1230 1235 1240 1245 1250 1255 134505 134510 1370 "
        "129915 129920 129925 129930 129935 129940 129945 129950 129955",
        "investments": "12 1905",
        "receivables": "13",
        "tax_receivable": "135505 135515 135520",
        # Production costs (7) pass to inventories.
        "inventories": "14 7",
        "prepayments": "1330 17",
        "other_current_assets": "1 1335 1355 1365",
        "ppe": "15 171008 171024 171052 1910",
        "goodwill": "1605 169805",
        "intangibles": "16 171016 171040 1715 1720 1798",
        "deferred_tax_assets": "171076",
        "other_non_current_assets": "1730 18 19",
        "payables": "22 23 2605",
        "customer_funds": "2705 2805 2815",
        "employee_payables": "2370 238030 25 2610 2620",
        "tax_payable": "2404 261505",
        "other_taxes": "2365 2367 2368 24 2615",
        "provisions": "26",
        "interest_payable": "233505 260505",
        "dividends_payable": "2360",
        "current_borrowings": "21 2355 2915",
        "other_current_liabilities": "2",
        "borrowings": "29",
        "deferred_tax_liabilities": "2725",
        "capital": "31 3205 35",
        "reserves": "3",
        "retained_earnings": "36 37",
        # What moves the surplus is other comprehensive income.
        "revaluation_gains": "38",
        "revenue": "41",
        "cost_of_sales": "6",
        "other_income": "4 421040 421050 421055 421060",
        "employee_expenses": "5105 5205",
        "operating_expenses": "5 530505 530515 530535",
        "depreciation": "5160 5165 5260 5265",
        "impairment": "5199 5299",
        "disposal_gains": "4240 4245 4248 5310",
        "exchange_differences": "421020 530525",
        "investment_income": "4210 4215 4218",
        "finance_costs": "5305",
        "income_tax": "54",
    }
)
BY_ROLE = dict.fromkeys(CLOSING_ROLES, RETAINED) | dict.fromkeys(
    ("fx_gain", "fx_loss"), "exchange_differences"
)


def line_of(account: Account) -> str | None:
    """None for the memo accounts of classes 8 and 9."""
    by_role = (BY_ROLE[role] for role in account.roles if role in BY_ROLE)
    return next(by_role, None) or longest(account.code, LINES)
