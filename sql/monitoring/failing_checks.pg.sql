SELECT name, 1 AS failed FROM failing_checks
