"""Today's build against a release, on the same servers. Each ratio is today's over the release's.

A second shop of today's build takes the same turns, and so shows how far a ratio strays by chance.
The three go in every order, and a ratio inside that spread shows no difference. In `delays`, the
time from accept to confirm is from an order's `created_at` to its `confirmed_at`, which leaves
out the consumer's writes and its commit.
"""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from statistics import median
from typing import TypeVar

from . import cpu, load
from .shop import open_shop
from .sizes import Sizes
from .stage import BINARY, Stage
from .table import Row, note
from .turns import Ratio, Seller

T = TypeVar("T")
TODAY, RELEASE, TWIN = "today", "release", "today again"


class Figures:
    """What each build's turns gave for one measure."""

    def __init__(self, measure: str, form: str = "{:,.0f}/s") -> None:
        self.measure = measure
        self.form = form
        self.of: dict[str, list[float]] = defaultdict(list)

    def add_round(self, builds: Mapping[str, T], number: int, turn: Callable[[T], float]) -> None:
        orders = list(itertools.permutations(builds))
        for name in orders[number % len(orders)]:
            self.of[name].append(turn(builds[name]))
        each = (f"{name} {self.form.format(self.of[name][-1])}" for name in builds)
        note(f"{self.measure}: {'; '.join(each)}")

    def row(self) -> Row:
        ratio, chance = (Ratio(self.of[TODAY], self.of[other]) for other in (RELEASE, TWIN))
        figure = f"{ratio.text(self.form)}; against itself {chance.range}"
        return row(f"{self.measure}: today against the release", figure)


class Comparison:
    def __init__(self, stage: Stage, release: str, sizes: Sizes, pairs: int) -> None:
        self.stage = stage
        self.binaries = {TODAY: BINARY, RELEASE: release, TWIN: BINARY}
        self.sizes = sizes
        self.pairs = pairs

    @contextlib.contextmanager
    def builds(self) -> Iterator[dict[str, Seller]]:
        """A warmed-up shop of each build."""
        with contextlib.ExitStack() as stack:
            sellers = {}
            for name, binary in self.binaries.items():
                shop, service = stack.enter_context(open_shop(self.stage, binary))
                sellers[name] = Seller(shop, service, self.sizes.buyers)
                sellers[name].sell(1)
            yield sellers

    def compare(self, figures: Figures, builds: Mapping[str, T], turn: Callable[[T], float]) -> Row:
        for number in range(self.sizes.rounds):
            figures.add_round(builds, number, turn)
        return figures.row()

    def refusals(self) -> Iterator[Row]:
        seconds, figures = self.sizes.turn_seconds, Figures("Sold-out answers")
        with self.builds() as sellers:
            sales = {name: (seller, seller.sell_out(1_000)) for name, seller in sellers.items()}
            yield self.compare(figures, sales, lambda sale: sale[0].refuse(seconds, sale[1]))

    def delays(self) -> Iterator[Row]:
        sizes, seconds = self.sizes, self.sizes.turn_seconds
        with self.builds() as sellers:
            rate = int(median(sellers[RELEASE].sell(seconds) for _ in range(self.pairs)) / 3)

            def confirm_p99(seller: Seller) -> float:
                return load.at_fixed_rate(seller.shop, seller.service, rate, seconds).confirm_p99

            few = Figures("Orders confirmed, 8 connections")
            yield self.compare(few, sellers, lambda it: it.sell(seconds, connections=8))
            busy = Figures(f"p99 from accept to confirm at {rate:,}/s", "{:.0f} ms")
            yield self.compare(busy, sellers, confirm_p99)
            lone = Figures("A lone order from accept to confirm, median", "{:.1f} ms")
            yield self.compare(lone, sellers, lambda it: it.sell_singly(sizes.lone_orders))

        # The builds share Postgres and Redis, so only one may run while these are watched.
        def idle(binary: str) -> float:
            with open_shop(self.stage, binary) as (_, service):
                return cpu.measure(self.stage, service, sizes.idle_seconds).total

        yield self.compare(Figures("Idle, Postgres and Redis too", "{:.1f}%"), self.binaries, idle)


def row(measure: str, figure: str) -> Row:
    note(f"{measure}: {figure}")
    return Row(measure, figure)
