"""Many small draws that share one start.

They get their entries first, and SQL then gives them that start. The times are those stored on
the last order. Each run has a new shop.
"""

import time
from collections.abc import Iterator
from statistics import median

from .. import load
from ..processes import wait_until
from ..service import Service
from ..shop import Shop, open_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row, note
from ..turns import CONNECTIONS

ENTRIES, UNITS = 10, 2


def fill(shop: Shop, service: Service, draws: int) -> None:
    """Creates the draws `small1` and up, and gives each its entries."""
    terms = {"name": "A draw", "total": UNITS, "line": "draw", "starts_at": "2101-01-01T00:00:00Z"}
    with service.client() as client:
        for number in range(1, draws + 1):
            client.request("POST", "/v1/vouchers", {"id": f"small{number}", **terms}).expect(201)
    tokens = shop.stage.tokens(draws * ENTRIES + load.SPARE_TOKENS)
    script = load.buyers(tokens, "small", draws, route="entries")
    tickets = "SELECT sum(tickets) FROM quota"
    with load.wrk_meanwhile(service.url, CONNECTIONS, script):
        wait_until("all have entered", lambda: int(shop.sql(tickets)) >= draws * ENTRIES, 300)
    shop.wait_until_published()


def serve(shop: Shop, draws: int) -> tuple[float, float]:
    """Seconds from the start until the last winner has an order, and until it is confirmed."""
    shop.sql("""
        UPDATE quota SET version = version + 1,
            starts_at = now() + interval '2 s', line_due_at = now() + interval '2 s'
        WHERE line = 'draw'""")
    time.sleep(2)
    orders = "SELECT count(*) FROM orders WHERE source = 'line'"
    wait_until("all are served", lambda: int(shop.sql(orders)) == draws * UNITS, 300, 0.5)
    seconds = shop.sql("""
        SELECT extract(epoch FROM unnest(ARRAY[max(created_at), max(confirmed_at)]) - min(starts_at))
        FROM orders JOIN quota USING (voucher_id) WHERE source = 'line'""")
    served, confirmed = map(float, seconds.split())
    return served, confirmed


def measure(stage: Stage, sizes: Sizes, pairs: int) -> Iterator[Row]:
    draws, runs = sizes.small_draws, list[tuple[float, float]]()
    for _ in range(pairs):
        with open_shop(stage) as (shop, service):
            fill(shop, service, draws)
            runs.append(serve(shop, draws))
            note(f"served after {runs[-1][0]:.1f} s, and confirmed after {runs[-1][1]:.1f} s")
            shop.wait_until_published()
    served, confirmed = zip(*runs, strict=True)
    yield Row(
        f"{draws:,} draws of {UNITS} units among about {ENTRIES} entries share one start: "
        "until the last is served",
        f"{median(served):.1f} s ({min(served):.1f} to {max(served):.1f}); "
        f"confirmed after {median(confirmed):.1f} s",
    )
