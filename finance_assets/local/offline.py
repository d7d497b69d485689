"""ClickHouse inside this process, for checking an audit pack where no server runs."""

import json
import os
from typing import Any

from finance_assets.errors import Refused
from finance_assets.stores.clickhouse import Pieces, row_type, used
from finance_assets.stores.sql import statement

# Together these keep the process under 500 MB, of which the engine's own code is 230.
SETTINGS = (
    "max_threads = 2, max_block_size = 8192, input_format_parquet_max_block_size = 8192, "
    "input_format_parquet_memory_high_watermark = 4000000, input_format_parquet_memory_low_watermark = 1000000, "
    "input_format_parquet_enable_row_group_prefetch = 0, group_by_two_level_threshold_bytes = 4000000, "
    "max_bytes_before_external_group_by = 30000000, output_format_json_quote_64bit_integers = 0"
)
ALLOCATOR = "narenas:1,dirty_decay_ms:0,prof:false"


class OfflineEngine:
    lines_per_query = 350_000

    def __init__(self) -> None:
        os.environ.setdefault("JE_MALLOC_CONF", ALLOCATOR)  # read when the library loads
        import chdb

        self.connection = chdb.connect(":memory:")
        self.connection.query(f"SET {SETTINGS}")

    def rows(self, name: str, pieces: Pieces = None, /, **params: Any) -> list[Any]:
        text = statement(name, "clickhouse", pieces)
        bound = {key: str(value).replace("\\", "\\\\") for key, value in used(params, text).items()}
        try:
            reply = json.loads(self.connection.query(text, "JSONCompact", params=bound).bytes())
        except RuntimeError as error:
            raise Refused(f"{params.get('file')} cannot be read: {str(error).splitlines()[0]}") from None
        return list(map(row_type(tuple(column["name"] for column in reply["meta"]))._make, reply["data"]))
