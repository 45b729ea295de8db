"""One voucher's sale while another's orders are being cancelled, and that work on an idle shop.

For the turns of a sale alone, the work on those orders is held by SQL. The orders that the turns
have left are then timed on an idle shop, and the time for all is calculated from that rate.
"""

import contextlib
import random
import time
from collections.abc import Iterator
from statistics import median

from .. import stored
from ..processes import wait_until
from ..shop import Shop, empty_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row
from ..turns import Ratio, Seller, in_turns

PREFIX = "off"
VOUCHER = f"{PREFIX}1"
# So that the group ends in time on a slow machine too.
LONGEST_WATCH_SECONDS = 75


class Cancellation:
    """The background work on a cancelled voucher. It is held by SQL, so that turns can alternate."""

    def __init__(self, shop: Shop, orders: int) -> None:
        self.shop = shop
        self.orders = orders
        self.done_in_turns: list[int] = []

    def done(self) -> int:
        """The voucher was sold out, so each free unit is that of a cancelled order."""
        return int(self.shop.sql(f"SELECT free FROM quota WHERE voucher_id = '{VOUCHER}'"))

    def let_run(self, runs: bool) -> None:
        self.shop.sql(f"UPDATE quota SET has_stale_orders = {runs} WHERE voucher_id = '{VOUCHER}'")

    def resume(self) -> None:
        before = self.done()
        self.let_run(True)
        wait_until("the cancellation goes on", lambda: self.done() > before, pause_seconds=0.02)

    @contextlib.contextmanager
    def running(self, _prefix: str) -> Iterator[None]:
        self.resume()
        # Otherwise each turn would begin with the rest that follows a batch, which is up to 2 s.
        time.sleep(random.uniform(0, 2))
        before = self.done()
        yield
        self.let_run(False)
        if (after := self.done()) == self.orders:
            raise RuntimeError("a turn ran out of orders: raise `called_off_orders` in sizes.py")
        self.done_in_turns.append(after - before)

    def finish(self) -> str:
        """Times the orders that the turns have left."""
        self.resume()
        before, began = self.done(), time.monotonic()
        with contextlib.suppress(TimeoutError):
            wait_until(
                "all are cancelled", lambda: self.done() == self.orders, LONGEST_WATCH_SECONDS
            )
        done, took = self.done() - before, time.monotonic() - began
        if not done:
            raise RuntimeError(f"no order was cancelled in {took:.0f} s")
        whole = self.orders * took / done
        return f"{done:,} in {took:.1f} s; at that rate, {whole:.0f} s for all"


def measure(stage: Stage, sizes: Sizes) -> Iterator[Row]:
    orders = sizes.called_off_orders
    with empty_shop(stage) as shop:
        stored.load(shop, stored.PastSales(PREFIX, 1, orders, ended=False, paid=False))
        with shop.serve() as service:
            seller, work = Seller(shop, service, sizes.buyers), Cancellation(shop, orders)
            reason = {"reason": "The supplier has failed"}
            service.request("POST", f"/v1/vouchers/{VOUCHER}/cancel", reason).expect(200)
            work.let_run(False)

            def turn(is_cancelling: bool) -> float:
                if is_cancelling:
                    return seller.sell(sizes.turn_seconds, meanwhile=work.running)
                return seller.sell(sizes.turn_seconds)

            rates = in_turns({"cancelling": True, "alone": False}, sizes.turn_pairs, turn)
            ratio = Ratio(rates["cancelling"], rates["alone"])
            yield Row(
                f"Orders confirmed while a voucher with {orders:,} orders is being cancelled, "
                "against a sale alone",
                f"{ratio.text()}; {median(work.done_in_turns):,.0f} cancelled a turn",
            )
            yield Row("Cancelling the rest of those orders on an idle shop", work.finish())
            shop.wait_until_published()
