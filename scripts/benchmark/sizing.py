"""What one order and one refusal cost during a rush on one voucher. Each run has a new shop."""

from collections.abc import Iterator
from statistics import median

from . import cpu, load
from .shop import open_shop
from .sizes import Sizes
from .stage import Stage
from .table import Row, note
from .turns import CONNECTIONS

FIGURES = [
    ("Processor time of an order in seckill", "{:.0f} µs"),
    ("The same in Postgres", "{:.0f} µs"),
    ("WAL of an order", "{:.1f} KB"),
    ("Processor time of a refusal in seckill", "{:.0f} µs"),
]


def one_run(stage: Stage, orders: int) -> list[float]:
    """The values of `FIGURES`."""
    tokens = stage.tokens(orders + load.SPARE_TOKENS)
    with open_shop(stage) as (shop, service):
        pids = [service.process.pid, stage.postgres_pid()]
        position = shop.sql("SELECT pg_current_wal_lsn()")
        before = cpu.seconds_used(pids)
        load.confirmed_per_second(shop, service, orders)
        shop.wait_until_published()
        sold = cpu.seconds_used(pids)
        wal = int(shop.sql(f"SELECT pg_current_wal_lsn() - '{position}'"))
        run = load.refusals(service.url, CONNECTIONS, 4, tokens)
        refused = cpu.seconds_used(pids)
        if service.answers_other_than(201, 202, 409):
            raise RuntimeError(f"not every buyer was refused with a 409: {run}")
    return [
        (sold[0] - before[0]) * 1e6 / orders,
        (sold[1] - before[1]) * 1e6 / orders,
        wal / 1e3 / orders,
        (refused[0] - sold[0]) * 1e6 / run.requests,
    ]


def measure(stage: Stage, sizes: Sizes, pairs: int) -> Iterator[Row]:
    runs = []
    for _ in range(pairs):
        runs.append(one_run(stage, sizes.large_sale))
        note(", ".join(f"{value:.1f}" for value in runs[-1]))
    for (name, form), values in zip(FIGURES, zip(*runs, strict=True), strict=True):
        yield Row(name, form.format(median(values)))
