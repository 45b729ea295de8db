"""Idle processor time with many finished vouchers, against that of an empty shop.

It adds up the processor time of seckill, Postgres and Redis, before and after the vouchers are
loaded by SQL. Each voucher has one order.
"""

import time
from collections.abc import Iterator

from .. import cpu, stored
from ..shop import empty_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row, note
from .settle import wait_until_asleep


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    ended = stored.PastSales("ended", sizes.ended_vouchers, orders_each=1, unsold_each=9)
    sold_out = stored.PastSales("gone", sizes.sold_out_vouchers, orders_each=1, ended=False)
    with empty_shop(stage) as shop:
        with shop.role("serve") as service:
            service.wait_until_ready()
            # Lets the start-up work end first, since it would raise the empty shop's figure.
            time.sleep(3)
            empty = cpu.measure(stage, service, sizes.idle_seconds)
            note(f"empty: {empty}")
            stored.load(shop, ended, sold_out)
            settled = wait_until_asleep(shop)
            full = cpu.measure(stage, service, sizes.idle_seconds)
            note(f"with the vouchers: {full}")
        # The audit compares Redis's copies one voucher at a time, which would take minutes.
        stage.redis("FLUSHALL")
    yield Row(
        f"Idle with {ended.vouchers:,} ended and {sold_out.vouchers:,} sold-out vouchers, "
        "against none",
        f"{full.total:.1f}% of a core against {empty.total:.1f}%; settled in {settled:.0f} s",
    )
