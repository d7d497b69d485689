"""The geometry of a bar chart. Bars always start at zero."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

WIDTH, HEIGHT, MARGIN = 640, 200, 20


class Bar(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Bars(NamedTuple):
    width: int
    height: int
    zero: float
    bars: list[Bar]


def bars(values: Sequence[Decimal], slots: int = 0) -> Bars:
    top, bottom = float(max([Decimal(0), *values])), float(min([Decimal(0), *values]))
    # Figures stand above the bars, labels at the foot, and figures again under any bar that goes down.
    margins = 3 if bottom else 2
    scale = (HEIGHT - MARGIN * margins) / (top - bottom or 1)
    zero = MARGIN + top * scale if top or bottom else HEIGHT - MARGIN
    slot = WIDTH / max(len(values), slots, 1)
    heights = [float(value) * scale for value in values]
    shapes = [
        Bar(slot * (index + 0.15), zero - max(height, 0), slot * 0.7, abs(height))
        for index, height in enumerate(heights)
    ]
    return Bars(WIDTH, HEIGHT, zero, shapes)
