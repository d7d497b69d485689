"""Many clients at once, with a freeze in the middle."""

import random
import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

from finance_assets.client import Entry, InsufficientFunds, Refusal
from finance_assets.posting import wallets
from finance_assets.proof import cutoff
from finance_assets_tests.posting.conftest import DECEMBER, WALLET, leg, top_up

CLIENTS, ROUNDS, PARTIES, FUNDS = 32, 40, range(1, 7), 100


def test_no_deadlock_overdraft_or_double_posting_and_nothing_after_the_freeze(ledger, connect):
    apps, halfway = [connect() for _ in range(CLIENTS)], threading.Event()
    for party in PARTIES:
        apps[0].open_wallet(WALLET, party, "COP")
        apps[0].post(uuid.uuid4(), [top_up(FUNDS, party)])

    def client(number):
        """Two clients share each seed, so every call is also a retry in a race."""
        app, luck, posted = apps[number], random.Random(number // 2), Counter()

        def transfer(instant):
            payer, payee = luck.sample(PARTIES, 2)
            return leg(WALLET, WALLET, luck.randint(1, 60), payer, credit_party=payee, event_ts=instant)

        for turn in range(ROUNDS):
            if turn == ROUNDS // 2:
                halfway.set()
            instant, action = DECEMBER + timedelta(days=luck.choice([0, 31])), luck.choice("ppphhrbn")
            keys = [uuid.UUID(int=luck.getrandbits(128)) for _ in range(3)]
            legs, settle = [transfer(instant) for _ in keys], luck.choice([app.capture, app.void, None])
            try:
                if action == "b":
                    posted.update(
                        app.post_many([Entry(key, [one]) for key, one in zip(keys, legs, strict=True)])
                    )
                elif action == "h":
                    posted[held := app.hold(keys[0], legs[:2])] += 1
                    settle and settle(held)
                elif action == "n":  # a wallet is opened while its first money comes in
                    party = 100 + keys[0].int % 10**9
                    app.open_wallet(WALLET, party, "COP") if number % 2 else posted.update(
                        [app.post(keys[0], [top_up(5, party, event_ts=instant)])]
                    )
                else:
                    posted[entry := app.post(keys[0], legs[:2])] += 1
                    if action == "r":
                        posted[app.reverse(entry, keys[1])] += 1
            except InsufficientFunds:
                pass
            except Refusal as refusal:
                assert "CLOSING" in str(refusal)
            with suppress(Refusal):
                assert app.available_minor(WALLET, luck.choice(PARTIES), "COP") >= 0
        return posted

    december = """
        SELECT count(*) AS n, sum(digest), count(*) FILTER (WHERE status = 'PENDING')
        FROM transactions WHERE accounting_date < '2025-01-01'
    """
    with ThreadPoolExecutor(CLIENTS) as pool:
        results = pool.map(client, range(CLIENTS))
        assert halfway.wait(60)
        cutoff.freeze(ledger.books, ledger.month())
        frozen = ledger.sql(december)
        posted = sum(results, Counter())

    assert ledger.sql(december) == frozen and frozen[0][0] > 20 and frozen[0][2] == 0
    assert max(posted.values()) == 2 and ledger.sql("SELECT count(*) FROM entries") == [
        (len(posted) + len(PARTIES),)
    ]
    assert ledger.sql("SELECT sum(balance_minor) FROM wallets WHERE party < 100") == [(FUNDS * len(PARTIES),)]
    assert ledger.sql("SELECT 1 FROM wallets WHERE balance_minor < held_minor OR held_minor < 0") == []
    assert wallets.differences(ledger.books, ledger.month().entity) == []
    ledger.close()
    assert ledger.state() == ("CLOSING", True)
