"""The financial statements of a scheme, from balances.

`reading` turns an entity's books into a `History`. Restating, translating and consolidating each turn histories into
another, and `the_set` makes the four statements of any of them.
"""
