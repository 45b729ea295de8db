"""What follows a sale: calling an offer off, and reading the journal."""

from collections.abc import Iterator

from ..sizes import Sizes
from ..stage import Stage
from ..table import Row
from . import call_off, journal


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    yield from call_off.measure(stage, sizes)
    yield from journal.measure(stage, sizes)
