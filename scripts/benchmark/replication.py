"""What a synchronous standby costs, together with the barrier that waits for it.

Old orders are read while nothing is on sale, so they need no new barrier. Fresh orders are read
by their buyers straight after the 202, while one more buyer times single reads. The standby is
stopped for the turns without it, and catches up before its next turn. It takes processor time and
disk from the sale, which a real one would not, and it adds no network delay, which a real one
would.
"""

import contextlib
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from . import load
from .service import Service
from .shop import open_shop
from .sizes import Sizes
from .stage import Stage
from .standby import copy_of_postgres
from .table import Row, note
from .turns import CONNECTIONS, PLENTY, Ratio, Seller, alternating

PURCHASES = "Orders confirmed"
OLD_READS = "Reads of old orders"
FRESH_READS = "Purchases whose buyer reads the order at once"
FRESH_READ_TIME = "Time for one such read"
FIGURES = dict.fromkeys([PURCHASES, OLD_READS, FRESH_READS], "{:,.0f}/s")
FIGURES[FRESH_READ_TIME] = "{:.1f} ms"


def measure(stage: Stage, sizes: Sizes, pairs: int) -> Iterator[Row]:
    seconds = sizes.turn_seconds
    figures: dict[tuple[str, bool], list[float]] = defaultdict(list)
    with copy_of_postgres(stage) as standby, open_shop(stage) as (shop, service):
        seller = Seller(shop, service, sizes.buyers)
        seller.sell(1)
        old_orders = read_orders(seller)
        for pair in range(pairs):
            for synchronous in alternating([False, True], pair):
                with standby.synchronous() if synchronous else contextlib.nullcontext():
                    turn = take_turn(seller, old_orders, seconds)
                for what, figure in turn.items():
                    figures[what, synchronous].append(figure)
                shown = ", ".join(FIGURES[what].format(turn[what]) for what in FIGURES)
                note(f"{'standby' if synchronous else 'no standby'}: {shown}")
    for what, figure_format in FIGURES.items():
        ratio = Ratio(figures[what, True], figures[what, False])
        yield Row(f"{what}: a synchronous standby against none", ratio.text(figure_format))


def read_orders(seller: Seller) -> list[str]:
    orders = seller.shop.sql("SELECT id FROM orders LIMIT 5000").split()
    reads = (load.Request("GET", f"/v1/orders/{order}", seller.service.token) for order in orders)
    return load.listed(seller.shop.stage, reads, "again")


def take_turn(seller: Seller, old_orders: list[str], seconds: int) -> dict[str, float]:
    service = seller.service
    at_start = barrier_waits(service)
    reads = load.wrk(service.url, CONNECTIONS, seconds, old_orders)
    after_old_reads = barrier_waits(service)
    turn = {OLD_READS: seller.all_succeed(reads), PURCHASES: seller.sell(seconds)}
    after_purchases = barrier_waits(service)
    turn[FRESH_READS], turn[FRESH_READ_TIME] = buy_and_read(seller, seconds)
    if (at_end := barrier_waits(service)) > at_start:
        note(
            f"waits at the barrier: {after_old_reads - at_start:,} with old reads, "
            f"{after_purchases - after_old_reads:,} with purchases, "
            f"{at_end - after_purchases:,} with fresh reads"
        )
    return turn


def barrier_waits(service: Service) -> int:
    """Counts the waits of all roles in the process, including the relay and the reconciler."""
    return int(sum(service.metric("seckill_barrier_wait_seconds_count")))


def buy_and_read(seller: Seller, seconds: int) -> tuple[float, float]:
    """Purchases a second, each with its read, and the median ms of one more buyer's reads."""
    prefix = seller.shop.new_vouchers(seller.service, 1, PLENTY)
    script = seller.script(prefix, mode="read")
    times: list[float] = []
    with ThreadPoolExecutor() as pool, seller.service.client() as client:
        crowd = pool.submit(load.wrk, seller.service.url, CONNECTIONS // 4, seconds, script)
        while not (crowd.done() and times):
            order = client.buy(f"{prefix}1", f"reader-{len(times)}").expect(202).body["id"]
            began = time.monotonic()
            client.request("GET", f"/v1/orders/{order}").expect(200)
            times.append((time.monotonic() - began) * 1000)
            time.sleep(0.01)
    requests_per_second = seller.all_succeed(crowd.result())
    seller.finish(prefix)
    if sum(seller.shop.confirmed(prefix)) - len(times) > crowd.result().requests / 2 + CONNECTIONS:
        raise RuntimeError("the buyers did not all read their orders")
    return requests_per_second / 2, median(times)
