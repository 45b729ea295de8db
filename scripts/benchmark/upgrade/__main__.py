"""Upgrades a shop from the last release to today's build while it sells, rolls back, and finishes.

It exits with 1 if a check fails. It runs on private servers, and needs Linux.
"""

import argparse
import contextlib
import sys
import time

from .. import release, stored
from ..processes import clean_up_on_sigterm
from ..shop import Shop
from ..stage import private_servers
from .checks import check_phases, check_stored
from .story import Story
from .verdict import Verdict

PAST_VOUCHERS = 100


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/upgrade", description=__doc__)
    parser.add_argument(
        "--orders", type=int, default=1_000_000, help="orders stored beforehand (%(default)s)"
    )
    parser.add_argument("--rate", type=int, default=1_000, help="purchases a second (%(default)s)")
    parser.add_argument(
        "--seconds", type=float, default=4, help="of selling after each step (%(default)s)"
    )
    args = parser.parse_args()
    if args.orders < 1 or args.orders % PAST_VOUCHERS:
        parser.error(f"--orders must be a positive multiple of {PAST_VOUCHERS}")
    if args.rate < 50:
        parser.error("--rate must be at least 50, or the buyers' own waits would count as pauses")
    if not 1 <= args.seconds <= 600:
        parser.error("--seconds must be from 1 to 600")
    return args


def main() -> None:
    args, began, verdict = arguments(), time.monotonic(), Verdict()
    old_binary = release.binary()
    clean_up_on_sigterm()
    with private_servers() as stage, contextlib.ExitStack() as processes:
        shop = Shop(stage, old_binary)
        processes.callback(shop.sql.close)
        print(f"Storing {args.orders:,} orders in a shop of release {release.VERSION}", flush=True)
        each = args.orders // PAST_VOUCHERS
        stored.load(shop, stored.PastSales("past", PAST_VOUCHERS, each, refund_every=100))

        story = Story(shop, processes, verdict, args.seconds)
        story.play(args.rate)
        check_phases(story.crowd, story.phases, verdict)
        check_stored(shop, story.crowd, args.orders, verdict)
        if verdict.failed:
            # From inside the block, so that the logs are kept.
            sys.exit(f"\nFAILED: {'; '.join(verdict.failed)}. The logs are in {stage.folder}")
    print(f"\nThe upgrade passed, in {time.monotonic() - began:.0f} s.")


main()
