"""What a person can say about a file that the file does not say itself."""

from dataclasses import dataclass

from finance_assets.errors import Refused


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    decimal: str | None = None  # "point" or "comma"
    date_order: str | None = None  # "dmy" or "mdy"
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, "point", "comma"):
            raise Refused(f"--decimal is point or comma, not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise Refused(f"--date-order is dmy or mdy, not {self.date_order!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise Refused(f"--encoding {self.encoding} is unknown. Use a name such as cp850.") from None
