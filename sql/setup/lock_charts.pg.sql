-- Also holds off the first posting to any account, which takes a weaker lock on this table.
LOCK TABLE chart_of_accounts IN EXCLUSIVE MODE
