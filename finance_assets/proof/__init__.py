"""Proves that ClickHouse holds what Postgres holds, and builds balances from the proved lines.

Postgres is the truth, but too slow to add up, and the copy arrives at least once and sometimes damaged. So no figure is
read from a section, which is one entity's lines of one month and source, until it has been held against its origin.
"""
