"""ClickHouse inside this process, for checking an audit pack where no server runs."""

import json
from typing import Any

from finance_assets.errors import Refused
from finance_assets.stores.clickhouse import Pieces, row_type, used
from finance_assets.stores.sql import statement

SETTINGS = (
    "max_threads = 2, max_bytes_before_external_group_by = 150000000, "
    "output_format_json_quote_64bit_integers = 0"
)


class OfflineEngine:
    def __init__(self) -> None:
        import chdb

        self.connection = chdb.connect(":memory:")
        self.connection.query(f"SET {SETTINGS}")

    def rows(self, name: str, pieces: Pieces = None, /, **params: Any) -> list[Any]:
        text = statement(name, "ch", pieces)
        bound = {key: str(value).replace("\\", "\\\\") for key, value in used(params, text).items()}
        try:
            reply = json.loads(self.connection.query(text, "JSONCompact", params=bound).bytes())
        except RuntimeError as error:
            raise Refused(f"{params.get('file')} cannot be read: {str(error).splitlines()[0]}") from None
        return list(map(row_type(tuple(column["name"] for column in reply["meta"]))._make, reply["data"]))
