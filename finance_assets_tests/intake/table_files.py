"""Tables written on one line, with ` / ` between their rows, and what is read from them."""

from finance_assets.intake.layouts import Layout
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.statements import read_statements

PLAIN = ReadOptions()


def answered(**answers):
    return ReadOptions(answers=Layout(**answers))


def lines(path, options=PLAIN):
    return [
        row for each in read_statements(path, options) for batch in each.lines for row in batch.to_pylist()
    ]


def moved(path, options=PLAIN):
    return [float(line["amount"] - (line["fee"] or 0)) for line in lines(path, options)]


def table(text):
    return "\n".join(line.strip() for line in text.strip().split(" / "))
