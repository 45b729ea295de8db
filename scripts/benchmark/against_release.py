"""Today's build against the last release, on the same servers."""

import contextlib
from collections.abc import Callable, Iterator

from . import release
from .shop import open_shop
from .sizes import Sizes
from .stage import BINARY, Stage
from .table import Row, note
from .turns import Ratio, Seller, alternating

# The median of eight pairs is good to about 2%, so a smaller loss than this proves nothing.
NO_SLOWER = 0.95


@contextlib.contextmanager
def both_builds(stage: Stage, sizes: Sizes) -> Iterator[dict[str, Seller]]:
    """A warmed-up shop of each build, under the names "today" and "release"."""
    with contextlib.ExitStack() as stack:
        sellers = {}
        for name, binary in (("today", BINARY), ("release", release.binary())):
            sellers[name] = Seller(*stack.enter_context(open_shop(stage, binary)), sizes.buyers)
            sellers[name].sell(1)
        yield sellers


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    seconds = sizes.turn_seconds
    with both_builds(stage, sizes) as sellers:
        sold_out = {name: seller.sell_out(1_000) for name, seller in sellers.items()}
        loads: dict[str, Callable[[str], float]] = {
            "Sold-out answers": lambda name: sellers[name].refuse(seconds, sold_out[name]),
            "Orders confirmed, one voucher": lambda name: sellers[name].sell(seconds),
            "Orders confirmed, 100 vouchers": lambda name: sellers[name].sell(seconds, 100),
        }
        for what, turn in loads.items():
            rates: dict[str, list[float]] = {name: [] for name in sellers}
            for pair in range(sizes.turn_pairs):
                for name in alternating(list(sellers), pair):
                    rates[name].append(turn(name))
                note(f"{what}: " + ", ".join(f"{n} {r[-1]:,.0f}/s" for n, r in rates.items()))
            ratio = Ratio(rates["today"], rates["release"])
            target = f"{NO_SLOWER} x release {release.VERSION}"
            yield Row(what, target, ratio.text(), ratio.median >= NO_SLOWER)
