"""A voucher with a price, quantities and members, against a plain one.

The buyers' tokens carry the members' scope, and they ask for 1, 2 and 3 units in turn. The two
vouchers take turns in one shop. Orders are counted, and not units.
"""

from collections.abc import Iterator

from .shop import open_shop
from .sizes import Sizes
from .stage import Stage
from .table import Row
from .turns import Offer, Ratio, Seller, in_turns

OFFER = Offer(price={"amount": 1990, "currency": "CNY"}, max_quantity=3, scope="club:gold")


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    with open_shop(stage) as (shop, service):
        sellers = {
            "offer": Seller(shop, service, sizes.buyers, OFFER),
            "plain": Seller(shop, service, sizes.buyers),
        }
        for seller in sellers.values():
            seller.sell(1)
        rates = in_turns(sellers, sizes.turn_pairs, lambda seller: seller.sell(sizes.turn_seconds))
        sold = shop.sql("SELECT count(DISTINCT quantity) FROM orders WHERE price_amount > 0")
        if int(sold) != OFFER.max_quantity:
            raise RuntimeError(f"the orders with a price have {sold} different quantities")
    ratio = Ratio(rates["offer"], rates["plain"])
    yield Row(
        f"Orders confirmed with a price, 1 to {OFFER.max_quantity} units and members only, "
        "against a plain voucher",
        ratio.text(),
    )
