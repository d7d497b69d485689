"""The seals as they are stored, the locked archive, and the checks that an auditor makes of both.

`close.sealing` makes a seal. What is here only reads and verifies one, so that it also works with no server.
"""
