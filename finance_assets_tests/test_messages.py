"""One message, worded for each way in."""

import json
from datetime import date
from decimal import Decimal

from finance_assets.desk.language import language_for
from finance_assets.messages import DAGSTER, Message, Remedy, from_json, to_json

LATE = Message(
    "{amount} is due on {day}.",
    amount=Decimal("1234.50"),
    day=date(2024, 12, 31),
    remedy=Remedy("Run `pay {amount}`.", desk="Press Pay.", dagster="Launch `pay`."),
)


def test_each_way_in_words_its_own_remedy():
    assert str(LATE) == "1,234.50 is due on 2024-12-31. Run `pay 1,234.50`."
    assert DAGSTER.say(LATE) == "1,234.50 is due on 2024-12-31. Launch `pay`."
    assert language_for("en-GB", None)(LATE) == "1,234.50 is due on 31 Dec 2024. Press Pay."


def test_a_stored_message_is_translated_when_it_is_read():
    waiting = Message("{month} waits: {obstacle}", month="CO01 2024-12", obstacle=Message("is missing"))
    stored = from_json(json.loads(json.dumps(to_json([waiting, LATE]))))
    assert language_for("es", None)(stored[0]) == "CO01 2024-12 espera: falta"
    assert language_for("es-CO", None)(stored[1]).startswith("1.234,50 ")


def test_a_value_stays_text_in_python_and_in_postgres(ledger):
    message = Message(
        "{name} and {other}.", name="{other} %s", other=Message("more"), remedy=Remedy("See {name}.")
    )
    assert str(message) == "{other} %s and more. See {other} %s."
    assert ledger.books.pg.value("worded", to_json(message)) == str(message)
