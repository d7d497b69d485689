"""The vouchers that a close generates. Each generated source in `core/sources.py` has a module of its name here.

A module's `KIND` says when the voucher is due, where the books should stand after it, and how that is proved.
"""

from importlib import import_module

from finance_assets.close.generated import VoucherKind
from finance_assets.core.sources import SOURCES

KINDS: tuple[VoucherKind, ...] = tuple(
    import_module(f"{__name__}.{source.name.lower()}").KIND for source in SOURCES if source.is_generated
)
