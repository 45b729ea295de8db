"""Webhooks: a lone event's delay, an endpoint's long outage, and purchases beside a dead one.

A lone event is timed from its `timestamp`, which is taken before the commit, to its arrival. In
the outage, one endpoint refuses connections through ten rushes while a second one takes their
events. The first then comes up, and is timed until it has them all. The notifier has a process of
its own there, so that its memory can be read.
"""

import contextlib
import time
from collections.abc import Iterator

from .load import percentile
from .processes import wait_until
from .receiver import Receiver
from .service import Service
from .shop import empty_shop
from .sizes import Sizes
from .stage import BINARY, Stage
from .table import Row, note
from .turns import Ratio, Seller, in_turns

ALLOW = {"SECKILL_WEBHOOK_ALLOW": "127.0.0.1/32"}
RESERVED, CONFIRMED = "seckill.order.reserved", "seckill.order.confirmed"
SALES = 10
STORED = """
    SELECT count(*), pg_total_relation_size('webhook_failures') + pg_total_relation_size('webhooks')
    FROM webhook_failures"""


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    yield lone_events(stage, sizes)
    yield from outage(stage, sizes)
    yield beside_dead_endpoint(stage, sizes)


def add(service: Service, receiver: Receiver, *types: str) -> str:
    """Gives the new webhook's path."""
    answer = service.request("POST", "/v1/webhooks", {"url": receiver.url, "types": types})
    return f"/v1/webhooks/{answer.expect(201).body['id']}"


def seconds_until_it_has(receiver: Receiver, events: int) -> float:
    began = time.monotonic()
    wait_until(f"{events:,} have arrived", lambda: len(receiver.ids) >= events, 600, 0.02)
    return time.monotonic() - began


def lone_events(stage: Stage, sizes: Sizes) -> Row:
    with (
        Receiver(is_timing=True).up() as receiver,
        empty_shop(stage, BINARY, **ALLOW) as shop,
        shop.serve() as service,
    ):
        add(service, receiver, RESERVED)
        seller = Seller(shop, service, sizes.buyers)
        # The first one waits for a notifier to take the endpoint.
        seller.sell_singly(1)
        seconds_until_it_has(receiver, 1)
        seller.sell_singly(sizes.lone_orders)
        seconds_until_it_has(receiver, 1 + sizes.lone_orders)
    delays = receiver.delays_ms[1:]
    figure = f"median {percentile(delays, 0.5):.0f} ms, longest {max(delays):.0f} ms"
    return Row(f"From a lone purchase to its webhook, {len(delays)} times", figure)


def outage(stage: Stage, sizes: Sizes) -> Iterator[Row]:
    down, events = Receiver(), sizes.webhook_events
    with contextlib.ExitStack() as stack:
        up = stack.enter_context(Receiver().up())
        shop = stack.enter_context(empty_shop(stage, BINARY, **ALLOW))
        # Apart, so that the memory is the notifier's own.
        roles = ["api", "relay", "consumer", "reconciler", "notifier"]
        api, *_, notifier = (stack.enter_context(shop.role(role)) for role in roles)
        path = add(api, down, RESERVED, CONFIRMED)
        add(api, up, RESERVED, CONFIRMED)
        seller, waits, states = Seller(shop, api, sizes.buyers), [], []
        for sale in range(1, SALES + 1):
            seller.sell_out(events // SALES // 2)
            waits.append(seconds_until_it_has(up, events // SALES * sale))
            rows, stored_bytes = map(int, shop.sql(STORED).split("|"))
            states.append(
                f"{rows} rows, {stored_bytes / 1e3:,.0f} kB and {notifier.peak_megabytes():.0f} MB"
            )
            note(f"{len(up.ids):,} events: {states[-1]}; the other had all after {waits[-1]:.1f} s")

        with down.up():
            # This ends the pause before the next probe, which is not what is timed.
            api.request("POST", f"{path}/retry").expect(202)
            seconds_until_it_has(down, 1)
            took = seconds_until_it_has(down, events)
        if down.ids != up.ids or len(up.ids) != events:
            raise RuntimeError(f"of {events} events, {len(down.ids)} and {len(up.ids)} arrived")
        peak = notifier.peak_megabytes()
    yield Row(
        "Stored failures, their tables and the notifier's peak memory while an endpoint is down",
        f"{states[0]} after {events // SALES:,} events; {states[-1]} after {events:,}",
    )
    yield Row(
        f"Meanwhile, from the end of each rush of {events // SALES:,} events until a second "
        "endpoint has them all",
        f"median {percentile(waits, 0.5):.1f} s, longest {max(waits):.1f} s",
    )
    yield Row(
        "The first endpoint catching up afterwards",
        f"{events / took:,.0f}/s, none missing, with a peak of {peak:.0f} MB",
    )


def beside_dead_endpoint(stage: Stage, sizes: Sizes) -> Row:
    dead = Receiver()
    with contextlib.ExitStack() as stack:
        stack.enter_context(dead.socket)
        sellers = {}
        for name in ("dead endpoint", "no endpoint"):
            shop = stack.enter_context(empty_shop(stage, BINARY, **ALLOW))
            sellers[name] = Seller(shop, stack.enter_context(shop.serve()), sizes.buyers)
        service = sellers["dead endpoint"].service
        path = add(service, dead, RESERVED, CONFIRMED)
        for seller in sellers.values():
            seller.sell(1)
        rates = in_turns(sellers, sizes.turn_pairs, lambda seller: seller.sell(sizes.turn_seconds))
        if (shown := service.request("GET", path).body)["state"] != "failing":
            raise RuntimeError(f"the dead endpoint was not being called: {shown}")
    ratio = Ratio(rates["dead endpoint"], rates["no endpoint"])
    return Row("Orders confirmed beside a dead endpoint, against no endpoint", ratio.text())
