"""What the rest is written in: money, periods, entities, charts, rates, people and the controls.

Nothing here reads a ledger's lines. `Books` hands the three stores to whatever does.
"""
