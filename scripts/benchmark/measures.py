"""How fast and how large a sale is. Each measure yields rows of the table."""

import time
from collections.abc import Iterator
from statistics import mean, median

from . import cpu, load
from .processes import wait_until
from .shop import empty_shop, open_shop
from .stage import Stage
from .table import Row, note

ORDERS = 300_000


class Measures:
    def __init__(self, stage: Stage, pairs: int) -> None:
        self.stage = stage
        self.pairs = range(pairs)
        self.rates: list[float] = []

    def sale(
        self, orders: int = ORDERS, vouchers: int = 1, conns: int = 256
    ) -> tuple[float, float]:
        """Orders confirmed a second in a new shop, and the peak memory of `serve`."""
        with open_shop(self.stage) as (shop, service):
            rate = load.confirmed_per_second(shop, service, orders, vouchers, conns)
            megabytes = service.peak_megabytes()
        note(f"{orders:,} orders, {vouchers} voucher(s): {rate:,.0f}/s, {megabytes:.0f} MB")
        if (orders, vouchers, conns) == (ORDERS, 1, 256):
            self.rates.append(rate)
        return rate, megabytes

    def top_rate(self) -> float:
        return median(self.rates or [self.sale()[0]])

    def one_voucher(self) -> Iterator[Row]:
        yield from self.against_row_by_row(spread=False)

    def throughput(self) -> Iterator[Row]:
        yield from self.against_row_by_row(spread=True)

    def against_row_by_row(self, spread: bool) -> Iterator[Row]:
        plain, ours, many = [], [], []
        for _ in self.pairs:
            plain.append(max(load.row_by_row(self.stage, clients, 2) for clients in (1, 2, 4, 8)))
            note(f"row by row: {plain[-1]:,.0f}/s")
            ours.append(self.sale()[0])
            if spread:
                many.append(self.sale(vouchers=100)[0])
        ratio = median(a / b for a, b in zip(ours, plain, strict=True))
        figure = f"{ratio:.1f} x: {median(ours):,.0f}/s against {median(plain):,.0f}/s"
        yield Row("Orders confirmed, one voucher, against row by row", figure)
        if spread:
            ratio = median(a / b for a, b in zip(many, ours, strict=True))
            figure = f"{ratio:.2f} x: {median(many):,.0f}/s"
            yield Row("Orders confirmed, 100 vouchers, against one", figure)

    def sold_out(self) -> Iterator[Row]:
        tokens = self.stage.tokens(ORDERS + load.SPARE_TOKENS)
        bare, refused = [], []
        with open_shop(self.stage) as (shop, service):
            load.confirmed_per_second(shop, service, 1_000)
            for _ in self.pairs:
                bare.append(load.wrk(f"{service.url}/healthz", 256, 4).per_second)
                refused.append(load.refusals(service.url, 256, 4, tokens).per_second)
                note(f"bare HTTP {bare[-1]:,.0f}/s, sold out {refused[-1]:,.0f}/s")
            if service.answers_other_than(201, 202, 409):
                raise RuntimeError("some refusals were not a 409")
        ratio = median(a / b for a, b in zip(refused, bare, strict=True))
        figure = f"{ratio:.2f} x: {median(refused):,.0f}/s against {median(bare):,.0f}/s"
        yield Row("Sold-out answers, against bare HTTP", figure)

    def fixed_rate(self, rate: float) -> load.Latency:
        with open_shop(self.stage) as (shop, service):
            latency = load.at_fixed_rate(shop, service, int(rate), 6)
        note(f"{rate:,.0f}/s offered: {latency}")
        return latency

    def latency(self) -> Iterator[Row]:
        rate = self.top_rate() / 3
        runs = [self.fixed_rate(rate) for _ in self.pairs]
        answer, confirm = median(r.p99 for r in runs), median(r.confirm_p99 for r in runs)
        at = f"at a third of the top rate, {rate:,.0f}/s"
        yield Row(f"p99 of the answer {at}", f"{answer:.1f} ms")
        yield Row("p99 from accept to confirm there", f"{confirm:.0f} ms")
        ratio = median(run.first_second_p99 / run.warm_p99 for run in runs)
        yield Row("p99 of a sale's first second, against the later ones", f"{ratio:.1f} x")

    def curve(self) -> Iterator[Row]:
        for share in (0.1, 0.2, 0.35, 0.5):
            run = self.fixed_rate(self.top_rate() * share)
            figure = f"p50 {run.p50:.1f} ms, p99 {run.p99:.1f} ms"
            yield Row(f"Answers at {run.achieved_per_second:,.0f}/s", figure)

    def long_sale(self) -> Iterator[Row]:
        """One run, which takes as long as ten others. A short one on each side evens out the drift."""
        before, long, after = self.sale(), self.sale(10 * ORDERS), self.sale()
        rate, memory = (long[i] / mean([before[i], after[i]]) for i in (0, 1))
        yield Row("The rate over 3,000,000 orders, against 300,000", f"{rate:.2f} x")
        yield Row("Peak memory of the same", f"{memory:.2f} x")

    def drain_seconds(self, rows: int, beside_open_transaction: bool) -> tuple[float, float]:
        """How long a relay takes over a backlog, and then the outbox to give its space back."""
        with empty_shop(self.stage) as shop:
            sql = shop.sql
            sql(f"""
                INSERT INTO outbox (
                    shard, events, event_ids, times, types, keys, payloads, traceparents, tracestates)
                SELECT n % 16, 1, ARRAY[id], ARRAY[now()], '{{seckill.order.paid}}', ARRAY[id::text],
                       ARRAY[repeat('x', 300)],
                       ARRAY['00-' || md5(n::text) || '-0123456789abcdef-00'], '{{NULL}}'
                FROM (SELECT n, gen_random_uuid() AS id FROM generate_series(1, {rows}) n) AS made;
                CHECKPOINT""")
            size = "SELECT pg_table_size('outbox')"
            full_size = int(sql(size))
            last = f"SELECT count(*) FROM outbox WHERE id = {sql('SELECT max(id) FROM outbox')}"
            other = shop.session()
            if beside_open_transaction:
                other("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_current_xact_id()")
            with shop.role("relay"):
                began = time.monotonic()
                wait_until("the outbox is empty", lambda: sql(last) == "0", 900)
                drained = time.monotonic()
                other.close()
                if beside_open_transaction and rows >= 1_000_000:
                    wait_until("it is vacuumed", lambda: int(sql(size)) < full_size / 100, 300)
                reclaimed = time.monotonic()
        note(f"{rows:,} rows drained in {drained - began:.1f} s")
        return drained - began, reclaimed - drained

    def drain(self) -> Iterator[Row]:
        for beside, where in ((False, ""), (True, " beside an open transaction")):
            runs = [
                (self.drain_seconds(250_000, beside), self.drain_seconds(1_000_000, beside))
                for _ in self.pairs
            ]
            ratio = median(large[0] / small[0] for small, large in runs)
            figure = f"{ratio:.1f} x: {median(large[0] for _, large in runs):.1f} s"
            if beside:
                figure += f"; space back {max(large[1] for _, large in runs):.0f} s after its end"
            measure = f"Draining 1,000,000 outbox rows{where}, against 250,000"
            yield Row(measure, figure)

    def memory(self) -> Iterator[Row]:
        _, megabytes = self.sale(conns=1_000)
        figure = f"{megabytes:.0f} MB"
        yield Row("Peak memory of `serve`, 1,000 connections", figure)
        with open_shop(self.stage) as (_, service):
            service.create_voucher("v1", 50_000)
            tokens = self.stage.tokens(ORDERS + load.SPARE_TOKENS)
            run = load.wrk(service.url, 10_000, 12, load.buyers(tokens, mode="again"))
            errors = run.socket_errors + service.answers_other_than(201, 202, 409)
            figure = (
                f"{errors} errors in {run.requests:,} requests, {service.peak_megabytes():.0f} MB"
            )
        yield Row("10,000 connections", figure)

    def idle(self) -> Iterator[Row]:
        with open_shop(self.stage) as (_, service):
            for number in range(1_000):
                service.create_voucher(f"v{number}", 100)
            time.sleep(5)
            used = cpu.measure(self.stage, service, 15)
        note(str(used))
        figure = f"{used.total:.1f}% of a core"
        yield Row("Idle with 1,000 vouchers, Postgres and Redis too", figure)
