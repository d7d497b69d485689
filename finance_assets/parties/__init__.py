"""Who the parties are, and what each owes.

Sealed lines can never be erased, so they name a party only by a number. The names are in an encrypted register.
"""
