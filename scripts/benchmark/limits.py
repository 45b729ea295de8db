"""A voucher with `group` and `one_per`, against a plain one.

The two take turns with the same tokens. Each turn has a new voucher and a new group, and is timed
until its last order is confirmed.
"""

import itertools
from collections.abc import Iterator

from .shop import open_shop
from .sizes import Sizes
from .stage import Stage
from .table import Row
from .turns import PLENTY, Ratio, Seller, in_turns


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    with open_shop(stage) as (shop, service):
        seller, groups = Seller(shop, service, sizes.buyers), itertools.count()

        def sell(is_limited: bool, seconds: int = sizes.turn_seconds) -> float:
            # Every turn has the same buyers, so each needs a new group. With `sub` as the claim,
            # both sides can use the same tokens.
            limits = {"group": f"group{next(groups)}", "one_per": ["sub"]} if is_limited else {}
            prefix = shop.new_vouchers(service, 1, PLENTY, **limits)
            return seller.sell_vouchers(prefix, seconds)

        sides = {"both limits": True, "plain": False}
        for is_limited in sides.values():
            sell(is_limited, 1)
        rates = in_turns(sides, sizes.turn_pairs, sell)
        counts = shop.sql("""
            SELECT sum(taken) FROM quota WHERE group_id IS NOT NULL
            UNION ALL SELECT count(*) FROM group_claims
            UNION ALL SELECT count(*) FROM persons""").split()
        if len(set(counts)) != 1:
            raise RuntimeError(f"the orders, the claims and the persons differ: {counts}")
    ratio = Ratio(rates["both limits"], rates["plain"])
    yield Row("Orders confirmed with `group` and `one_per`, against a plain voucher", ratio.text())
