"""Measures seckill on private servers, with the load on the same machine. It needs Linux."""

import argparse
import resource
import time
from collections.abc import Callable, Iterator

from . import books, broker_death, limits, logins, offer, release, replication, sizing, webhooks
from .against_release import Comparison
from .cost import flush, history, locked_rows, snapshot
from .line import draw, returns, small_draws
from .measures import Measures
from .orders import bulkheads, life
from .processes import clean_up_on_sigterm
from .sizes import FULL, SMALL, Sizes
from .staff import catalogue, console, pages, reads
from .stage import Stage, private_servers
from .table import Row, note, print_table

# Methods of `Measures`, whose sizes are fixed.
SALE = ["throughput", "sold_out", "latency", "curve", "memory", "idle", "drain", "long_sale"]
SIZED: dict[str, Callable[[Stage, Sizes, int], Iterator[Row]]] = {
    "sizing": sizing.measure,
    "history": history.measure,
    "snapshot": snapshot.measure,
    "locked_rows": locked_rows.measure,
    "flush": flush.measure,
    "offer": offer.measure,
    "limits": limits.measure,
    "staff_reads": reads.measure,
    "pages": pages.measure,
    "console": console.measure,
    "import": catalogue.measure,
    "books": books.measure,
    "draw": draw.measure,
    "small_draws": small_draws.measure,
    "returns": returns.measure,
    "standby": replication.measure,
    "logins": logins.measure,
    "broker_death": broker_death.measure,
    "webhooks": webhooks.measure,
}
ALL = [*SALE, *SIZED]
QUICK = ["one_voucher", "sold_out", "history", "locked_rows", "pages"]
COMPARED: dict[str, Callable[[Comparison], Iterator[Row]]] = {
    "life": life.measure,
    "bulkheads": bulkheads.measure,
    "refusals": Comparison.refusals,
    "delays": Comparison.delays,
}
COMPARED_BY_DEFAULT = [name for name in COMPARED if name != "delays"]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--quick", action="store_true", help=f"--small --only {' '.join(QUICK)}")
    groups = ["one_voucher", *ALL, *COMPARED]
    which.add_argument(
        "--only", nargs="+", choices=groups, metavar="GROUP", help=f"some of {', '.join(groups)}"
    )
    parser.add_argument(
        "--against",
        nargs="?",
        const=release.LAST,
        metavar="COMMIT",
        help=f"compare {', '.join(COMPARED_BY_DEFAULT)} with a release, by default the last "
        f"(%(const)s). --only chooses among {', '.join(COMPARED)}",
    )
    parser.add_argument(
        "--small", action="store_true", help=f"shrink {', '.join([*SIZED, *COMPARED])}"
    )
    parser.add_argument(
        "--pairs", type=int, default=3, help="interleaved pairs for each ratio of whole runs"
    )
    args = parser.parse_args()
    if args.pairs < 1:
        parser.error("--pairs must be at least 1")
    args.groups = args.only or (
        QUICK if args.quick else COMPARED_BY_DEFAULT if args.against else ALL
    )
    if any((name in COMPARED) != bool(args.against) for name in args.groups):
        parser.error(f"--against goes with the groups {', '.join(COMPARED)}, and with no others")
    return args


def main() -> None:
    args = arguments()
    names, sizes = args.groups, SMALL if args.small or args.quick else FULL
    # Before any server starts, since it may take a long build.
    if released := release.binary(args.against) if args.against else "":
        print(f"The release is {released}", flush=True)

    clean_up_on_sigterm()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    rows: list[Row] = []
    with private_servers() as stage:
        measures = Measures(stage, args.pairs)
        comparison = Comparison(stage, released, sizes, args.pairs)
        print("Warming up the broker's JVM", flush=True)
        measures.sale(2_000 if sizes is SMALL and set(names) <= {*SIZED, *COMPARED} else 100_000)
        try:
            for name in names:
                print(name, flush=True)
                began = time.monotonic()
                if name in SIZED:
                    rows.extend(SIZED[name](stage, sizes, args.pairs))
                elif name in COMPARED:
                    rows.extend(COMPARED[name](comparison))
                else:
                    rows.extend(getattr(measures, name)())
                note(f"took {time.monotonic() - began:.0f} s")
        finally:
            print_table(rows)


main()
