"""What posts without a person typing it: payments, posting rules, wallets and schedules.

The posting itself is done by functions in Postgres, which applications call. This is their setting up and checking.
"""
