SELECT * FROM finance.daily_balances WHERE ${controls/in_sections}
