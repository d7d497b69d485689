"""The `finance` command: a module for each group of commands, gathered in `main.py`. They hold no accounting.

A command parses its options, opens the books, calls one function and prints the result. It imports that function when
it runs, since loading every driver and Dagster would cost each command seconds. Rows go to standard output and all else
to standard error, so that output can be piped.
"""
