"""The console's pages in a large shop against the sample campaign, and a rush beside live pages."""

import contextlib
import functools
import threading
import time
import urllib.parse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from statistics import median

from .. import stored
from ..client import Client, Connection
from ..cost.settle import wait_until_asleep
from ..processes import running
from ..service import Service
from ..shop import Shop, open_shop
from ..sizes import Sizes
from ..stage import BINARY, Stage, private_servers, seckill
from ..table import Row, note
from ..turns import Ratio, Seller, alternating, in_turns

REQUESTS = 11
LIVE_PAGES = 10
# As in the console's script.
REFRESH_SECONDS = 3
# Asked again sooner, the api answers a list from its copy, and holds other reads back to share them.
LIST_PAUSE_SECONDS = 0.3
PAUSE_SECONDS = 0.06
ANY_PORT = "127.0.0.1:0"
# A stage gives this name to its first shop.
NAMESPACE = "bench0"

# A page with ! and a form after its path is posted. ORDER and CODE stand for those of a paid order.
PAGES = [
    "sales",
    "sales?state=ended",
    "new-voucher",
    "import",
    "halt",
    "sales/coffee",
    "sales/coffee/orders",
    "sales/coffee/history",
    "sales/coffee/edit",
    "sales/coffee/restock",
    "sales/coffee/grant",
    "sales/coffee/call-off",
    "sales/concert",
    "sales/concert/line",
    "draws/concert?ticket=7",
    "orders",
    "orders?status=paid",
    "orders?status=expired",
    "orders/ORDER",
    "orders/ORDER/refund",
    "customer?id=customer-101",
    "customer/erase?id=customer-101",
    "books",
    "books?by=day-store",
    "books/journal",
    "tills",
    "new-till",
    "blocked",
    "webhooks",
    "till",
    "search!q=customer-101",
    "search!q=ORDER",
    "search!q=return-1",
    "search!q=CODE",
    "till/check!code=CODE",
]


class Visitor:
    """A browser's requests, with no browser, which would run on another machine."""

    def __init__(self, env: dict[str, str]) -> None:
        self.origin = env["SECKILL_CONSOLE_URL"]
        self.connection = Connection(self.origin, timeout=60)
        self.cookie = ""
        scopes = ["--scope=seckill:admin", "--scope=seckill:redeem"]
        link = seckill(BINARY, env, "console", "link", "--user", "bench", *scopes)
        self.open("enter!" + urllib.parse.urlencode({"link": link}))

    def open(self, page: str) -> float:
        """Milliseconds until the page has come, with the figures that a live page waits for."""
        path, _, form = page.partition("!")
        headers = {"Cookie": self.cookie, "Origin": self.origin, "Seckill-Refresh": "1"}
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        began = time.monotonic()
        method, content = ("POST", form.encode()) if form else ("GET", None)
        response = self.connection.send(method, f"/{path}", content, headers)
        text = response.read().decode()
        took = time.monotonic() - began
        is_lacking = "figures are on their way" in text or "Nothing was found" in text
        if response.status not in ((200, 303) if form else (200,)) or is_lacking:
            raise RuntimeError(f"{path} got {response.status}: {text[-1500:]}")
        self.cookie = self.cookie or response.getheader("Set-Cookie", "").split(";")[0]
        return took * 1000


@contextlib.contextmanager
def sample() -> Iterator[tuple[Stage, list[str]]]:
    """`seckill dev --sample`, and its pages."""
    ports = [f"--{port}={ANY_PORT}" for port in ("listen", "ops-listen", "console-listen")]
    with private_servers(["--sample", f"--namespace={NAMESPACE}", *ports]) as stage:
        with contextlib.closing(Client(stage.env["SECKILL_URL"], stage.admin)) as api:
            found = api.request("GET", "/v1/orders?voucher_id=coffee&user_id=customer-101")
            order = found.expect(200).body["items"][0]["id"]
            code = api.request("GET", f"/v1/orders/{order}/code").expect(200).body["code"]
        pages = [page.replace("ORDER", order).replace("CODE", code) for page in PAGES]
        yield stage, pages


def compare(pages: dict[Visitor, str]) -> Ratio:
    """The times of the first visitor's page against those of the second's."""
    times: dict[Visitor, list[float]] = {visitor: [] for visitor in pages}
    for pair in range(REQUESTS):
        for visitor, page in alternating(list(pages.items()), pair):
            time.sleep(LIST_PAUSE_SECONDS if page.split("?")[0] == "sales" else PAUSE_SECONDS)
            times[visitor].append(visitor.open(page))
    return Ratio(*times.values())


def pages_beside_history(sizes: Sizes) -> Iterator[Row]:
    count = sizes.vouchers_beside_console
    large = stored.PastSales("large", 1, count * 20, days_ago=3, stores=20)
    past = [
        large,
        stored.PastSales("ended", count * 8 // 10, 80, refund_every=10, stores=20),
        stored.PastSales("open", count * 2 // 10, 80, unsold_each=20, ended=False),
    ]
    beside = f"beside {count * 100:,} orders and {count:,} vouchers"
    with sample() as (stage, many_pages), sample() as (small, few_pages):
        many, few = Visitor(stage.env), Visitor(small.env)
        shop = Shop(stage, BINARY)
        with contextlib.closing(shop.sql):
            of_sample = int(shop.sql("SELECT count(*) FROM vouchers"))
            stored.load(shop, *past)
            # A list by state reads every voucher that has changed lately.
            yield Row(
                f"All sales at a glance, just after {count:,} vouchers were created",
                compare({many: "sales", few: "sales"}).text("{:.1f} ms"),
            )
            wait_until_asleep(shop, still_selling=of_sample)
        ratios = {}
        for name, of_many, of_few in zip(PAGES, many_pages, few_pages, strict=True):
            ratios[name] = compare({many: of_many, few: of_few})
            note(f"{name}: {ratios[name].text('{:.1f} ms')}")
        ranked = sorted(ratios, key=lambda name: ratios[name].median)
        for which, name in (("middle", ranked[len(ranked) // 2]), ("highest", ranked[-1])):
            measure = f"The {which} ratio of {len(PAGES)} pages {beside}, against the sample"
            yield Row(measure, f"{ratios[name].text('{:.1f} ms')}, at `{name}`")

        # These sum all the orders that they show.
        yield Row(
            f"The page of a voucher with {large.orders_each:,} orders",
            f"{many.open('sales/large1'):,.0f} ms",
        )
        day = f"{datetime.fromtimestamp(large.sold_at_seconds, UTC):%Y-%m-%d}"
        took = median(many.open(f"books?from={day}&to={day}") for _ in range(3))
        yield Row(f"The totals of a day with {2 * large.orders_each:,} entries", f"{took:,.0f} ms")


@contextlib.contextmanager
def watching(visitors: list[Visitor], times: list[float], prefix: str) -> Iterator[None]:
    """Each keeps the live page of the voucher on sale open during the block."""
    ended = threading.Event()

    def watch(place: int) -> None:
        pause = REFRESH_SECONDS * place / len(visitors)
        while not ended.wait(pause):
            times.append(visitors[place].open(f"sales/{prefix}1"))
            pause = REFRESH_SECONDS

    with ThreadPoolExecutor(LIVE_PAGES) as pool:
        watchers = [pool.submit(watch, place) for place in range(len(visitors))]
        try:
            yield
        finally:
            ended.set()
        for watcher in watchers:
            watcher.result()


def rush_beside_live_pages(stage: Stage, sizes: Sizes) -> Iterator[Row]:
    with open_shop(stage) as (shop, service):
        env = shop.env | {"SECKILL_URL": service.url, "SECKILL_CONSOLE_LISTEN": ANY_PORT}
        log = stage.folder / f"{shop.name}-console.log"
        with running([BINARY, "console"], env, log) as process:
            url = Service("console", process, log, "").wait_for_port("console")
            visitors = [Visitor(env | {"SECKILL_CONSOLE_URL": url}) for _ in range(LIVE_PAGES)]
            seller, times = Seller(shop, service, sizes.buyers), list[float]()
            seller.sell(1)

            def turn(open_pages: list[Visitor]) -> float:
                meanwhile = functools.partial(watching, open_pages, times)
                return seller.sell(2 * sizes.turn_seconds, meanwhile=meanwhile)

            rates = in_turns({"beside": visitors, "alone": []}, sizes.turn_pairs, turn)
    ratio = Ratio(rates["beside"], rates["alone"])
    yield Row(
        f"Orders confirmed beside {LIVE_PAGES} live pages, against a sale alone",
        f"{ratio.text()}; {len(times)} refreshes took {median(times):,.0f} ms at the median",
    )


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    yield from pages_beside_history(sizes)
    yield from rush_beside_live_pages(stage, sizes)
