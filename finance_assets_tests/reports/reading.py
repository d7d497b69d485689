"""Reports as the command gives them, and the entries that they are made of."""

import csv
import io
from decimal import Decimal

from finance_assets_tests.driver import run


def report(name, period, *options):
    done = run("report", name, "--entity", "CO01", "--to", period, "--format", "csv", *options)
    return list(csv.DictReader(io.StringIO(done.stdout)))


def table(name, period, *options):
    return run("report", name, "--entity", "CO01", "--to", period, *options).stdout


def by(rows, key, *columns):
    return {row[key]: [row[column] and Decimal(row[column]) for column in columns] for row in rows}


def entry(name, day, debit, credit, amount, details=""):
    return f"{name},{day},{debit},{amount},0,{details}\n{name},{day},{credit},0,{amount},{details}\n"
