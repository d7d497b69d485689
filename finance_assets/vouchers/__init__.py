"""People's vouchers: preparing them from a journal, what looks wrong in them, and the decisions on them.

Postgres enforces who may decide and posts the lines, so the same rules hold for any client.
"""
