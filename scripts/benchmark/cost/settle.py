"""Waits until the reconciler has had its one look at each voucher that was loaded by SQL."""

import time

from ..processes import wait_until
from ..shop import Shop
from ..table import note

MOST_COPYING_SECONDS = 30
QUIET_COMMANDS = 100


def wait_until_asleep(shop: Shop, still_selling: int = 0) -> float:
    """Gives the seconds that it took. A voucher sleeps when its `unchecked` mark is cleared."""
    began = time.monotonic()
    awake = f"SELECT voucher_id FROM quota WHERE unchecked LIMIT 1 OFFSET {still_selling}"
    wait_until("every voucher sleeps", lambda: not shop.sql(awake), 300, pause_seconds=0.5)
    # A step that had read them while they were awake may still be copying them to Redis.
    for _ in range(MOST_COPYING_SECONDS):
        if redis_commands_in_a_second(shop) < QUIET_COMMANDS:
            break
    took = time.monotonic() - began
    note(f"every voucher sleeps after {took:.0f} s")
    return took


def redis_commands_in_a_second(shop: Shop) -> int:
    def total() -> int:
        stats = shop.stage.redis("INFO", "stats")
        return int(stats.split("total_commands_processed:")[1].split()[0])

    before = total()
    time.sleep(1)
    return total() - before
