"""Assets, checks, jobs, schedules and sensors. The accounting is in `ledger`."""
