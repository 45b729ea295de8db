"""Measures seckill on private servers, with the load on the same machine. It needs Linux."""

import argparse
import resource

from .measures import Measures, Row
from .stage import private_servers

ALL = ["throughput", "sold_out", "latency", "curve", "memory", "idle", "drain", "long_sale"]
QUICK = ["one_voucher", "sold_out"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--quick", action="store_true", help="one voucher and sold-out answers only")
    which.add_argument("--only", nargs="+", choices=["one_voucher", *ALL], help="only these")
    parser.add_argument("--pairs", type=int, default=3, help="interleaved pairs for each ratio")
    args = parser.parse_args()

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    rows: list[Row] = []
    with private_servers() as stage:
        measures = Measures(stage, args.pairs)
        print("Warming up the broker's JVM", flush=True)
        measures.sale(100_000)
        try:
            for name in args.only or (QUICK if args.quick else ALL):
                print(name, flush=True)
                rows.extend(getattr(measures, name)())
        finally:
            print("\n| Measure | Target | Measured | Met |\n|---|---|---|---|")
            for row in rows:
                met = {True: "yes", False: "**no**", None: ""}[row.met]
                print(f"| {row.measure} | {row.target} | {row.figure} | {met} |")


main()
