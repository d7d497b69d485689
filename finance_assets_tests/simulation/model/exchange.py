"""Exchange differences. An exposure is the positions of one account, currency and party."""

from collections import defaultdict

from finance_assets_tests.simulation.model.lines import Line, rounded


def exposures(positions):
    grouped = defaultdict(list)
    for position in positions:
        grouped[position.account, position.currency, position.party].append(position)
    return list(grouped.values())


def is_held(exposure):
    return sum(position.own for position in exposure) != 0


def revalued(exposure, rate, functional_currency):
    """The lines that bring an exposure to a rate. One that is not held needs none."""
    rate = rate if is_held(exposure) else 0
    differences = {each.cost_center: rounded(each.own * rate) - each.local for each in exposure}
    shares = _shares(differences)
    result = "fx_gain" if sum(differences.values()) > 0 else "fx_loss"
    moved = differences if is_held(exposure) else shares
    return [
        *(exposure[0]._replace(cost_center=center, own=0, local=amount) for center, amount in moved.items()),
        *(Line(result, center, functional_currency, 0, -share, -share) for center, share in shares.items()),
    ]


def _shares(differences):
    """Each cost centre's part of the net difference."""
    net = sum(differences.values())
    if not min(differences.values()) < 0 < max(differences.values()):
        return differences
    return {max(differences, key=lambda center: (differences[center] * net, center.encode())): net}
