"""Today's build against the last release, on the same servers."""

import contextlib
from collections.abc import Callable, Iterator
from statistics import median
from typing import TypeVar

from . import cpu, load, release
from .shop import open_shop
from .sizes import Sizes
from .stage import BINARY, Stage
from .table import Row, note
from .turns import CONNECTIONS, Ratio, Seller, in_turns

T = TypeVar("T")
# The median of eight pairs is good to a few percent, so a smaller loss than this proves nothing.
NO_SLOWER = 0.95
SOLD_OUT_SHARE = 0.75
CONFIRM_P99_MS = 40
LONE_ORDER_MS = 15
THE_RELEASE = f"release {release.VERSION}"


def binaries() -> dict[str, str]:
    return {"today": BINARY, "release": release.binary()}


@contextlib.contextmanager
def both_builds(stage: Stage, sizes: Sizes) -> Iterator[dict[str, Seller]]:
    """A warmed-up shop of each build, under the names "today" and "release"."""
    with contextlib.ExitStack() as stack:
        sellers = {}
        for name, binary in binaries().items():
            sellers[name] = Seller(*stack.enter_context(open_shop(stage, binary)), sizes.buyers)
            sellers[name].sell(1)
        yield sellers


def compare(builds: dict[str, T], pairs: int, turn: Callable[[T], float]) -> Ratio:
    figures = in_turns(builds, pairs, turn)
    return Ratio(figures["today"], figures["release"])


def orders(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    seconds = sizes.turn_seconds
    loads: list[tuple[str, float, Callable[[Seller], float]]] = [
        ("one voucher", 1.5, lambda seller: seller.sell(seconds)),
        ("8 connections", 2, lambda seller: seller.sell(seconds, connections=8)),
        ("100 vouchers", NO_SLOWER, lambda seller: seller.sell(seconds, 100)),
    ]
    with both_builds(stage, sizes) as sellers:
        for what, target, turn in loads:
            note(what)
            ratio = compare(sellers, sizes.turn_pairs, turn)
            measure = f"Orders confirmed, {what}"
            yield Row(measure, f"{target} x {THE_RELEASE}", ratio.text(), ratio.median >= target)


def refusals(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    seconds = sizes.turn_seconds

    def bare(seller: Seller) -> Callable[[], float]:
        url = f"{seller.service.url}/healthz"
        return lambda: seller.all_succeed(load.wrk(url, CONNECTIONS, seconds))

    def sold_out(seller: Seller) -> Callable[[], float]:
        voucher = seller.sell_out(1_000)
        return lambda: seller.refuse(seconds, voucher)

    with both_builds(stage, sizes) as sellers:
        turns = {
            "release, sold out": sold_out(sellers["release"]),
            "sold out": sold_out(sellers["today"]),
            "bare": bare(sellers["today"]),
            "release, bare": bare(sellers["release"]),
        }
        rates = in_turns(turns, sizes.turn_pairs, lambda turn: turn())
    for measure, these, those, least, baseline in (
        ("Sold-out answers", "sold out", "bare", SOLD_OUT_SHARE, "bare HTTP"),
        ("The same", "sold out", "release, sold out", NO_SLOWER, THE_RELEASE),
        ("Bare HTTP", "bare", "release, bare", NO_SLOWER, THE_RELEASE),
    ):
        ratio = Ratio(rates[these], rates[those])
        yield Row(measure, f"{least} x {baseline}", ratio.text(), ratio.median >= least)


def delays(stage: Stage, sizes: Sizes, pairs: int) -> Iterator[Row]:
    seconds = sizes.turn_seconds
    with both_builds(stage, sizes) as sellers:
        rate = int(median(sellers["release"].sell(seconds) for _ in range(pairs)) / 3)

        def confirm_p99(seller: Seller) -> float:
            return load.at_fixed_rate(seller.shop, seller.service, rate, seconds).confirm_p99

        busy = compare(sellers, sizes.turn_pairs, confirm_p99)
        lone = compare(sellers, pairs, lambda seller: seller.sell_singly(sizes.lone_orders))
    yield Row(
        f"p99 from accept to confirm at a third of the release's top rate, {rate:,}/s",
        f"{CONFIRM_P99_MS} ms, and 0.5 x {THE_RELEASE}",
        busy.text("{:.0f} ms"),
        median(busy.these) <= CONFIRM_P99_MS and busy.median <= 0.5,
    )
    yield Row(
        "A lone order from accept to confirm, median",
        f"{LONE_ORDER_MS} ms",
        lone.text("{:.1f} ms"),
        median(lone.these) <= LONE_ORDER_MS,
    )

    # The builds share Postgres and Redis, so only one may run while these are watched.
    def idle(binary: str) -> float:
        with open_shop(stage, binary) as (_, service):
            return cpu.measure(stage, service, sizes.idle_seconds).total

    used = compare(binaries(), pairs, idle)
    target = f"no more than {THE_RELEASE}"
    yield Row("Idle, Postgres and Redis too", target, used.text("{:.1f}%"), used.median <= 1)
