"""How fast orders are bought, paid, cancelled and redeemed.

In each round, a build sells one voucher. Half of those orders are then paid, the others are
cancelled by their buyers, and the paid ones are redeemed. For "bought and paid", each order is
paid with `Prefer: wait` once 1,000 more have been bought. Purchases are timed until the last is
confirmed, and the other turns until Kafka has their events.
"""

import csv
import random
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from statistics import median

from .. import load
from ..against_release import RELEASE, TODAY, Comparison, Figures, row
from ..load import Request
from ..table import Row
from ..turns import CONNECTIONS, PLENTY, Ratio, Seller

TERMS = {"price": {"amount": 1990, "currency": "CNY"}, "pay_within_seconds": 3600}
CODE_ALPHABET, CODE_LENGTH = "34679ACDEFHJKMNPRTVWXY", 16
LONE_PAUSE_SECONDS = 0.005


@dataclass
class Life:
    """One build's orders. Each step uses those that the steps before it have left."""

    seller: Seller
    seconds: int
    lone_orders: int
    buyers: Mapping[str, str]
    till: str
    voucher: str = ""
    # Half of the orders are there to be paid, and the others to be cancelled.
    payments: list[Request] = field(default_factory=list)
    cancels: list[Request] = field(default_factory=list)
    redemptions: list[Request] = field(default_factory=list)

    def new_sale(self) -> str:
        return self.seller.shop.new_vouchers(self.seller.service, 1, PLENTY, **TERMS)

    def buy(self) -> float:
        prefix = self.new_sale()
        rate = self.seller.sell_vouchers(prefix, self.seconds)
        self.voucher = f"{prefix}1"
        orders = [order.split("|") for order in self.orders("id, user_id", "confirmed")]
        self.payments = [payment(order, self.seller.service.token) for order, _ in orders[::2]]
        self.cancels = [
            Request("POST", f"/v1/orders/{order}/cancel", self.buyers[buyer])
            for order, buyer in orders[1::2]
        ]
        return rate

    def buy_many(self) -> float:
        return self.seller.sell(self.seconds, 100)

    def pay_singly(self) -> float:
        return self.singly(self.payments, 200)

    def pay(self) -> float:
        rate = self.per_second(self.payments, "status = 'paid'")
        self.make_codes()
        return rate

    def cancel(self) -> float:
        return self.per_second(self.cancels, "status = 'cancelled'")

    def redeem_singly(self) -> float:
        return self.singly(self.redemptions, 201)

    def redeem(self) -> float:
        return self.per_second(self.redemptions, "redeemed > 0")

    def buy_and_pay(self) -> float:
        prefix, url = self.new_sale(), self.seller.service.url
        self.voucher = f"{prefix}1"
        script = [*self.seller.script(prefix, mode="pay"), self.seller.service.token]
        rate = self.timed(
            lambda: load.wrk(url, CONNECTIONS, self.seconds, script), "status = 'paid'"
        )
        self.seller.finish(prefix)
        return rate

    def orders(self, columns: str, status: str) -> list[str]:
        return self.seller.shop.sql(f"""
            SELECT {columns} FROM orders
            WHERE voucher_id = '{self.voucher}' AND status = '{status}' ORDER BY id""").split()

    def make_codes(self) -> None:
        """By SQL, since asking for each would take longer than the turn that uses them."""
        codes = {
            order: "".join(random.choices(CODE_ALPHABET, k=CODE_LENGTH))
            for order in self.orders("id", "paid")
        }
        rows = ",".join(f"('{order}','{code}')" for order, code in codes.items())
        self.seller.shop.sql(f"INSERT INTO codes (order_id, code) VALUES {rows}")
        self.redemptions = [
            Request("POST", "/v1/redemptions", self.till, {"code": code, "reference": order})
            for order, code in codes.items()
        ]

    def singly(self, requests: list[Request], status: int) -> float:
        """Takes a few requests off the list, and gives their median time in ms."""
        times = []
        with self.seller.service.client() as client:
            for _ in range(self.lone_orders):
                it = requests.pop()
                time.sleep(LONE_PAUSE_SECONDS)
                began = time.monotonic()
                client.request(it.method, it.path, it.body, it.all_headers).expect(status)
                times.append((time.monotonic() - began) * 1000)
        return median(times)

    def per_second(self, requests: list[Request], changed: str) -> float:
        stage, url = self.seller.shop.stage, self.seller.service.url
        script = load.listed(stage, requests, "once")
        return self.timed(lambda: load.wrk(url, CONNECTIONS, self.seconds, script), changed)

    def timed(self, send: Callable[[], load.WrkRun], changed: str) -> float:
        """Orders a second that come to meet the condition, timed until Kafka has their events."""
        shop = self.seller.shop
        count = f"SELECT count(*) FROM orders WHERE voucher_id = '{self.voucher}' AND {changed}"
        before, began = int(shop.sql(count)), time.monotonic()
        self.seller.all_succeed(send())
        shop.wait_until_published()
        took = time.monotonic() - began
        return (int(shop.sql(count)) - before) / took


def payment(order: str, token: str) -> Request:
    return Request("POST", f"/v1/orders/{order}/pay", token, {"payment_reference": order})


PURCHASES = "Orders confirmed, one voucher"
CHANGES = PAYMENTS, CANCELS, REDEMPTIONS = "Payments", "Cancels, one voucher", "Redemptions"
RATE, TIME = "{:,.0f}/s", "{:.2f} ms"
STEPS: dict[str, tuple[Callable[[Life], float], str]] = {
    PURCHASES: (Life.buy, RATE),
    "A lone payment": (Life.pay_singly, TIME),
    PAYMENTS: (Life.pay, RATE),
    CANCELS: (Life.cancel, RATE),
    "A lone redemption": (Life.redeem_singly, TIME),
    REDEMPTIONS: (Life.redeem, RATE),
    "Orders bought and paid": (Life.buy_and_pay, RATE),
    "Orders confirmed, 100 vouchers": (Life.buy_many, RATE),
}


def measure(comparison: Comparison) -> Iterator[Row]:
    stage, sizes = comparison.stage, comparison.sizes
    with stage.tokens(sizes.buyers + load.SPARE_TOKENS).open() as file:
        buyers = {buyer: token for buyer, token in csv.reader(file)}
    till = stage.token("till", "redeem")
    figures = {name: Figures(name, form) for name, (_, form) in STEPS.items()}
    with comparison.builds() as sellers:
        lives = {
            build: Life(seller, sizes.life_turn_seconds, sizes.lone_orders, buyers, till)
            for build, seller in sellers.items()
        }
        for number in range(sizes.rounds):
            for name, (step, _) in STEPS.items():
                figures[name].add_round(lives, number, step)
    yield from (each.row() for each in figures.values())
    for name in CHANGES:
        today, release = (
            Ratio(figures[name].of[build], figures[PURCHASES].of[build])
            for build in (TODAY, RELEASE)
        )
        yield row(f"{name}, against purchases", f"{today.text()}; the release {release.range}")
