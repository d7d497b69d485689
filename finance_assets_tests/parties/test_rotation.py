"""The master secret is replaced whole or not at all."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import SecretStr

from finance_assets.errors import Refused
from finance_assets.local import master_secret
from finance_assets.local.environment import use_embedded_settings
from finance_assets.parties import rotation
from finance_assets.parties.party_keys import FIELDS, Keys
from finance_assets_tests.driver import REFUSED, run
from finance_assets_tests.local.conftest import eventually
from finance_assets_tests.parties.test_register import (  # noqa: F401
    AS,
    EMAIL,
    FIRST_GENERATED,
    NAME,
    NIT,
    register,
    shown,
)

pytestmark = pytest.mark.usefixtures("register")
NEW = "n" * 40


@pytest.fixture(autouse=True)
def settings_follow_the_stack(shared_stack):
    yield
    (shared_stack / master_secret.NEXT_SECRET).unlink(missing_ok=True)
    use_embedded_settings()


def keys(ledger, secret):
    return Keys(ledger.books.settings.model_copy(update={"master_secret": SecretStr(secret)}))


def save(person, writer):
    encrypted = writer.encrypted(dict.fromkeys(FIELDS, "") | {"tax_id": "700100200", "name": "Late"})
    person.call("save_parties", writer.fingerprint, [9], *([part] for part in encrypted))


def is_waiting(ledger):
    return ledger.sql("SELECT 1 FROM pg_locks WHERE NOT granted")


def test_parties_keep_their_numbers_and_states_under_a_new_secret(ledger, shared_stack, monkeypatch):
    monkeypatch.setattr(rotation, "PARTIES_AT_ONCE", 1)
    run("party", "erase", FIRST_GENERATED, *AS)
    old, before = shared_stack.state().master_secret, shown(ledger, FIRST_GENERATED, "--blocked")
    said = run("secret", "rotate").said
    new = shared_stack.state().master_secret

    assert new != old and not (shared_stack / master_secret.NEXT_SECRET).exists()
    assert ledger.listing("party", "find", NIT, *AS) == [{"party": 7, "status": "active", "name": NAME}]
    assert shown(ledger, 7)["email"] == EMAIL
    assert (
        shown(ledger, FIRST_GENERATED, "--blocked") == before and not shown(ledger, FIRST_GENERATED)["name"]
    )
    said += run("log", "--format", "csv").said
    assert "master secret rotated" in said and old not in said and new not in said
    with ledger.books.log_in("privacy") as person, pytest.raises(Refused, match="is not the secret"):
        save(person, keys(ledger, old))


def test_a_damaged_record_stops_the_rotation_and_nothing_changes(ledger, shared_stack, monkeypatch):
    monkeypatch.setattr(rotation, "PARTIES_AT_ONCE", 1)
    old = shared_stack.state().master_secret
    with ledger.admin() as admin:
        admin.execute("UPDATE party_register SET identity = contact WHERE party = %s", [FIRST_GENERATED])
    assert f"party {FIRST_GENERATED} is damaged" in run("secret", "rotate", status=REFUSED).said
    assert shared_stack.state().master_secret == old and shown(ledger, 7)["name"] == NAME


def test_a_rotation_that_died_after_its_commit_is_finished_by_the_next(ledger, shared_stack):
    with pytest.raises(SystemExit), ledger.admin() as admin, master_secret.replacing(shared_stack) as secrets:
        rotation.rotate(admin, *(keys(ledger, each) for each in secrets))
        raise SystemExit
    assert "finance secret rotate" in run("party", "show", 7, *AS, status=REFUSED).said
    assert "already" in run("secret", "rotate").said
    assert shared_stack.state().master_secret == secrets[1] and shown(ledger, 7)["name"] == NAME


def test_a_writer_in_flight_is_waited_for_and_its_party_is_rotated_too(ledger):
    old, new = Keys(ledger.books.settings), keys(ledger, NEW)
    with ThreadPoolExecutor() as pool, ledger.admin() as admin, ledger.books.log_in("privacy") as person:
        with person.transaction():
            person.call("enter_register", "privacy", old.fingerprint)
            rotated = pool.submit(rotation.rotate, admin, old, new)
            eventually(lambda: is_waiting(ledger))
            save(person, old)
        assert rotated.result() == 3


@pytest.mark.parametrize("is_empty", [False, True])
def test_a_writer_that_waited_for_a_rotation_is_refused(ledger, is_empty):
    old, new = Keys(ledger.books.settings), keys(ledger, NEW)
    with ThreadPoolExecutor() as pool, ledger.admin() as admin, ledger.books.log_in("privacy") as person:
        if is_empty:
            admin.execute("DELETE FROM party_register; DELETE FROM register_secret")
        with admin.transaction():
            rotation.rotate(admin, old, new)
            saved = pool.submit(save, person, old)
            eventually(lambda: is_waiting(ledger))
        with pytest.raises(Refused, match="is not the secret"):
            saved.result()


def test_on_other_servers_the_new_secret_comes_from_the_environment(ledger, monkeypatch):
    for module in ("local.environment", "cli.secret"):
        monkeypatch.setattr(f"finance_assets.{module}.names_other_servers", lambda: True)
    for unfit in ("", "short", ledger.books.settings.master_secret.get_secret_value()):
        monkeypatch.setenv("FINANCE_NEW_MASTER_SECRET", unfit)
        assert "Set FINANCE_NEW_MASTER_SECRET" in run("secret", "rotate", status=REFUSED).said
    monkeypatch.setenv("FINANCE_NEW_MASTER_SECRET", NEW)
    assert "2 party record(s)" in run("secret", "rotate").said
    assert "already" in run("secret", "rotate").said
    monkeypatch.setenv("FINANCE_NEW_MASTER_SECRET", "other" * 8)
    assert "is not the secret" in run("secret", "rotate", status=REFUSED).said
    monkeypatch.setenv("FINANCE_MASTER_SECRET", NEW)
    assert shown(ledger, 7)["name"] == NAME
