"""How soon Redis shields Postgres from the losers of an ended sale, after it was emptied.

Losers come evenly after `FLUSHALL`. The figure is the time of the last one whom the api passed to
Postgres, by its own metrics. A winner must still hear `already_ordered` afterwards.
"""

import time
from collections.abc import Iterator

from .. import stored
from ..service import Service
from ..shop import open_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row
from .settle import wait_until_asleep

LOSERS = 500
# Much longer than the shielding should take, since the figure cannot be higher than this.
LOSERS_COME_FOR_SECONDS = 14


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    sale = stored.PastSales("over", vouchers=1, orders_each=sizes.winners_before_flush)
    with open_shop(stage) as (shop, service):
        stored.load(shop, sale)
        wait_until_asleep(shop)
        stage.redis("FLUSHALL")
        before = seen = buyers_sent_to_postgres(service)
        began, losers, shielded_after = time.monotonic(), 0, 0.0
        while losers < LOSERS and time.monotonic() - began < LOSERS_COME_FOR_SECONDS:
            due = began + LOSERS_COME_FOR_SECONDS * losers / LOSERS
            time.sleep(max(0, due - time.monotonic()))
            losers += 1
            expect_refusal(service, f"loser-{losers}", "ended")
            if (now := buyers_sent_to_postgres(service)) > seen:
                seen, shielded_after = now, time.monotonic() - began
        expect_refusal(service, sale.buyer(sale.orders_each), "already_ordered")
    yield Row(
        f"Losers shielded again after a flush of Redis, on an ended sale of {sale.orders_each:,}",
        f"{shielded_after:.1f} s; {seen - before} of {losers} reached Postgres",
    )


def expect_refusal(service: Service, buyer: str, code: str) -> None:
    if (answer := service.buy("over1", buyer)).code != code:
        raise RuntimeError(f"{buyer} should hear {code}, and heard {answer}")


def buyers_sent_to_postgres(service: Service) -> int:
    counts = service.metric("seckill_batch_size_sum", 'stage="writer"')
    if not counts:
        raise RuntimeError("the service does not report its writer's batches")
    return int(sum(counts))
