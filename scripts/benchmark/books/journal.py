"""The time for a page of the journal under each filter among many entries, against that among few.

Two shops have the same few entries, and one has many more from the day before and the day after.
Only the shared entries have the type, the voucher, the store and the reference that are asked
for. The shops are asked in turn, and their answers must be equal, except with no filter and with
`before`.
"""

from collections.abc import Iterator

from ..sizes import Sizes
from ..staff.pages import Search, compare, hours_around, many_and_few
from ..stage import Stage
from ..stored import PastSales
from ..table import Row

LARGE_VOUCHERS = 10
# Each order is paid, and then redeemed or refunded.
ENTRIES_AN_ORDER = 2
# Both shops have these. The larger one's other entries have no refunds, and stores of their own.
SOUGHT = PastSales("sought", 10, 500, refund_every=10, stores=4)
FEW = SOUGHT.vouchers * SOUGHT.orders_each * ENTRIES_AN_ORDER


def searches() -> Iterator[Search]:
    hour_before, hour_after = hours_around(SOUGHT)
    yield Search("with no filter", "/v1/journal", is_same=False)
    yield Search("by `from`", f"/v1/journal?from={hour_before}")
    yield Search("by `before`", f"/v1/journal?before={hour_after}", is_same=False)
    yield Search("by `type`", "/v1/journal?type=refund")
    yield Search("by `voucher_id`", "/v1/journal?voucher_id=sought5")
    yield Search("by `store`", "/v1/journal?store=sought-1")
    yield Search("by `voucher_id` and `store`", "/v1/journal?voucher_id=sought5&store=sought-1")
    yield Search("by `reference`", f"/v1/journal?reference={SOUGHT.buyer(2_501)}", orders=1)


def measure(stage: Stage, sizes: Sizes) -> Iterator[Row]:
    each = (sizes.journal_entries - FEW) // (2 * LARGE_VOUCHERS * ENTRIES_AN_ORDER)
    others = [
        PastSales(prefix, LARGE_VOUCHERS, each, days_ago=SOUGHT.days_ago + days, stores=4)
        for prefix, days in (("before", 1), ("then", -1))
    ]
    with many_and_few(stage, SOUGHT, *others) as (many, few):
        for search in searches():
            row = compare(many, few, search)
            among = f"among {sizes.journal_entries:,} entries against {FEW:,}"
            yield Row(f"A page of the journal {row.measure}, {among}", row.figure)
