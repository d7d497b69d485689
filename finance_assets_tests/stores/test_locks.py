"""Locks keep writers apart, and no reader can hold one."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from finance_assets.errors import Refused
from finance_assets.stores.postgres import connect
from finance_assets_tests.driver import amounts, run

HELD = (
    "SELECT classid::int4, objid::int4 FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"
)


def test_a_reader_holds_up_no_payment_and_no_close(ledger):
    pg = ledger.entity().books.pg
    run("user", "add", "onlooker", "--role", "auditor")
    with ledger.books.log_in("onlooker") as reader:
        with pytest.raises(Refused, match="permission denied for schema"):
            reader.execute("SELECT FROM finance_locks.key_0")
        with pg.lock(ledger.month().key):
            (seen,) = pg.execute(HELD).fetchall()
        reader.execute("SELECT pg_advisory_lock(%s::int4, %s::int4)", seen)
        with reader.lock(ledger.month().key), reader.lock("replica writers"):
            assert not pg.is_locked(ledger.month().key)
            ledger.pay({"tx_id": 1})
            ledger.close()
    assert ledger.opening() == amounts(bank=100, profit=-100)


def test_a_lock_admits_one_writer_at_a_time_and_no_sharer_beside_it(ledger):
    inside, seen = [], set()

    def work(shared):
        with connect(ledger.books.settings.postgres_url.get_secret_value()) as pg:
            for _ in range(15):
                with pg.lock("turns", shared=shared):
                    inside.append(shared)
                    time.sleep(0.002)
                    seen.add(tuple(inside))
                    inside.remove(shared)

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(work, [False, False, False, True, True]))
    assert {together for together in seen if False in together} == {(False,)}
