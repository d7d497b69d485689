"""The accounting: no Dagster, and no knowledge of files or of where the servers run."""
