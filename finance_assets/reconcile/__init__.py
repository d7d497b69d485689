"""Banks' statements and gateways' settlements, and their reconciliation with the ledger.

`statements` takes a file in. Its lines go to the locked bucket and their totals to Postgres, so ClickHouse's copy can
always be proved and restored. `continuity` and `overlap` decide whether a statement follows, and which lines are new.

`reconciliation` ties the two balances at a month's end. `months` works each month out from its own lines and what the
month before left open, so that nothing dated later can change it; the rules are in `matching` and `fees`. Of all this
only what people decide is kept for good (`decisions`). The rest is worked out again when its inputs change.

An open item never stops a close. The seal only records how each account stood.
"""
