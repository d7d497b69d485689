import pytest
from psycopg.conninfo import conninfo_to_dict

from finance_assets.stores.postgres import secured


@pytest.mark.parametrize(
    ("address", "mode"),
    [
        ("db.example/finance", "require"),
        ("db.example/finance?sslmode=disable", "disable"),
        ("127.0.0.1/x", None),
    ],
)
def test_another_machine_is_reached_over_tls_unless_the_url_says_otherwise(address, mode):
    assert conninfo_to_dict(secured(f"postgresql://app:secret@{address}")).get("sslmode") == mode
