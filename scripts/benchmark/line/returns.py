"""Units come back one by one to a waiting list, while scripts hammer the purchase route.

The list has an entry for each unit, and the holders cancel one after the other. The times are
those stored on the orders.
"""

import time
from collections.abc import Iterator

from .. import load
from ..shop import open_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row

SCRIPTS = 20_000
SCRIPT_CONNECTIONS = 64
PAUSE_SECONDS = 0.01
# The nth unit that came back went to the nth entry that was served.
DELAYS = """
    SELECT extract(epoch FROM served.at - returned.at)
    FROM (SELECT updated_at AS at, row_number() OVER (ORDER BY updated_at) AS n
          FROM orders WHERE status = 'cancelled') returned
    JOIN (SELECT created_at AS at, row_number() OVER (ORDER BY seq) AS n
          FROM reservations WHERE source = 'line') served USING (n)"""


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    units, scripts = sizes.returned_units, load.buyers(stage.tokens(SCRIPTS), "tea", mode="again")
    with open_shop(stage) as (shop, service), service.client() as client:
        service.create_voucher("tea1", units, line="waitlist")
        orders = [client.buy("tea1", f"holder-{n}").expect(202).body["id"] for n in range(units)]
        for number in range(units):
            headers = {"Seckill-User": f"patient-{number}"}
            client.request("POST", "/v1/vouchers/tea1/entries", headers=headers).expect(201)
        shop.wait_until_confirmed("tea")
        with load.wrk_meanwhile(service.url, SCRIPT_CONNECTIONS, scripts):
            for order in orders:
                client.request("POST", f"/v1/orders/{order}/cancel").expect(200)
                time.sleep(PAUSE_SECONDS)
            shop.wait_until_sold("tea", 2 * units)
        refused = sum(service.metric("seckill_purchases_total", 'outcome="sold_out"'))
        delays = list(map(float, shop.sql(DELAYS).split()))
        yield Row(
            f"Of {units:,} units that come back, those that scripts get",
            f"{units - len(delays)}, in {refused:,.0f} attempts",
        )
        p50, p99 = (load.percentile(delays, share) for share in (0.5, 0.99))
        yield Row(
            "From a cancel to the unit's next holder",
            f"p50 {p50 * 1000:.0f} ms, p99 {p99 * 1000:.0f} ms",
        )
