"""Banks' statements and gateways' settlements, and their reconciliation with the ledger.

An open item never stops a close. The seal only records how each account stood.
"""
