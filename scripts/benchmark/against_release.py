"""Today's build against a release, on the same servers. Each ratio is today's over the release's."""

import contextlib
from collections.abc import Callable, Iterator
from statistics import median
from typing import TypeVar

from . import cpu, load
from .shop import open_shop
from .sizes import Sizes
from .stage import BINARY, Stage
from .table import Row, note
from .turns import Ratio, Seller, in_turns

T = TypeVar("T")


class Comparison:
    def __init__(self, stage: Stage, release: str, sizes: Sizes, pairs: int) -> None:
        self.stage = stage
        self.binaries = {"today": BINARY, "release": release}
        self.sizes = sizes
        self.pairs = pairs

    @contextlib.contextmanager
    def both_builds(self) -> Iterator[dict[str, Seller]]:
        """A warmed-up shop of each build."""
        with contextlib.ExitStack() as stack:
            sellers = {}
            for name, binary in self.binaries.items():
                shop, service = stack.enter_context(open_shop(self.stage, binary))
                sellers[name] = Seller(shop, service, self.sizes.buyers)
                sellers[name].sell(1)
            yield sellers

    def purchases(self) -> Iterator[Row]:
        seconds, pairs = self.sizes.turn_seconds, self.sizes.turn_pairs
        with self.both_builds() as sellers:
            one = compare(sellers, pairs, lambda seller: seller.sell(seconds))
            yield row("Orders confirmed, one voucher", one.text())
            many = compare(sellers, pairs, lambda seller: seller.sell(seconds, 100))
            yield row("Orders confirmed, 100 vouchers", many.text())

    def refusals(self) -> Iterator[Row]:
        seconds, pairs = self.sizes.turn_seconds, self.sizes.turn_pairs
        with self.both_builds() as sellers:
            sales = {name: (seller, seller.sell_out(1_000)) for name, seller in sellers.items()}
            ratio = compare(sales, pairs, lambda sale: sale[0].refuse(seconds, sale[1]))
        yield row("Sold-out answers", ratio.text())

    def delays(self) -> Iterator[Row]:
        sizes, seconds = self.sizes, self.sizes.turn_seconds
        with self.both_builds() as sellers:
            rate = int(median(sellers["release"].sell(seconds) for _ in range(self.pairs)) / 3)

            def confirm_p99(seller: Seller) -> float:
                return load.at_fixed_rate(seller.shop, seller.service, rate, seconds).confirm_p99

            few = compare(sellers, sizes.turn_pairs, lambda it: it.sell(seconds, connections=8))
            yield row("Orders confirmed, 8 connections", few.text())
            busy = compare(sellers, sizes.turn_pairs, confirm_p99)
            yield row(f"p99 from accept to confirm at {rate:,}/s", busy.text("{:.0f} ms"))
            lone = compare(sellers, self.pairs, lambda it: it.sell_singly(sizes.lone_orders))
            yield row("A lone order from accept to confirm, median", lone.text("{:.1f} ms"))

        # The builds share Postgres and Redis, so only one may run while these are watched.
        def idle(binary: str) -> float:
            with open_shop(self.stage, binary) as (_, service):
                return cpu.measure(self.stage, service, sizes.idle_seconds).total

        used = compare(self.binaries, self.pairs, idle)
        yield row("Idle, Postgres and Redis too", used.text("{:.1f}%"))


def compare(builds: dict[str, T], pairs: int, turn: Callable[[T], float]) -> Ratio:
    figures = in_turns(builds, pairs, turn)
    return Ratio(figures["today"], figures["release"])


def row(measure: str, figure: str) -> Row:
    note(f"{measure}: {figure}")
    return Row(f"{measure}: today against the release", figure)
