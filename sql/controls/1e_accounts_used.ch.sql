SELECT DISTINCT account, currency FROM finance.daily_balances WHERE ${controls/in_sections}
