"""Upgrades a shop from a release to today's build while it sells, and kills `migrate` at each step.

It exits with 1 if a check fails. It runs on private servers, and needs Linux.
"""

import argparse
import contextlib
import sys
import time

from .. import load, release, stored
from ..processes import clean_up_on_sigterm
from ..shop import Shop
from ..stage import private_servers
from .checks import check_answers, check_journal, check_phases, check_stored
from .story import Story
from .verdict import Verdict

VOUCHERS = 100
UNPAID_VOUCHERS = 10


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/upgrade", description=__doc__)
    parser.add_argument(
        "--from",
        dest="release",
        default=release.LAST,
        metavar="COMMIT",
        help="the release to start from, by default the last (%(default)s)",
    )
    parser.add_argument(
        "--orders", type=int, default=1_000_000, help="orders stored beforehand (%(default)s)"
    )
    parser.add_argument("--rate", type=int, default=1_000, help="purchases a second (%(default)s)")
    parser.add_argument(
        "--seconds", type=float, default=3, help="of selling after each step (%(default)s)"
    )
    args = parser.parse_args()
    if args.orders < 1 or args.orders % VOUCHERS:
        parser.error(f"--orders must be a positive multiple of {VOUCHERS}")
    if args.rate < 50:
        parser.error("--rate must be at least 50, or the buyers' own waits would count as pauses")
    if not 1 <= args.seconds <= 600:
        parser.error("--seconds must be from 1 to 600")
    return args


def main() -> None:
    args, began, verdict = arguments(), time.monotonic(), Verdict()
    old_binary = release.binary(args.release)
    load.vegeta()
    clean_up_on_sigterm()
    with private_servers() as stage, contextlib.ExitStack() as processes:
        # As behind a proxy, an idle connection must outlast the caller's, and vegeta closes none.
        shop = Shop(stage, old_binary, SECKILL_IDLE_TIMEOUT_SECONDS="3600")
        processes.callback(shop.sql.close)
        print(f"Storing {args.orders:,} orders in a shop of {old_binary}", flush=True)
        each = args.orders // VOUCHERS
        unpaid = stored.PastSales("open", UNPAID_VOUCHERS, each, ended=False, paid=False)
        past = stored.PastSales("past", VOUCHERS - UNPAID_VOUCHERS, each, refund_every=100)
        stored.load(shop, past, unpaid)

        story = Story(shop, processes, verdict, args.seconds)
        calls = story.play(args.rate, unpaid)
        check_phases(calls, story.phases, args.rate, verdict)
        check_answers(calls, story.switched_at, verdict)
        check_stored(shop, calls, args.orders, verdict)
        check_journal(story.new[0], calls, past, verdict)
        if verdict.failed:
            # From inside the block, so that the logs are kept.
            sys.exit(f"\nFAILED: {'; '.join(verdict.failed)}. The logs are in {stage.folder}")
    print(f"\nThe upgrade passed, in {time.monotonic() - began:.0f} s.")


main()
