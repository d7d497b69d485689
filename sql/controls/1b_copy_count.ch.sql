SELECT count() AS copies FROM finance.journal_entries WHERE ${journal/in_section}
