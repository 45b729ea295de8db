"""The time for a page of orders in a rare status, against that for a page with no filter."""

import time
from collections.abc import Iterator
from statistics import median

from .. import stored
from ..service import Service
from ..shop import empty_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row

VOUCHERS = 100
PAGE = 100
REQUESTS = 15


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    # Each voucher's last order is refunded, so the one page of them is spread over the whole table.
    each = sizes.stored_orders // VOUCHERS
    sales = stored.PastSales("past", VOUCHERS, each, refund_every=each)
    with empty_shop(stage) as shop:
        stored.load(shop, sales)
        # The api alone, as a reconciler's first look at the vouchers would add noise.
        with shop.role("api") as service:
            times = [
                (page_ms(service, "&status=refunded", {"refunded"}), page_ms(service, "", None))
                for _ in range(REQUESTS)
            ]
    refunded, plain = (median(pair[side] for pair in times) for side in (0, 1))
    yield Row(
        f"`GET /v1/orders?status=refunded` among {sizes.stored_orders:,} orders, against no filter",
        f"{refunded:.1f} ms against {plain:.1f} ms",
    )


def page_ms(service: Service, query: str, statuses: set[str] | None) -> float:
    began = time.monotonic()
    answer = service.request("GET", f"/v1/orders?limit={PAGE}{query}")
    took = time.monotonic() - began
    orders = answer.expect(200).body["items"]
    if len(orders) != PAGE or statuses and {order["status"] for order in orders} != statuses:
        raise RuntimeError(f"the page for {query!r} is wrong: {answer.text[:500]}")
    return took * 1000
