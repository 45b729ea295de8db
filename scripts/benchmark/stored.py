"""Loads past sales by SQL. It names the journal's columns only in a schema that has them."""

import contextlib
import time
import uuid
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from .shop import Shop

NOW_SECONDS = int(time.time())
HAS_JOURNAL = """
    SELECT 1 FROM pg_attribute WHERE attrelid = to_regclass('order_history') AND attname = 'movement'"""


@dataclass
class PastSales:
    """Vouchers whose ids are `prefix` followed by 1 to `vouchers`."""

    prefix: str
    vouchers: int
    orders_each: int
    unsold_each: int = 0
    ended: bool = True
    # If not, the orders are confirmed and have no time to pay.
    paid: bool = True
    # With N, every Nth order of each voucher was refunded. With 0, none was.
    refund_every: int = 0
    days_ago: int = 2
    # With N, the paid orders that were not refunded were redeemed, in turn in the stores `prefix`-0 to
    # N - 1. It needs a schema with the journal.
    stores: int = 0

    @property
    def sold_at_seconds(self) -> int:
        return NOW_SECONDS - self.days_ago * 86_400

    @property
    def sold_at(self) -> str:
        """In SQL."""
        return f"to_timestamp({self.sold_at_seconds})"

    @property
    def id_start(self) -> str:
        """The first 24 hex digits of each order's id. The order's number follows."""
        return f"{self.sold_at_seconds * 1000:012x}70008{zlib.crc32(self.prefix.encode()) >> 4:07x}"

    def order(self, number: int) -> uuid.UUID:
        return uuid.UUID(f"{self.id_start}{number:08x}")

    def buyer(self, number: int) -> str:
        """The buyer of the order with this number, counted from 1 through all the vouchers."""
        return f"{self.prefix}{number:010}"


def load(shop: Shop, *sales: PastSales) -> None:
    """Stores the sales as the audit expects them, with the tables vacuumed and analysed."""

    def run(statements: list[str]) -> None:
        with contextlib.closing(shop.session()) as sql:
            for statement in statements:
                sql(statement)

    def fill(table: str) -> None:
        run([*map(inserts[table], sales), f"VACUUM ANALYZE {table}"])

    has_journal = bool(shop.sql(HAS_JOURNAL))
    inserts: dict[str, Callable[[PastSales], str]] = {
        "reservations": insert_reservations,
        "orders": partial(insert_orders, has_journal=has_journal),
        "order_history": partial(insert_history, has_journal=has_journal),
    }
    # An older schema may lack a table.
    exists = "SELECT to_regclass('{}')"
    # The vouchers come last, so that a running role never finds one without its orders.
    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, [table for table in inserts if shop.sql(exists.format(table))]))
    run([*map(insert_vouchers, sales), "VACUUM ANALYZE vouchers, quota, voucher_stock"])
    shop.sql("CHECKPOINT")


def purchases(sales: PastSales) -> str:
    """Order ids are version 7 UUIDs. They and the buyers rise, so the indexes fill quickly."""
    refunded = f"seq % {sales.refund_every} = 0" if sales.refund_every else "false"
    redeemed = f"{sales.paid and sales.stores > 0} AND NOT {refunded}"
    return f"""(
        SELECT ('{sales.id_start}' || lpad(to_hex(n), 8, '0'))::uuid AS id, {sales.sold_at} AS at,
               '{sales.prefix}' || (n - 1) / {sales.orders_each} + 1 AS voucher_id,
               '{sales.prefix}' || lpad(n::text, 10, '0') AS user_id,
               seq, {refunded} AS is_refunded, {redeemed} AS is_redeemed,
               CASE WHEN {refunded} OR {redeemed} THEN 4 WHEN {sales.paid} THEN 3 ELSE 2 END AS version
        FROM generate_series(1, {sales.vouchers * sales.orders_each}) AS n,
             LATERAL (SELECT (n - 1) % {sales.orders_each} + 1 AS seq) AS place
    ) AS purchases"""


def insert_reservations(sales: PastSales) -> str:
    return f"""
        INSERT INTO reservations (order_id, seq, created_at, voucher_id, user_id)
        SELECT id, seq, at, voucher_id, user_id FROM {purchases(sales)}"""


def further(columns: dict[str, str], are_there: bool) -> tuple[str, str]:
    """What to append to a list of columns, and to that of their values."""
    present = columns if are_there else {}
    return "".join(f", {it}" for it in present), "".join(f", {it}" for it in present.values())


def insert_orders(sales: PastSales, has_journal: bool) -> str:
    counts = {
        "redeemed": "is_redeemed::integer",
        "refunded": "is_refunded::integer",
        "refunded_at": "CASE WHEN is_refunded THEN at END",
    }
    columns, values = further(counts, has_journal)
    return f"""
        INSERT INTO orders (id, created_at, confirmed_at, updated_at, paid_at, version, status,
                            voucher_id, user_id, payment_reference{columns})
        SELECT id, at, at, at, CASE WHEN version > 2 THEN at END, version,
               CASE WHEN is_refunded THEN 'refunded' WHEN version > 2 THEN 'paid' ELSE 'confirmed' END,
               voucher_id, user_id, CASE WHEN version > 2 THEN user_id END{values}
        FROM {purchases(sales)}"""


def insert_history(sales: PastSales, has_journal: bool) -> str:
    store = f"'{sales.prefix}-' || seq % {max(sales.stores, 1)}"
    journal = {
        "movement": "movement",
        "voucher_id": "voucher_id",
        "quantity": "1",
        "reference": "CASE type WHEN 'redeemed' THEN 'receipt-' ELSE '' END || user_id",
        "store": f"CASE type WHEN 'redeemed' THEN {store} END",
        "restocked": "(type = 'refunded')::integer",
        "test": "false",
    }
    columns, values = further(journal, has_journal)
    return f"""
        INSERT INTO order_history (order_id, version, at, type, changes{columns})
        SELECT id, change.version, at, type, changes::jsonb{values}
        FROM {purchases(sales)}
        JOIN (VALUES
            (3, 'paid', 'payment', '{{"status": {{"from": "confirmed", "to": "paid"}}}}'),
            (4, 'refunded', 'refund', '{{"status": {{"from": "paid", "to": "refunded"}}}}'),
            (4, 'redeemed', 'redemption', '{{"redeemed": {{"from": 0, "to": 1}}}}')
        ) AS change (version, type, movement, changes)
        ON CASE type WHEN 'paid' THEN purchases.version > 2 WHEN 'refunded' THEN is_refunded
                     ELSE is_redeemed END"""


def insert_vouchers(sales: PastSales) -> str:
    sold = sales.orders_each
    free = sales.unsold_each + (sold // sales.refund_every if sales.refund_every else 0)
    ends_at = f"{sales.sold_at} + interval '1 hour'" if sales.ended else "NULL"
    return f"""
        WITH made AS (
            INSERT INTO vouchers (id, name, total, created_at)
            SELECT '{sales.prefix}' || n, 'A past sale', {sold + sales.unsold_each}, {sales.sold_at}
            FROM generate_series(1, {sales.vouchers}) AS n
            RETURNING id
        ), stocked AS (
            INSERT INTO voucher_stock (voucher_id, stock, confirmed, highest_seq, settled_seq)
            SELECT id, {free}, {sold}, {sold}, {sold} FROM made
        )
        INSERT INTO quota (voucher_id, version, free, taken, ends_at, paused, changed_at)
        SELECT id, 2, {free}, {sold}, {ends_at}, false, {sales.sold_at} FROM made"""
