"""The time for a page of each list and search among many orders, against that among few.

Two shops have the same few orders, and one has many more from the day before and the day after.
They are asked in turn, and where a filter selects the shared orders, their answers must be equal.
Both are loaded by the same SQL and only read, so only the smaller one is audited.
"""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import median
from typing import Any

from .. import stored
from ..client import Client
from ..shop import empty_shop, unaudited_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row
from ..turns import alternating

PAGE = 100
REQUESTS = 11
LARGE_VOUCHERS = 10
# Both shops have these orders. The larger one has the rest of its own on the days around them.
SOUGHT = stored.PastSales("sought", 10, 1_000, refund_every=10)
FEW = SOUGHT.vouchers * SOUGHT.orders_each


@dataclass
class Search:
    name: str
    path: str
    orders: int = PAGE
    # Whether it finds only orders that both shops have.
    is_same: bool = True


def hours_around(sales: stored.PastSales) -> list[str]:
    """An hour before the sales and an hour after them, as a query has them."""
    return [
        f"{datetime.fromtimestamp(sales.sold_at_seconds + offset, UTC):%Y-%m-%dT%H:%M:%SZ}"
        for offset in (-3600, 3600)
    ]


def searches() -> Iterator[Search]:
    hour_before, hour_after = hours_around(SOUGHT)
    filters = {
        "by voucher": "voucher_id=sought5",
        "by status": "status=refunded",
        "by voucher and status": "voucher_id=sought5&status=refunded",
        "by date": f"created_from={hour_before}&created_before={hour_after}",
    }
    for order, sort in (("oldest first", "created_at"), ("newest first", "-created_at")):
        yield Search(f"All orders, {order}", f"/v1/orders?sort={sort}", is_same=False)
        for name, query in filters.items():
            yield Search(f"Orders {name}, {order}", f"/v1/orders?sort={sort}&{query}")
    middle = FEW // 2
    yield Search("A later page of all orders", f"/v1/orders?cursor={SOUGHT.order(middle)}")
    for name, field in (("user", "user_id"), ("payment reference", "payment_reference")):
        yield Search(f"Orders by {name}", f"/v1/orders?{field}={SOUGHT.buyer(middle)}", orders=1)
    yield Search("A voucher's own list", "/v1/vouchers/sought5/orders")
    yield Search("The same by status", "/v1/vouchers/sought5/orders?status=refunded")
    each = SOUGHT.orders_each
    yield Search(f"`stats` of a voucher with {each:,} orders", "/v1/vouchers/sought5/stats", each)


def timed(client: Client, search: Search) -> tuple[float, Any]:
    """Milliseconds, and the orders or their counts."""
    began = time.monotonic()
    answer = client.request("GET", search.path)
    took = time.monotonic() - began
    body = answer.expect(200).body
    found = body["items"] if "items" in body else body["orders"]
    if (len(found) if "items" in body else sum(found.values())) != search.orders:
        raise RuntimeError(f"{search.path} lacks {search.orders} orders: {answer.text[:500]}")
    return took * 1000, found


def compare(many: Client, few: Client, search: Search) -> Row:
    times: dict[Client, list[float]] = {many: [], few: []}
    for pair in range(REQUESTS):
        found = []
        for client in alternating([many, few], pair):
            took, orders = timed(client, search)
            times[client].append(took)
            found.append(orders)
        if search.is_same and found[0] != found[1]:
            raise RuntimeError(f"the two shops answer {search.path} differently")
    slow, quick = median(times[many]), median(times[few])
    figure = f"{slow / quick:.2f} x: {slow:.1f} ms against {quick:.1f} ms"
    return Row(search.name, figure)


@contextlib.contextmanager
def many_and_few(
    stage: Stage, shared: stored.PastSales, before: stored.PastSales, after: stored.PastSales
) -> Iterator[list[Client]]:
    """A client of a shop that has all these sales, and one of a shop with only the shared one."""
    with contextlib.ExitStack() as stack:
        clients = []
        # The small shop's audit vouches for the SQL that loads both. The large one's takes minutes.
        for new_shop, sales in ((unaudited_shop, [before, shared, after]), (empty_shop, [shared])):
            shop = stack.enter_context(new_shop(stage))
            stored.load(shop, *sales)
            # The api alone, as a reconciler's first look at the vouchers would add noise.
            clients.append(stack.enter_context(stack.enter_context(shop.role("api")).client()))
        yield clients


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    each = (sizes.searched_orders - FEW) // (2 * LARGE_VOUCHERS)
    before = stored.PastSales("before", LARGE_VOUCHERS, each, days_ago=SOUGHT.days_ago + 1)
    after = stored.PastSales("then", LARGE_VOUCHERS, each, days_ago=SOUGHT.days_ago - 1)
    with many_and_few(stage, SOUGHT, before, after) as (many, few):
        for search in searches():
            row = compare(many, few, search)
            row.measure += f", among {sizes.searched_orders:,} against {FEW:,}"
            yield row
        # Each is read once, because the api keeps the figures of a large sale for a while.
        paths = [f"/v1/vouchers/before{number + 1}/stats" for number in range(LARGE_VOUCHERS)]
        took = median(timed(many, Search("", path, each))[0] for path in paths)
        yield Row(f"`stats` of a voucher with {each:,} paid orders", f"{took:.1f} ms")
