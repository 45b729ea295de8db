"""A sale's rate while staff read figures or export orders, against the same sale without them.

One member of staff asks again as soon as an answer comes. In one kind of turn they read `stats`,
alternately of the voucher on sale and of a large past sale. In the other they export that past
sale. The figure also says how much they got in a turn, since the api makes them wait during a
rush.
"""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from .. import stored
from ..client import Client
from ..cost.settle import wait_until_asleep
from ..service import Service
from ..shop import open_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row, note
from ..turns import Ratio, Seller, alternating

PAST = "past1"
# The staff come when the rush has begun.
HEAD_START_SECONDS = 0.25
# The api's longest pause after a large read. Each turn waits this long at its end, because a pause
# that is still running would keep the next turn's staff idle.
REST_SECONDS = 3
EXPORT_BYTES = 64 * 1024

# It is given the voucher on sale, and yields how much it has read since it last yielded.
Job = Callable[[Client, str], Iterator[int]]


def read_stats(client: Client, on_sale: str) -> Iterator[int]:
    while True:
        for voucher in (on_sale, PAST):
            client.request("GET", f"/v1/vouchers/{voucher}/stats").expect(200)
            yield 1


def export_orders(client: Client, _on_sale: str) -> Iterator[int]:
    while True:
        for part in client.download(f"/v1/vouchers/{PAST}/orders", "text/csv", EXPORT_BYTES):
            yield part.count(b"\n")


JOBS: dict[str, tuple[Job, str]] = {
    "read `stats`": (read_stats, "answers"),
    "export CSV": (export_orders, "rows"),
}


@contextlib.contextmanager
def working(service: Service, job: Job, amounts: list[int], prefix: str) -> Iterator[None]:
    """Does the job without a break during the block, and adds what it read to `amounts`."""
    ended = threading.Event()

    def work() -> int:
        time.sleep(HEAD_START_SECONDS)
        total = 0
        with service.client() as client:
            for amount in job(client, f"{prefix}1"):
                if ended.is_set():
                    break
                total += amount
        return total

    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(work)
        try:
            yield
        finally:
            ended.set()
        amounts.append(worker.result())
    time.sleep(REST_SECONDS)


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    rates: dict[str, list[float]] = {name: [] for name in ["alone", *JOBS]}
    amounts: dict[str, list[int]] = {name: [] for name in JOBS}
    # The turn without staff is in the middle, so that it is next to both of the others.
    turns = [*JOBS]
    turns.insert(1, "alone")
    with open_shop(stage) as (shop, service):
        stored.load(shop, stored.PastSales("past", 1, sizes.large_sale))
        wait_until_asleep(shop)
        seller = Seller(shop, service, sizes.buyers)
        seller.sell(1)
        for pair in range(sizes.turn_pairs):
            for name in alternating(turns, pair):
                if name in JOBS:
                    staff = functools.partial(working, service, JOBS[name][0], amounts[name])
                    rates[name].append(seller.sell(sizes.turn_seconds, meanwhile=staff))
                else:
                    rates[name].append(seller.sell(sizes.turn_seconds))
            note(", ".join(f"{name}: {rate[-1]:,.0f}/s" for name, rate in rates.items()))
    for name, (_, unit) in JOBS.items():
        if not sum(amounts[name]):
            raise RuntimeError(f"the staff could not {name} during any turn")
        ratio, each = Ratio(rates[name], rates["alone"]), sum(amounts[name]) / sizes.turn_pairs
        yield Row(
            f"Orders confirmed while staff {name}, against a sale alone",
            f"{ratio.text()}; {each:,.0f} {unit} a turn",
        )
