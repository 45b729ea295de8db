"""A quiet shop after a sale that passed beside an open snapshot, as `pg_dump` holds one.

After the sale, buyers come one at a time with `Prefer: wait`, and their median time counts.
Postgres is then watched while it is idle. A second shop does the same with no snapshot.
"""

import contextlib
import random
import time
from collections.abc import Iterator
from statistics import median

from .. import cpu
from ..service import Service
from ..shop import Shop, open_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row, note
from ..turns import Seller


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    usual_ms, usual_cpu = after_a_sale(stage, sizes, beside_snapshot=False)
    held_ms, held_cpu = after_a_sale(stage, sizes, beside_snapshot=True)
    yield Row(
        f"A lone order's confirmation, beside a snapshot that is {sizes.orders_beside_snapshot:,} "
        "orders old, against none",
        f"{held_ms:.0f} ms against {usual_ms:.0f} ms",
    )
    yield Row(
        "Idle Postgres beside the same", f"{held_cpu:.1f}% of a core against {usual_cpu:.1f}%"
    )


def after_a_sale(stage: Stage, sizes: Sizes, beside_snapshot: bool) -> tuple[float, float]:
    """A lone order's median time to confirm in ms, and idle Postgres's percent of a core."""
    with (
        open_shop(stage) as (shop, service),
        open_snapshot(shop) if beside_snapshot else contextlib.nullcontext(),
    ):
        Seller(shop, service, sizes.buyers).sell_out(sizes.orders_beside_snapshot)
        # Autovacuum would otherwise do this at any moment of the next minute, on one side only.
        shop.sql("VACUUM ANALYZE reservations, orders")
        took_ms = lone_orders_ms(service, sizes.lone_orders)
        used = cpu.measure(stage, service, sizes.idle_seconds)
    note(f"{'beside a' if beside_snapshot else 'with no'} snapshot: {took_ms:.0f} ms; idle {used}")
    return took_ms, used.postgres


@contextlib.contextmanager
def open_snapshot(shop: Shop) -> Iterator[None]:
    """Takes what `pg_dump` takes: a snapshot, and the weakest lock on each table."""
    tables = shop.sql(f"SELECT tablename FROM pg_tables WHERE schemaname = '{shop.name}'").split()
    orders = "SELECT count(*) FROM orders"
    with contextlib.closing(shop.session()) as dump:
        dump("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        dump(f"LOCK TABLE {', '.join(tables)} IN ACCESS SHARE MODE")
        before = dump(orders)
        yield
        if dump(orders) != before:
            raise RuntimeError("the snapshot was not held")


def lone_orders_ms(service: Service, count: int) -> float:
    service.create_voucher("lone", count)
    times = []
    for number in range(count):
        # Uneven pauses keep the orders from falling in step with a loop that polls.
        time.sleep(random.uniform(0.1, 0.2))
        began = time.monotonic()
        service.buy("lone", f"lone-{number}", wait_seconds=30).expect(201)
        times.append((time.monotonic() - began) * 1000)
    return median(times)
