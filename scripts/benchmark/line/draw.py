"""A large draw: entering it, making it, serving its winners, and reading one's place in it.

Entering is timed until Kafka has the last event. Buying is the median of four turns in a second
shop, two before and two after. SQL then brings the start forward, since a draw that has tickets
cannot be edited. The second shop gets a draw of a tenth of the size, and the two take turns to
answer reads of entries that are spread over the line.
"""

import csv
import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .. import load
from ..processes import wait_until
from ..service import Service
from ..shop import Shop, open_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row, note
from ..turns import CONNECTIONS, PLENTY, Ratio, Seller, alternating

ENTRIES_FOR_EACH_UNIT = 100
READS_IN_A_TURN = 200


def enter(shop: Shop, service: Service, tokens: Path, entries: int) -> float:
    """Seconds until the draw `gala1` has that many tickets, and Kafka has their events."""
    units = entries // ENTRIES_FOR_EACH_UNIT
    service.create_voucher("gala1", units, line="draw", starts_at="2101-01-01T00:00:00Z")
    tickets, began = "SELECT tickets FROM quota WHERE voucher_id = 'gala1'", time.monotonic()
    script = load.buyers(tokens, "gala", route="entries")
    with load.wrk_meanwhile(service.url, CONNECTIONS, script):
        wait_until(
            "all have entered", lambda: int(shop.sql(tickets)) >= entries, 60 + entries / 500
        )
    shop.wait_until_published()
    return time.monotonic() - began


def draw(shop: Shop, service: Service, units: int) -> tuple[float, list[float]]:
    """Seconds until the winners' orders are confirmed, and the time of each other sale meanwhile."""
    service.create_voucher("other", PLENTY)
    shop.sql("""
        UPDATE quota SET starts_at = now(), line_due_at = now(), version = version + 1
        WHERE voucher_id = 'gala1'""")
    began, sales = time.monotonic(), list[float]()
    with service.client() as client:

        def sell_and_look() -> bool:
            asked = time.monotonic()
            client.buy("other", f"passer-by-{len(sales)}").expect(202)
            sales.append(time.monotonic() - asked)
            return shop.confirmed("gala") == [units]

        wait_until("the winners have their orders", sell_and_look, pause_seconds=0.02)
    return time.monotonic() - began, sales


def read_places(service: Service, users: list[str]) -> float:
    """The median time of a read, in milliseconds."""
    times = []
    with service.client() as client:
        for user in users:
            asked, headers = time.monotonic(), {"Seckill-User": user}
            answer = client.request("GET", "/v1/vouchers/gala1/entries/me", headers=headers)
            times.append(time.monotonic() - asked)
            if answer.expect(200).body["rank"] is None:
                raise RuntimeError(f"an entry has no place: {answer.text}")
    return median(times) * 1000


def spread_users(tokens: Path, entries: int, count: int) -> list[str]:
    with tokens.open() as file:
        # wrk spends the first token on checking its script, and may drop the last requests.
        rows = itertools.islice(csv.reader(file), 2, entries - CONNECTIONS, entries // count)
        return [user for user, _ in rows]


def measure(stage: Stage, sizes: Sizes, pairs: int) -> Iterator[Row]:
    many, few = sizes.entries, sizes.entries // 10
    units, tokens = many // ENTRIES_FOR_EACH_UNIT, stage.tokens(many + load.SPARE_TOKENS)
    with open_shop(stage) as (shop, service), open_shop(stage) as (small_shop, small_service):
        seller = Seller(small_shop, small_service, many)
        buying = [seller.sell(sizes.turn_seconds) for _ in range(2)]
        entering = enter(shop, service, tokens, many)
        drawing, sales = draw(shop, service, units)
        buying += [seller.sell(sizes.turn_seconds) for _ in range(2)]
        note(f"entering took {entering:.1f} s, and drawing and serving {drawing:.1f} s")
        rate, bought = many / entering, median(buying)
        figure = f"{rate / bought:.2f} x: {rate:,.0f}/s against {bought:,.0f}/s"
        yield Row(f"Entering a draw, {many:,} times, against buying", figure)
        yield Row(
            f"From its start until its {units:,} winners' orders are confirmed, against entering",
            f"{drawing:.1f} s against {entering:.0f} s",
        )
        yield Row(
            "Purchases of another voucher meanwhile, one at a time",
            f"{len(sales)} sold; the slowest took {max(sales) * 1000:.0f} ms",
        )
        peak = service.peak_megabytes()
        yield Row("Peak memory of `serve`", f"{peak:.0f} MB")

        enter(small_shop, small_service, tokens, few)
        draw(small_shop, small_service, few // ENTRIES_FOR_EACH_UNIT)
        services, times = {many: service, few: small_service}, dict[int, list[float]]()
        users = {size: spread_users(tokens, size, READS_IN_A_TURN * pairs) for size in services}
        for pair in range(pairs):
            for size in alternating(list(services), pair):
                times.setdefault(size, []).append(
                    read_places(services[size], users[size][pair::pairs])
                )
        ratio = Ratio(times[many], times[few])
        yield Row(f"Reading one's place among {many:,}, against {few:,}", ratio.text("{:.1f} ms"))
