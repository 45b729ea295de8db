"""How large the measures are, apart from those of `Measures`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sizes:
    ended_vouchers: int
    sold_out_vouchers: int
    orders_beside_snapshot: int
    lone_orders: int
    winners_before_flush: int
    searched_orders: int
    large_sale: int
    imported_rows: int
    called_off_orders: int
    journal_entries: int
    entries: int
    returned_units: int
    small_draws: int
    buyers_after_kill: int
    cancelling_buyers: int
    reserved_orders: int
    large_vouchers: int
    webhook_events: int
    vouchers_beside_console: int
    idle_seconds: int
    turn_seconds: int
    turn_pairs: int
    # Of a comparison with a release. Six have the three builds go in every order.
    rounds: int
    life_turn_seconds: int
    # A turn needs a buyer for each of its purchases.
    buyers: int


FULL = Sizes(
    ended_vouchers=100_000,
    sold_out_vouchers=20_000,
    orders_beside_snapshot=200_000,
    lone_orders=31,
    winners_before_flush=10_000,
    searched_orders=3_000_000,
    large_sale=200_000,
    imported_rows=10_000,
    called_off_orders=100_000,
    journal_entries=1_000_000,
    entries=1_000_000,
    returned_units=1_000,
    small_draws=3_000,
    buyers_after_kill=200,
    cancelling_buyers=3_000,
    reserved_orders=500_000,
    large_vouchers=1_000,
    webhook_events=500_000,
    vouchers_beside_console=10_000,
    idle_seconds=10,
    turn_seconds=3,
    turn_pairs=8,
    rounds=6,
    life_turn_seconds=2,
    buyers=300_000,
)

SMALL = Sizes(
    ended_vouchers=10_000,
    sold_out_vouchers=2_000,
    orders_beside_snapshot=20_000,
    lone_orders=11,
    winners_before_flush=1_000,
    searched_orders=50_000,
    large_sale=20_000,
    imported_rows=1_000,
    called_off_orders=20_000,
    journal_entries=50_000,
    entries=50_000,
    returned_units=100,
    small_draws=300,
    buyers_after_kill=20,
    cancelling_buyers=300,
    reserved_orders=20_000,
    large_vouchers=100,
    webhook_events=10_000,
    vouchers_beside_console=500,
    idle_seconds=3,
    turn_seconds=1,
    turn_pairs=2,
    rounds=2,
    life_turn_seconds=1,
    buyers=75_000,
)
