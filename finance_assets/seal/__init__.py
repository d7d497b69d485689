"""The seals as they are stored, the locked archive, and the checks that an auditor makes of both.

A seal is a JSON text that gives the digest of a month's lines, the hashes of its documents and the hash of the
month before, so one signed hash vouches for everything up to it. `close.sealing` makes it, in the shapes of
`seal_format`, and `archive` copies all that it covers to the locked bucket.

`audit` checks archived files against a seal and trusts nothing else, so the same checks serve the bucket (`verify`)
and a downloaded folder with no server (`pack`). What they find is plain English text, for a terminal or Dagster.
"""
