"""Compares what the callers heard with the limits of an upgrade, and with what is stored."""

import itertools
import json
from collections import Counter

from ..service import Service
from ..shop import Shop
from ..stage import BINARY
from ..stored import PastSales
from .story import Phase
from .traffic import VOUCHERS, Call
from .verdict import Verdict

MOST_PAUSE_SECONDS = 2
LEAST_SHARE_OF_RATE = 0.95
IN_DOUBT = {"no answer", "outcome_unknown"}
STATUS_AFTER = {"pay": "paid", "cancel": "cancelled"}


def wins_of(calls: list[Call]) -> list[Call]:
    return [call for call in calls if call.step == "buy" and call.succeeded]


def longest_pause(win_times: list[float], phase: Phase) -> float:
    """The longest time with no win. One that lies in two phases counts in full in both."""
    edges = [min([phase.began, *win_times[:1]]), *win_times, max([phase.ended, *win_times[-1:]])]
    gaps = itertools.pairwise(edges)
    return max(end - start for start, end in gaps if start < phase.ended and end > phase.began)


def check_phases(calls: list[Call], phases: list[Phase], rate: int, verdict: Verdict) -> None:
    print("\n| Phase | Seconds | Wins a second | Longest pause | Slowest answer | Failed |")
    print("|---|---|---|---|---|---|")
    win_times, pauses, idle = sorted(win.answered for win in wins_of(calls)), [], []
    for phase in phases:
        own = [call for call in calls if phase.began <= call.answered < phase.ended]
        wins, seconds = wins_of(own), phase.ended - phase.began
        # By then the phase's steps are done, so a killed `migrate` has left what it leaves.
        at_end = {win.process for win in wins if win.answered > phase.ended - 1}
        idle += [f"{name} after: {phase.name}" for name in phase.sellers if name not in at_end]
        pauses.append(longest_pause(win_times, phase))
        slowest = max((call.answered - call.sent for call in own), default=0)
        failures = Counter(f"{it.failure} from {it.process}" for it in own if not it.succeeded)
        failed = ", ".join(f"{count:,} {what}" for what, count in sorted(failures.items()))
        print(
            f"| {phase.name} | {seconds:.0f} | {len(wins) / seconds:,.0f} "
            f"| {pauses[-1] * 1000:,.0f} ms | {slowest * 1000:,.0f} ms | {failed} |"
        )
    print()
    sent = sum(call.step == "buy" for call in calls) / (phases[-1].ended - phases[0].began)
    verdict.check(
        f"{sent:,.0f} purchases were sent a second",
        sent >= rate * LEAST_SHARE_OF_RATE,
        f"this machine did not keep up {rate:,}",
    )
    verdict.check(
        f"the longest pause was {max(pauses) * 1000:,.0f} ms",
        max(pauses) <= MOST_PAUSE_SECONDS,
        f"that is more than {MOST_PAUSE_SECONDS} s",
    )
    verdict.check("the old processes sell until the switch, and then the new", not idle, idle)


def check_answers(calls: list[Call], switched_at: float, verdict: Verdict) -> None:
    old = [call for call in calls if call.process.startswith("old-")]
    late = [call for call in old if call.sent > switched_at]
    # When the unpaid orders run out, their steps are repeated. A repeat only reads.
    firsts: dict[tuple[str, str], Call] = {}
    for call in sorted(calls, key=lambda call: call.sent):
        if call.succeeded:
            firsts.setdefault((call.step, call.subject), call)
    served = [call for call in late if firsts.get((call.step, call.subject)) is call]
    verdict.check(
        f"the old processes served none of the {len(late):,} requests after the switch",
        bool(late) and not served,
        served[:3],
    )
    # A 503 asks the caller to try again, which any process may do under load.
    wrong = [
        call
        for call in calls
        if not call.succeeded
        and call.answer.status != 503
        and (call.process.startswith("new-") or call.answered < switched_at - MOST_PAUSE_SECONDS)
    ]
    verdict.check("no other request failed, except with a 503", not wrong, wrong[:3])


def check_journal(service: Service, calls: list[Call], past: PastSales, verdict: Verdict) -> None:
    """The release stored `past` before the upgrade, and took the first payments during it."""
    with service.client() as client:

        def read(path: str, *fields: str) -> list[tuple[object, ...]]:
            items = client.request("GET", path).expect(200).body["items"]
            return [tuple(item[field] for field in fields) for item in items]

        refunds = past.orders_each // past.refund_every
        due = [
            (kind, n, n) for kind, n in (("payment", past.orders_each), ("refund", refunds)) if n
        ]
        totals = {
            voucher: read(f"/v1/journal/totals?voucher_id={voucher}", "type", "count", "quantity")
            for voucher in (f"{past.prefix}{number + 1}" for number in range(past.vouchers))
        }
        wrong = [(voucher, found) for voucher, found in totals.items() if found != due]
        verdict.check(
            f"the journal has the {past.vouchers * past.orders_each:,} earlier payments "
            f"and their {past.vouchers * refunds:,} refunds",
            not wrong,
            wrong[:3],
        )

        payments = [call for call in calls if call.step == "pay" and call.succeeded]
        by_release = {call.subject for call in payments if call.process.startswith("old-")}
        # A payment's reference is its order's id.
        missing = [
            order
            for order in sorted({call.subject for call in payments})
            if read(f"/v1/journal?reference={order}", "type", "order_id") != [("payment", order)]
        ]
        verdict.check(
            f"it has each payment of the upgrade once, also the {len(by_release):,} of the release",
            bool(by_release) and not missing,
            missing[:3],
        )


def check_stored(shop: Shop, calls: list[Call], stored_orders: int, verdict: Verdict) -> None:
    """A new process has to be running, to work off what is left."""
    try:
        shop.wait_until_confirmed()
        shop.wait_until_published()
        left = ""
    except TimeoutError as error:
        left = str(error)
    verdict.check("every reservation is confirmed and every event is published", not left, left)

    def orders(columns: str, condition: str) -> set[tuple[str, ...]]:
        rows = shop.sql(f"SELECT {columns} FROM orders WHERE {condition}")
        return {tuple(row.split("|")) for row in rows.splitlines()}

    in_doubt = {call.subject for call in calls if not call.succeeded and call.failure in IN_DOUBT}

    def expect_stored(what: str, told: set[tuple[str, ...]], stored: set[tuple[str, ...]]) -> None:
        """Each row begins with its call's subject."""
        lost, untold = told - stored, [row for row in stored - told if row[0] not in in_doubt]
        verdict.check(
            f"the {len(told):,} {what} are stored as told, and none that was refused",
            bool(told) and not lost and not untold,
            f"{len(lost)} lost, such as {sorted(lost)[:3]}; only stored: {untold[:3]}",
        )

    on_sale = f"voucher_id = ANY ('{{{','.join(VOUCHERS)}}}')"
    expect_stored(
        "wins",
        {(win.subject, win.answer.body["id"], "confirmed") for win in wins_of(calls)},
        orders("user_id, id, status", on_sale),
    )
    changes = [call for call in calls if call.step != "buy" and call.succeeded]
    expect_stored(
        "payments and cancels",
        {(call.subject, STATUS_AFTER[call.step]) for call in changes},
        orders("id, status", "starts_with(voucher_id, 'open') AND status <> 'confirmed'"),
    )
    earlier = int(shop.sql("SELECT count(*) FROM orders WHERE voucher_id ~ '^(past|open)'"))
    verdict.check(
        f"the {stored_orders:,} earlier orders are kept", earlier == stored_orders, earlier
    )

    letters = shop.seckill("dlq", "list", binary=BINARY)
    clean = letters.startswith("No dead letters and no parked events")
    verdict.check("no event is parked and no letter is dead", clean, letters)
    audit = json.loads(shop.seckill("audit", "--json", binary=BINARY, codes=(0, 1)))
    findings = audit["broken"] + audit["skipped"]
    verdict.check("the audit is clean and skips nothing", audit["ok"] and not findings, findings)
