"""Wallets, summed from an entity's entries each time. A wallet is a party and a currency on one account."""

WALLETS = "wallets"


def funds(model, wallet):
    """Its balance, and what is on hold."""
    held = [own for entry in model.unsettled() for own in _amounts(entry, wallet) if own > 0]
    return -sum(own for entry in model.entries for own in _amounts(entry, wallet)), sum(held)


def overdraws(model, entry, is_pending=False):
    """An entry is judged on its net effect, and a pending one gives its payee nothing yet."""
    for wallet in model.wallets:
        taken = sum(own for own in _amounts(entry, wallet) if own > 0 or not is_pending)
        balance, held = funds(model, wallet)
        if taken > max(balance - held, 0):
            return True
    return False


def _amounts(entry, wallet):
    return [
        line.own for line in entry.lines if (line.account, line.party, line.currency) == (WALLETS, *wallet)
    ]
