"""Figures for people to read: statements, ledgers and indicators. A report decides nothing and seals nothing.

A report is a function from a `Request` to a `Report`, listed in `catalogue.py`, of which the command and the desk both
make their own forms. It starts with `scope_of`, which proves the months that changed, so that no figure comes from
lines that Postgres does not vouch for. Its rows are yielded as they are read, and where they may be millions
it yields a `Selection` in their place.
"""
