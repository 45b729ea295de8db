"""Payments that come shortly before their deadline, while one kind of caller tries to use up the api.

A payment is timed from when it was due to be sent, and any answer but 200 counts as refused. A
turn waits until Postgres has ended the statements of the one before. Each load has a new `serve`,
whose peak memory is given.
"""

import contextlib
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from .. import load, stored
from ..against_release import RELEASE, TODAY, Comparison, row
from ..client import NO_ANSWER
from ..load import Request
from ..processes import wait_until
from ..service import Service
from ..shop import Shop, empty_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row, note
from ..turns import alternating
from .life import payment

PAYMENTS_PER_SECOND = 100
SECONDS_BEFORE_DEADLINE = 0.8
HEAD_START_SECONDS = 0.3

# A turn of a load. It yields a function that tells whether the load is still there.
Turn = Callable[[], AbstractContextManager[Callable[[], bool]]]
# Prepares a shop that has no role running, and yields its `serve`.
Load = Callable[[Shop, Sizes, int], AbstractContextManager[tuple[Service, Turn]]]


@contextlib.contextmanager
def sending(
    service: Service, connections: int, seconds: int, script: list[str]
) -> Iterator[Callable[[], bool]]:
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(load.wrk, service.url, connections, seconds, script)
        yield lambda: not run.done()
        done = run.result()
    note(f"the load got {done.requests:,} answers, of which {done.not_2xx:,} were refusals")


def as_buyer(stage: Stage, method: str, path: str, buyer: str, **headers: str) -> Request:
    return Request(method, path, stage.admin, headers={"Seckill-User": buyer, **headers})


@contextlib.contextmanager
def cancels(shop: Shop, sizes: Sizes, turns: int) -> Iterator[tuple[Service, Turn]]:
    """Each connection goes on with further buyers, so that the load lasts."""
    each = 10 * sizes.cancelling_buyers
    sale = stored.PastSales("dropped", 1, turns * each + 1, ended=False, paid=False)
    stored.load(shop, sale)
    firsts = iter(range(2, turns * each, each))

    def cancel(number: int) -> Request:
        path = f"/v1/orders/{sale.order(number)}/cancel"
        return as_buyer(shop.stage, "POST", path, sale.buyer(number))

    def turn() -> AbstractContextManager[Callable[[], bool]]:
        first = next(firsts)
        requests = map(cancel, range(first, first + each))
        script = load.listed(shop.stage, requests, "once")
        return sending(service, sizes.cancelling_buyers, sizes.turn_seconds, script)

    with shop.serve() as service:
        # Under load any answer may come, so this one shows that the requests are right.
        with service.client() as client:
            client.request("POST", cancel(1).path, headers=cancel(1).headers).expect(200)
        yield service, turn


@contextlib.contextmanager
def long_polls(shop: Shop, sizes: Sizes, _turns: int) -> Iterator[tuple[Service, Turn]]:
    """Whoever is answered asks again at once."""
    entries, buyers = "/v1/vouchers/line/entries", [f"patient-{n}" for n in range(320)]
    shop.env["SECKILL_MAX_CONNECTIONS"] = "300"
    with shop.serve() as service:
        service.create_voucher("line", 0, line="waitlist")
        with service.client() as client:
            for buyer in buyers:
                client.request("POST", entries, headers={"Seckill-User": buyer}).expect(201)
        polls = (
            as_buyer(shop.stage, "GET", f"{entries}/me", buyer, Prefer="wait=30")
            for buyer in buyers
        )
        script = load.listed(shop.stage, polls, "again")
        yield service, lambda: sending(service, len(buyers), sizes.turn_seconds, script)


@contextlib.contextmanager
def searches(shop: Shop, sizes: Sizes, _turns: int) -> Iterator[tuple[Service, Turn]]:
    """Kafka is out of reach, so that the backlog stays."""
    path, count = "/v1/orders?sort=-created_at&limit=20", sizes.reserved_orders
    sale = stored.PastSales("rush", 1, count, ended=False, paid=False, days_ago=0)
    # One whole order first, so that the shop has passed the check that needs Kafka.
    with shop.serve():
        shop.wait_until_published()
    shop.sql(f"""
        {stored.insert_reservations(sale)};
        {stored.insert_vouchers(sale)};
        UPDATE voucher_stock SET stock = {count}, confirmed = 0, highest_seq = 0, settled_seq = 0
        WHERE voucher_id = 'rush1';
        VACUUM ANALYZE reservations""")
    script = load.listed(shop.stage, [Request("GET", path, shop.stage.admin)], "again")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        working = shop.env
        shop.env = working | {"SECKILL_KAFKA_BROKERS": f"127.0.0.1:{deaf.getsockname()[1]}"}
        with shop.role("serve") as service:
            if service.request("GET", path).expect(200).body["items"][-1]["status"] != "reserved":
                raise RuntimeError("the search does not find the backlog")
            yield service, lambda: sending(service, 8, sizes.turn_seconds, script)
    shop.env = working
    # The audit would miss the events that these orders never had.
    for table in ("reservations", "voucher_stock", "quota"):
        shop.sql(f"DELETE FROM {table} WHERE voucher_id = 'rush1'")
    shop.sql("DELETE FROM vouchers WHERE id = 'rush1'")
    with shop.role("relay"):
        shop.wait_until_published()


@contextlib.contextmanager
def slow_readers(shop: Shop, sizes: Sizes, _turns: int) -> Iterator[tuple[Service, Turn]]:
    metadata = {f"note{number}": "x" * 490 for number in range(12)}
    with shop.serve() as service:
        for number in range(sizes.large_vouchers):
            service.create_voucher(f"large{number}", 1, metadata=metadata)
        shop.wait_until_published()
        yield service, lambda: reading_slowly(service, 150, sizes.turn_seconds)


@contextlib.contextmanager
def reading_slowly(service: Service, callers: int, seconds: int) -> Iterator[Callable[[], bool]]:
    """They come evenly over the first half of the turn, and read 4 KB ten times a second."""
    host, port = service.url.removeprefix("http://").split(":")
    ended, began = threading.Event(), time.monotonic()

    def read(number: int) -> bytes:
        time.sleep(seconds / 2 * number / callers)
        with socket.socket() as caller:
            caller.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            caller.settimeout(30)
            caller.connect((host, int(port)))
            caller.sendall(b"GET /v1/vouchers?limit=1000 HTTP/1.1\r\nHost: shop\r\n\r\n")
            status = caller.recv(4096)[9:12]
            with contextlib.suppress(OSError):
                while status == b"200" and not ended.wait(0.1) and caller.recv(4096):
                    pass
        return status

    with ThreadPoolExecutor(callers) as pool:
        statuses = pool.map(read, range(callers))
        try:
            yield lambda: time.monotonic() - began < seconds
        finally:
            ended.set()
        if not (served := list(statuses).count(b"200")):
            raise RuntimeError("no reader got the page")
    note(f"{served} of {callers} readers were being sent the page")


@dataclass
class Cashier:
    """Pays at a fixed rate, each time on a new connection, as a payment provider does."""

    shop: Shop
    service: Service
    turn: Turn
    orders: Iterator[str]
    times_ms: list[float] = field(default_factory=list)
    refused: int = 0

    def take_turn(self, seconds: int) -> None:
        orders = [next(self.orders) for _ in range(seconds * PAYMENTS_PER_SECOND)]
        answers: list[Future[tuple[float, bool]]] = []
        with ThreadPoolExecutor(len(orders)) as pool, self.turn() as is_loaded:
            time.sleep(HEAD_START_SECONDS)
            began = time.monotonic()
            self.set_deadlines(orders)
            for number, order in enumerate(orders):
                due = began + number / PAYMENTS_PER_SECOND
                time.sleep(max(0, due - time.monotonic()))
                if not is_loaded():
                    break
                answers.append(pool.submit(self.pay, order, due))
        for took_ms, is_paid in (answer.result() for answer in answers):
            self.times_ms.append(took_ms)
            self.refused += not is_paid

    def set_deadlines(self, orders: list[str]) -> None:
        self.shop.sql(f"""
            UPDATE orders
            SET pay_by = now() + ({SECONDS_BEFORE_DEADLINE} + (n - 1.0) / {PAYMENTS_PER_SECOND}) * interval '1 s'
            FROM unnest('{{{",".join(orders)}}}'::uuid[]) WITH ORDINALITY AS due (order_id, n)
            WHERE id = order_id""")

    def pay(self, order: str, due: float) -> tuple[float, bool]:
        """Milliseconds from when it was to be sent, and whether it was recorded."""
        request = payment(order, self.service.token)
        try:
            is_paid = self.service.request(request.method, request.path, request.body).status == 200
        except NO_ANSWER:
            is_paid = False
        return (time.monotonic() - due) * 1000, is_paid

    def figure(self) -> str:
        if not self.times_ms:
            raise RuntimeError("the load ended before the first payment")
        p99, memory = load.percentile(self.times_ms, 0.99), self.service.peak_megabytes()
        return (
            f"p99 {p99:,.0f} ms, {self.refused} of {len(self.times_ms)} refused, {memory:,.0f} MB"
        )


def wait_for_leftovers(stage: Stage) -> None:
    """A search whose caller has gone may run on in Postgres, and would slow the other build's turn."""
    running = """
        SELECT pid FROM pg_stat_activity
        WHERE backend_type = 'client backend' AND state = 'active' AND query_start < now() - interval '0.1 s'"""
    calm = 0

    def is_calm() -> bool:
        nonlocal calm
        calm = 0 if stage.sql(running) else calm + 1
        return calm >= 5

    wait_until("the last turn's statements have ended", is_calm)


def beside(comparison: Comparison, prepare: Load) -> str:
    """Each load has new processes, so that their peak memory is its own."""
    stage, sizes, turns = comparison.stage, comparison.sizes, comparison.pairs
    count = turns * sizes.turn_seconds * PAYMENTS_PER_SECOND
    unpaid = stored.PastSales("unpaid", 1, count, ended=False, paid=False)
    with contextlib.ExitStack() as stack:
        cashiers = {}
        for build in (TODAY, RELEASE):
            shop = stack.enter_context(empty_shop(stage, comparison.binaries[build]))
            stored.load(shop, unpaid)
            # Before the audit, which compares Redis's copies one voucher at a time.
            stack.callback(stage.redis, "FLUSHALL")
            service, turn = stack.enter_context(prepare(shop, sizes, turns))
            orders = (str(unpaid.order(number + 1)) for number in range(count))
            cashiers[build] = Cashier(shop, service, turn, orders)
        for number in range(turns):
            for build in alternating(list(cashiers), number):
                wait_for_leftovers(stage)
                cashiers[build].take_turn(sizes.turn_seconds)
        return f"{cashiers[TODAY].figure()}; the release: {cashiers[RELEASE].figure()}"


def measure(comparison: Comparison) -> Iterator[Row]:
    sizes = comparison.sizes
    loads: dict[str, Load] = {
        f"{sizes.cancelling_buyers:,} buyers who cancel on one voucher at once": cancels,
        "320 long polls on 300 connections": long_polls,
        f"8 searches, with {sizes.reserved_orders:,} orders awaiting the consumer": searches,
        f"150 slow readers of {sizes.large_vouchers:,} vouchers of 6 KB": slow_readers,
    }
    for name, prepare in loads.items():
        yield row(f"Payments, and peak memory, beside {name}", beside(comparison, prepare))
