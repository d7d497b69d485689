"""The embedded stack: PostgreSQL, chDB, MinIO, CDC, Dagster and the desk in one folder, and the demo's sample company.

The rest of the product sees only the settings that this package puts in the environment, so there is one code path for
a laptop and for production. Commands write what should run to the home's state, and a supervisor makes it so. All that
is known of a process is in files, so any command can find, adopt or stop it after a crash.
"""
