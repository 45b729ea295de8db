"""How other vouchers sell while one voucher's row is locked by hand and its buyers keep trying.

Nine vouchers have 16 connections each. Turns in which a session locks one voucher's row alternate
with turns that have no lock, and the orders of the other eight are counted.
"""

import contextlib
import time
from collections.abc import Iterator
from statistics import median

from .. import load
from ..shop import open_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row, note
from ..turns import PLENTY, Ratio, Seller, alternating

OTHERS = 8
CONNECTIONS_EACH = 16
TABLES = ["quota", "voucher_stock"]
# The same with --small. seckill waits a moment for a lock before it goes on, and that wait would
# take up most of a short turn.
LOCKED_SECONDS = 4


def measure(stage: Stage, sizes: Sizes, pairs: int) -> Iterator[Row]:
    rates: dict[str | None, list[list[float]]] = {table: [] for table in (None, *TABLES)}
    with open_shop(stage) as (shop, service):
        seller = Seller(shop, service, sizes.buyers)
        for pair in range(pairs):
            for table in alternating(list(rates), pair):
                rates[table].append(others_per_second(seller, table))
                each = " ".join(f"{rate:,.0f}" for rate in rates[table][-1])
                note(f"{table or 'nothing'} locked: {each} a second")
    for table in TABLES:
        ratio = Ratio(list(map(sum, rates[table])), list(map(sum, rates[None])))
        slowest = median(map(min, rates[table])) / median(map(min, rates[None]))
        yield Row(
            f"Orders confirmed for {OTHERS} other vouchers, while one's `{table}` row is locked, "
            "against no lock",
            f"{ratio.text()}; the slowest voucher {slowest:.2f} x",
        )


def others_per_second(seller: Seller, table: str | None) -> list[float]:
    """Each voucher has a wrk of its own, so that buyers who are stuck hold back no others."""
    shop, service = seller.shop, seller.service
    group = f"turn{next(shop.numbers)}-"
    others, locked = f"{group}other", f"{group}locked"
    prefixes = [locked, *(f"{others}{number}-" for number in range(OTHERS))]
    for prefix in prefixes:
        service.create_voucher(f"{prefix}1", PLENTY)
    with contextlib.closing(shop.session()) as operator, contextlib.ExitStack() as crowds:
        for prefix in prefixes:
            crowd = load.wrk_meanwhile(service.url, CONNECTIONS_EACH, seller.script(prefix))
            crowds.enter_context(crowd)
        for prefix in prefixes:
            shop.wait_until_sold(prefix, 1)
        if table:
            operator(f"BEGIN; SELECT FROM {table} WHERE voucher_id = '{locked}1' FOR UPDATE")
        before, began = shop.confirmed(others), time.monotonic()
        time.sleep(LOCKED_SECONDS)
        after, took = shop.confirmed(others), time.monotonic() - began
    for prefix in prefixes:
        seller.finish(prefix)
    return [(end - start) / took for start, end in zip(before, after, strict=True)]
