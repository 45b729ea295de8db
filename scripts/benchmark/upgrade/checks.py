"""Compares what the crowd saw with the limits of an upgrade, and with what is stored."""

import itertools
import json
from collections import Counter

from ..shop import Shop
from ..stage import BINARY
from .crowd import VOUCHERS, Crowd
from .story import Phase, is_old
from .verdict import Verdict

MOST_PAUSE_SECONDS = 1
# A new column may cost the release one failed request on each of its api's connections to Postgres.
RELEASE_CONNECTIONS = 13


def longest_pause(crowd: Crowd, phase: Phase) -> float:
    """The longest time with no win. One that lies in two phases counts in full in both."""
    times = sorted(win.told_at for win in crowd.wins)
    edges = [min([phase.began, *times[:1]]), *times, max([phase.ended, *times[-1:]])]
    gaps = itertools.pairwise(edges)
    return max(end - start for start, end in gaps if start < phase.ended and end > phase.began)


def check_phases(crowd: Crowd, phases: list[Phase], verdict: Verdict) -> None:
    print("\n| Phase | Seconds | Wins | Longest pause | Sent again |\n|---|---|---|---|---|")
    pauses, idle = {}, []
    errors: Counter[str] = Counter()
    for phase in phases:
        wins = [win for win in crowd.wins if phase.began <= win.told_at < phase.ended]
        sellers = {win.seller for win in wins}
        idle += [f"{name} in: {phase.name}" for name in phase.sellers if name not in sellers]
        pauses[phase.name] = pause = longest_pause(crowd, phase)
        retries = crowd.retries_between(phase.began, phase.ended)
        for (name, code), count in retries.items():
            if code == "internal" and name not in phase.shut_out:
                errors[name] += count
        again = ", ".join(
            f"{n:,} {code} from {name}" for (name, code), n in sorted(retries.items())
        )
        seconds = phase.ended - phase.began
        print(
            f"| {phase.name} | {seconds:.0f} | {len(wins):,} | {pause * 1000:,.0f} ms | {again} |"
        )
    print()
    long = [name for name, pause in pauses.items() if pause > MOST_PAUSE_SECONDS]
    verdict.check(f"purchases never pause for more than {MOST_PAUSE_SECONDS} s", not long, long)
    verdict.check("every process sells in every phase in which it may", not idle, idle)
    many = {n: count for n, count in errors.items() if count > RELEASE_CONNECTIONS * is_old(n)}
    verdict.check("no new process answers 500, nor an old one twice a connection", not many, many)


def check_stored(shop: Shop, crowd: Crowd, stored_orders: int, verdict: Verdict) -> None:
    """A new process has to be running, to work off what is left."""
    try:
        shop.wait_until_confirmed()
        shop.wait_until_published()
        left = ""
    except TimeoutError as error:
        left = str(error)
    verdict.check("every reservation is confirmed and every event is published", not left, left)

    rows = shop.sql(f"""
        SELECT id, voucher_id, user_id, status FROM orders
        WHERE voucher_id = ANY ('{{{",".join(VOUCHERS)}}}') AND user_id <> 'first'""")
    stored = {tuple(row.split("|")) for row in rows.splitlines()}
    told = {
        (win.order, win.voucher, win.buyer, crowd.statuses.get(win.order, "confirmed"))
        for win in crowd.wins
    }
    verdict.check(
        f"the {len(told):,} wins and {len(crowd.statuses):,} later changes are stored as told",
        stored == told and bool(crowd.statuses),
        f"only told: {sorted(told - stored)[:3]}; only stored: {sorted(stored - told)[:3]}",
    )
    past = int(shop.sql("SELECT count(*) FROM orders WHERE starts_with(voucher_id, 'past')"))
    verdict.check(f"the {stored_orders:,} earlier orders are kept", past == stored_orders, past)

    letters = shop.seckill("dlq", "list", binary=BINARY)
    clean = letters.startswith("No dead letters and no parked events")
    verdict.check("no event is parked and no letter is dead", clean, letters)
    audit = json.loads(shop.seckill("audit", "--json", binary=BINARY, codes=(0, 1)))
    findings = audit["broken"] + audit["skipped"]
    verdict.check("the audit is clean and skips nothing", audit["ok"] and not findings, findings)
