"""Dagster's webserver, behind people's logins. It keeps no password and no session: it asks the desk who is calling.

`guard.py` stands before every request, `rights.py` says what a caller may change and how a launch is signed, and
`private.py` builds the two into Dagster's own server, in this process.
"""
