"""Buyers and a cashier behind a load balancer. They retry as the manual says, and keep a record."""

import contextlib
import itertools
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ..client import NO_ANSWER, Answer, Client
from ..service import Service

BUYERS = 16
VOUCHERS = ["live1", "live2", "live3", "live4"]
RETRY_SECONDS = 0.01
GIVE_UP_SECONDS = 90
# What the cashier does to one order after another, and the status that each step leaves.
ERRANDS = [[("pay", "paid")], [("cancel", "cancelled")], [("pay", "paid"), ("refund", "refunded")]]


@dataclass
class Win:
    order: str
    voucher: str
    buyer: str
    told_at: float
    # The process that made the order. None if the buyer heard of it only from a repeat.
    seller: str | None


class Crowd:
    def __init__(self) -> None:
        # The processes behind the load balancer. Assign a new list to change them.
        self.services: list[Service] = []
        self.wins: list[Win] = []
        self.statuses: dict[str, str] = {}
        # The time, the process and the problem's code of each request that had to be sent again.
        self.retries: list[tuple[float, str, str]] = []
        self.leaving = threading.Event()

    @contextlib.contextmanager
    def buying(self, per_second: int) -> Iterator[None]:
        with ThreadPoolExecutor(BUYERS + 1) as pool:
            people = [pool.submit(self.buy, lane, BUYERS / per_second) for lane in range(BUYERS)]
            people.append(pool.submit(self.run_errands))
            try:
                yield
            finally:
                self.leaving.set()
        for person in people:
            person.result()

    def retries_between(self, began: float, ended: float) -> Counter[tuple[str, str]]:
        return Counter((name, code) for at, name, code in self.retries if began <= at < ended)

    def buy(self, lane: int, period_seconds: float) -> None:
        with contextlib.closing(Caller(self, lane)) as caller:
            for number in itertools.count():
                due = time.monotonic() + period_seconds
                # The voucher changes less often than the process, so each process sells each
                # voucher.
                voucher = VOUCHERS[(lane + number // 12) % len(VOUCHERS)]
                self.wins.append(caller.win(voucher, f"buyer-{lane}-{number}"))
                if self.leaving.wait(due - time.monotonic()):
                    return

    def run_errands(self) -> None:
        errands, done = itertools.cycle(ERRANDS), 0
        with contextlib.closing(Caller(self, 0)) as caller:
            while not self.leaving.wait(0.05):
                if done < len(self.wins):
                    order, done = self.wins[done].order, len(self.wins)
                    for step, status in next(errands):
                        caller.change(order, step)
                        self.statuses[order] = status


class Caller:
    """One person's connections. Each request goes to the next process."""

    def __init__(self, crowd: Crowd, first: int) -> None:
        self.crowd = crowd
        self.turns = itertools.count(first)
        self.clients: dict[str, Client] = {}

    def win(self, voucher: str, buyer: str) -> Win:
        seller, answer = self.ask(lambda client: client.buy(voucher, buyer))
        if answer.code == "already_ordered":
            return Win(answer.body["order_id"], voucher, buyer, time.monotonic(), None)
        return Win(answer.expect(202).body["id"], voucher, buyer, time.monotonic(), seller)

    def change(self, order: str, step: str) -> None:
        body = {"payment_reference": order} if step == "pay" else None
        _, answer = self.ask(lambda it: it.request("POST", f"/v1/orders/{order}/{step}", body))
        answer.expect(200)

    def ask(self, request: Callable[[Client], Answer]) -> tuple[str, Answer]:
        """The first answer that decides the request, and the name of the process that gave it."""
        deadline = time.monotonic() + GIVE_UP_SECONDS
        while time.monotonic() < deadline:
            services = self.crowd.services
            service = services[next(self.turns) % len(services)]
            if service.name not in self.clients:
                self.clients[service.name] = Client(service.url, service.token)
            try:
                answer = request(self.clients[service.name])
            except NO_ANSWER:
                code = "no answer"
            else:
                code = answer.code
                if answer.status < 500 and code != "not_confirmed_yet":
                    return service.name, answer
            if code == "not_confirmed_yet":
                time.sleep(10 * RETRY_SECONDS)
            else:
                self.crowd.retries.append((time.monotonic(), service.name, code))
                time.sleep(RETRY_SECONDS)
        raise TimeoutError(f"a request was undecided after {GIVE_UP_SECONDS} s, last with: {code}")

    def close(self) -> None:
        for client in self.clients.values():
            client.close()
