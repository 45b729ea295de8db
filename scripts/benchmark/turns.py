"""Short turns of load. Two things that take turns meet the same drift in the machine's speed."""

import math
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

from . import load
from .service import Service
from .shop import Shop
from .table import note

T = TypeVar("T")
CONNECTIONS = 256
PLENTY = 10_000_000


def alternating(both: Sequence[T], pair: int) -> Iterator[T]:
    """Each goes first in every other pair, so that neither always follows the other."""
    return reversed(both) if pair % 2 else iter(both)


def in_turns(
    sides: Mapping[str, T], pairs: int, turn: Callable[[T], float]
) -> dict[str, list[float]]:
    """The figures of each side's turns, by its name."""
    figures: dict[str, list[float]] = {name: [] for name in sides}
    for pair in range(pairs):
        for name in alternating(list(sides), pair):
            figures[name].append(turn(sides[name]))
        note("; ".join(f"{name}: {each[-1]:,.1f}" for name, each in figures.items()))
    return figures


@dataclass
class Ratio:
    """Of two lists of figures that were measured in pairs."""

    these: list[float]
    those: list[float]

    @property
    def each(self) -> list[float]:
        pairs = zip(self.these, self.those, strict=True)
        return [this / that if that else math.inf for this, that in pairs]

    @property
    def median(self) -> float:
        return median(self.each)

    @property
    def range(self) -> str:
        return f"{self.median:.2f} x ({min(self.each):.2f} to {max(self.each):.2f})"

    def text(self, figure: str = "{:,.0f}/s") -> str:
        these, those = (figure.format(median(side)) for side in (self.these, self.those))
        return f"{self.range}: {these} against {those}"


@dataclass
class Offer:
    """The terms of a voucher that is not plain."""

    price: dict[str, object]
    max_quantity: int
    scope: str

    def terms(self) -> dict[str, object]:
        members = {"scope": self.scope}
        return {"price": self.price, "max_quantity": self.max_quantity, "members": members}


@dataclass
class Seller:
    """A shop with its `seckill serve`, ready for one turn after another."""

    shop: Shop
    service: Service
    buyers: int
    offer: Offer | None = None

    def script(self, prefix: str, vouchers: int = 1, mode: str = "once") -> list[str]:
        scope, most = (self.offer.scope, self.offer.max_quantity) if self.offer else ("", 1)
        tokens = self.shop.stage.tokens(self.buyers + load.SPARE_TOKENS, scope)
        return load.buyers(tokens, prefix, vouchers, mode, most)

    def sell(
        self,
        seconds: int,
        vouchers: int = 1,
        meanwhile: Callable[[str], AbstractContextManager[object]] = nullcontext,
        connections: int = CONNECTIONS,
    ) -> float:
        """`sell_vouchers` of new vouchers."""
        terms = self.offer.terms() if self.offer else {}
        prefix = self.shop.new_vouchers(self.service, vouchers, PLENTY, **terms)
        return self.sell_vouchers(prefix, seconds, vouchers, meanwhile, connections)

    def sell_vouchers(
        self,
        prefix: str,
        seconds: int,
        vouchers: int = 1,
        meanwhile: Callable[[str], AbstractContextManager[object]] = nullcontext,
        connections: int = CONNECTIONS,
    ) -> float:
        """Orders a second, timed until the last is confirmed. It leaves no work behind.

        `meanwhile` is given the prefix of the vouchers' ids, and lasts as long as the timing does.
        """
        script = self.script(prefix, vouchers)
        with meanwhile(prefix):
            began = time.monotonic()
            self.all_succeed(load.wrk(self.service.url, connections, seconds, script))
            self.shop.wait_until_confirmed(prefix)
            took = time.monotonic() - began
        orders = sum(self.shop.confirmed(prefix))
        self.finish(prefix)
        return orders / took

    def sell_singly(self, orders: int) -> float:
        """The median time from accept to confirm in ms, when buyers come one at a time."""
        prefix = self.shop.new_vouchers(self.service, 1, orders)
        for number in range(orders):
            # Uneven pauses keep the orders from falling in step with a loop that polls.
            time.sleep(random.uniform(0.2, 0.4))
            self.service.buy(f"{prefix}1", f"lone-{number}").expect(202)
        self.finish(prefix)
        return self.shop.confirm_delay_ms(prefix, 0.5)

    def finish(self, prefix: str) -> None:
        """Waits until a turn's orders have gone all the way."""
        self.shop.wait_until_confirmed(prefix)
        self.shop.wait_until_published()
        if sum(self.shop.confirmed(prefix)) >= self.buyers:
            raise RuntimeError("a turn ran out of buyers: raise `buyers` in sizes.py")

    def sell_out(self, units: int) -> str:
        """Sells every unit of one new voucher, and gives the prefix of its id."""
        prefix = self.shop.new_vouchers(self.service, 1, units)
        with load.wrk_meanwhile(self.service.url, CONNECTIONS, self.script(prefix)):
            self.shop.wait_until_sold(prefix, units)
        self.shop.wait_until_published()
        return prefix

    def refuse(self, seconds: int, sold_out: str, tokens: Path | None = None) -> float:
        """Answers a second to the buyers of a voucher from `sell_out`."""
        others = self.service.answers_other_than(200, 201, 202, 409)
        tokens = tokens or self.shop.stage.tokens(self.buyers + load.SPARE_TOKENS)
        run = load.refusals(self.service.url, CONNECTIONS, seconds, tokens, sold_out)
        if self.service.answers_other_than(200, 201, 202, 409) != others:
            raise RuntimeError(f"not every buyer was refused with a 409: {run}")
        return run.per_second

    @staticmethod
    def all_succeed(run: load.WrkRun) -> float:
        """Requests a second. A rate that counted failures would flatter the side that failed."""
        if run.not_2xx or run.socket_errors or not run.requests:
            raise RuntimeError(f"not every request succeeded: {run}")
        return run.per_second
