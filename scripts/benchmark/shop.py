"""A namespace of its own for each measurement, which has to pass the audit if seckill wrote to it."""

import contextlib
import itertools
from collections.abc import Container, Iterator

from .processes import running, wait_until
from .service import Service
from .sql import Sql
from .stage import BINARY, Stage, seckill


class Shop:
    """Its commands and roles are those of `binary`, unless a call names another."""

    def __init__(self, stage: Stage, binary: str, **settings: str) -> None:
        self.stage = stage
        self.binary = binary
        self.name = next(stage.names)
        self.env = stage.env | {"SECKILL_NAMESPACE": self.name} | settings
        self.numbers = itertools.count(1)
        self.seckill("migrate")
        self.sql = self.session()

    def seckill(
        self, *arguments: str, binary: str | None = None, codes: Container[int] = (0,)
    ) -> str:
        return seckill(binary or self.binary, self.env, *arguments, codes=codes)

    def session(self) -> Sql:
        sql = Sql(self.stage.database_url)
        sql(f"SET search_path = {self.name}")
        return sql

    @contextlib.contextmanager
    def role(self, role: str, binary: str | None = None, name: str = "") -> Iterator[Service]:
        """Postgres knows the process's connections by its name."""
        name = name or role
        log = self.stage.folder / f"{self.name}-{name}.log"
        url = f"{self.stage.database_url}&application_name={name}"
        env = self.env | {"SECKILL_DATABASE_URL": url}
        with running([binary or self.binary, role], env, log) as process:
            yield Service(name, process, log, self.stage.admin)

    @contextlib.contextmanager
    def serve(self) -> Iterator[Service]:
        with self.role("serve") as service:
            # One whole order, so that the consumer has joined its group before the clock starts.
            service.create_voucher("first", 1)
            service.buy("first", "first", wait_seconds=30).expect(201)
            yield service

    def new_vouchers(self, service: Service, count: int, total: int, **terms: object) -> str:
        """Creates vouchers whose ids are the returned prefix followed by 1 to `count`."""
        prefix = f"sale{next(self.numbers)}-"
        for number in range(1, count + 1):
            service.create_voucher(f"{prefix}{number}", total, **terms)
        return prefix

    def confirmed(self, prefix: str) -> list[int]:
        """The orders that are confirmed so far, for each voucher whose id starts with `prefix`."""
        counts = self.sql(f"""
            SELECT confirmed FROM voucher_stock
            WHERE starts_with(voucher_id, '{prefix}') ORDER BY voucher_id""")
        return list(map(int, counts.split()))

    def confirm_delay_ms(self, prefix: str, share: float) -> float:
        """A percentile of the time from accept to confirm, by the times that the orders have."""
        delay = self.sql(f"""
            SELECT percentile_cont({share}) WITHIN GROUP (
                ORDER BY extract(epoch FROM confirmed_at - created_at) * 1000)
            FROM orders WHERE starts_with(voucher_id, '{prefix}')""")
        return float(delay)

    def wait_until_confirmed(self, prefix: str = "") -> None:
        waiting = f"""
            SELECT sum(taken - confirmed) FROM quota JOIN voucher_stock USING (voucher_id)
            WHERE starts_with(voucher_id, '{prefix}')"""
        wait_until("all are confirmed", lambda: self.sql(waiting) == "0", pause_seconds=0.02)

    def wait_until_sold(self, prefix: str, orders: int) -> None:
        def sold() -> bool:
            return sum(self.confirmed(prefix)) >= orders

        wait_until(f"{orders:,} orders are confirmed", sold, 60 + orders / 200)

    def wait_until_published(self) -> None:
        waiting = "SELECT id FROM outbox LIMIT 1"
        wait_until("the outbox is empty", lambda: not self.sql(waiting), pause_seconds=0.02)


@contextlib.contextmanager
def empty_shop(stage: Stage, binary: str = BINARY, **settings: str) -> Iterator[Shop]:
    """A shop with no role running. It is audited at the end, and then cleared away."""
    with unaudited_shop(stage, binary, **settings) as shop:
        yield shop
        shop.seckill("audit")


@contextlib.contextmanager
def unaudited_shop(stage: Stage, binary: str = BINARY, **settings: str) -> Iterator[Shop]:
    """For data that seckill only reads, where an audit could only judge the SQL that loaded it."""
    shop = Shop(stage, binary, **settings)
    stage.sql("CHECKPOINT")
    stage.open_shops += 1
    with contextlib.closing(shop.sql):
        yield shop
    stage.sql(f"DROP SCHEMA {shop.name} CASCADE")
    stage.open_shops -= 1
    if not stage.open_shops:
        stage.redis("FLUSHALL")


@contextlib.contextmanager
def open_shop(stage: Stage, binary: str = BINARY) -> Iterator[tuple[Shop, Service]]:
    """An empty shop with its own `seckill serve`."""
    with empty_shop(stage, binary) as shop, shop.serve() as service:
        yield shop, service
