"""Measures seckill on private servers, with the load on the same machine. It needs Linux."""

import argparse
import resource
import time
from collections.abc import Callable, Iterator

from . import against_release, logins, offer, release, replication
from .cost import flush, history, locked_rows, snapshot, status_page
from .line import draw, returns
from .measures import Measures
from .processes import clean_up_on_sigterm
from .sizes import FULL, SMALL, Sizes
from .staff import catalogue, pages, reads
from .stage import Stage, private_servers
from .table import Row, note, print_table

# Methods of `Measures`, whose sizes are fixed.
SALE = ["throughput", "sold_out", "latency", "curve", "memory", "idle", "drain", "long_sale"]
SIZED: dict[str, Callable[[Stage, Sizes, int], Iterator[Row]]] = {
    "history": history.measure,
    "snapshot": snapshot.measure,
    "locked_rows": locked_rows.measure,
    "flush": flush.measure,
    "status_page": status_page.measure,
    "offer": offer.measure,
    "staff_reads": reads.measure,
    "pages": pages.measure,
    "import": catalogue.measure,
    "draw": draw.measure,
    "returns": returns.measure,
    "standby": replication.measure,
    "logins": logins.measure,
    "release": against_release.orders,
    "refusals": against_release.refusals,
    "delays": against_release.delays,
}
NEED_THE_RELEASE = {"standby", "release", "refusals", "delays"}
ALL = [*SALE, *SIZED]
QUICK = ["one_voucher", "sold_out", "history", "locked_rows", "pages"]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--quick", action="store_true", help=f"--small --only {' '.join(QUICK)}")
    groups = ["one_voucher", *ALL]
    which.add_argument(
        "--only", nargs="+", choices=groups, metavar="GROUP", help=f"some of {', '.join(groups)}"
    )
    parser.add_argument("--small", action="store_true", help=f"shrink {', '.join(SIZED)}")
    parser.add_argument("--pairs", type=int, default=3, help="interleaved pairs for each ratio")
    args = parser.parse_args()
    if args.pairs < 1:
        parser.error("--pairs must be at least 1")
    return args


def main() -> None:
    args = arguments()
    names = args.only or (QUICK if args.quick else ALL)
    sizes = SMALL if args.small or args.quick else FULL
    if NEED_THE_RELEASE.intersection(names):
        # Before any server starts, since it may take a long build.
        release.binary()

    clean_up_on_sigterm()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    rows: list[Row] = []
    with private_servers() as stage:
        measures = Measures(stage, args.pairs)
        print("Warming up the broker's JVM", flush=True)
        measures.sale(2_000 if sizes is SMALL and set(names) <= set(SIZED) else 100_000)
        try:
            for name in names:
                print(name, flush=True)
                began = time.monotonic()
                if name in SIZED:
                    rows.extend(SIZED[name](stage, sizes, args.pairs))
                else:
                    rows.extend(getattr(measures, name)())
                note(f"took {time.monotonic() - began:.0f} s")
        finally:
            print_table(rows)


main()
