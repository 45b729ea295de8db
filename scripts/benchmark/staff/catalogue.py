"""The time that `seckill import` takes over a large spreadsheet.

It creates the vouchers, reads the same file again, and then changes every price. Each is one run,
timed from the command's start to its exit, and then checked in Postgres.
"""

import csv
import time
from collections.abc import Iterator
from pathlib import Path

from ..shop import empty_shop
from ..sizes import Sizes
from ..stage import Stage
from ..table import Row

COLUMNS = ["id", "name", "total", "price", "currency", "starts_at", "max_quantity", "metadata.sku"]


def write(path: Path, rows: int, price: str) -> None:
    opens = f"{time.gmtime().tm_year + 2}-11-11T20:00:00+08:00"
    with path.open("w", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(COLUMNS)
        for row in range(rows):
            sheet.writerow([f"item{row}", f"Item {row}", 100, price, "CNY", opens, 2, f"S-{row}"])


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    rows, path = sizes.imported_rows, stage.folder / "catalogue.csv"
    # Each run's price, and the amount and the revision that every voucher has afterwards.
    runs = {
        f"`import` of {rows:,} new vouchers": ("19.90", 1990, 1),
        "The same file again, which changes nothing": ("19.90", 1990, 1),
        "The same file with every price changed": ("24.50", 2450, 2),
    }
    with empty_shop(stage) as shop:
        with shop.serve() as service:
            for name, (price, amount, revision) in runs.items():
                write(path, rows, price)
                began = time.monotonic()
                shop.seckill("import", str(path), "--url", service.url)
                took = time.monotonic() - began
                right = shop.sql(f"""
                    SELECT count(*) FROM vouchers
                    WHERE terms #>> '{{price,amount}}' = '{amount}' AND revision = {revision}""")
                if int(right) != rows:
                    raise RuntimeError(f"only {right} vouchers are right after: {name}")
                shop.wait_until_published()
                yield Row(name, f"{took:.1f} s")
        # The audit compares Redis's copies one voucher at a time.
        stage.redis("FLUSHALL")
