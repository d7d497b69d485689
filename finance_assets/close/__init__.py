"""The close of a month, with no Dagster. Start at `steps.py`.

Each generated voucher is where the books should stand less what is posted, so any step can be run again at any time.
Vouchers and seals are computed from one snapshot, and Postgres takes them only while its inputs still hold.
"""
