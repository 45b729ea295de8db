"""How long wins wait for their confirmation when one of three Kafka nodes is killed."""

import time
from collections.abc import Iterator

from .brokers import NODES, Brokers, three_brokers
from .shop import empty_shop
from .sizes import Sizes
from .stage import Stage
from .table import Row, note

BUYER_PAUSE_SECONDS = 0.1
PROPERTIES = ["", "session.timeout.ms=20000"]


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    with three_brokers(stage) as brokers:
        for properties in PROPERTIES:
            waits = longest_waits(stage, brokers, properties, sizes.buyers_after_kill)
            measure = "The longest wait for a confirmation, as each of three brokers is killed"
            figure = ", ".join(f"{seconds:.1f} s" for seconds in waits)
            yield Row(f"{measure}, with `{properties}`" if properties else measure, figure)


def longest_waits(stage: Stage, brokers: Brokers, properties: str, buyers: int) -> list[float]:
    """Killing each node in turn also hits the controller and the group's coordinator."""
    settings = {"SECKILL_KAFKA_BROKERS": brokers.addresses}
    settings |= {"SECKILL_KAFKA_PROPERTIES": properties} if properties else {}
    waits = []
    with empty_shop(stage, **settings) as shop, shop.serve() as service:
        topic = f"{shop.name}.orders.v1"
        for node in NODES:
            brokers.wait_until_in_sync(topic)
            prefix = shop.new_vouchers(service, 1, buyers + 1)
            service.buy(f"{prefix}1", "first", wait_seconds=30).expect(201)
            led = sum(partition["leader"] == node for partition in brokers.partitions(topic))
            brokers.running[node].kill()
            for buyer in range(buyers):
                service.buy(f"{prefix}1", f"buyer-{buyer}").expect(202)
                time.sleep(BUYER_PAUSE_SECONDS)
            shop.wait_until_confirmed(prefix)
            waits.append(shop.confirm_delay_ms(prefix, 1) / 1000)
            note(f"node {node} led {led} partitions; the longest wait: {waits[-1]:.1f} s")
            brokers.start(node)
    return waits
