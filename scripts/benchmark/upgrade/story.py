"""The steps of an upgrade, as an operator takes them whose `migrate` is killed again and again."""

import contextlib
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass

from ..processes import stop
from ..service import Service
from ..shop import Shop
from ..stage import BINARY
from ..stored import PastSales
from . import witness
from .migrator import Migrator
from .traffic import VOUCHERS, Call, Traffic
from .verdict import Verdict
from .writes import Writes

UNITS = 10_000_000
READY_SECONDS = 1
REFUSAL_SECONDS = 20


@dataclass
class Phase:
    name: str
    began: float
    ended: float
    # The processes that have to sell in it.
    sellers: list[str]


class Story:
    """`shop` is one that the release has made. `processes` stops whatever is left at the end."""

    def __init__(
        self, shop: Shop, processes: contextlib.ExitStack, verdict: Verdict, dwell_seconds: float
    ) -> None:
        self.shop = shop
        self.verdict = verdict
        self.dwell_seconds = dwell_seconds
        self.phases: list[Phase] = []
        self.switched_at = 0.0
        self.processes = processes
        witness.install(shop)
        self.old = self.start("old", shop.binary)
        self.new: list[Service] = []

    def start(self, age: str, binary: str) -> list[Service]:
        roles = (self.shop.role("serve", binary, f"{age}-{number}") for number in (1, 2))
        return [self.processes.enter_context(role) for role in roles]

    def play(self, per_second: int, unpaid: PastSales) -> list[Call]:
        for service in self.old:
            service.wait_until_ready()
        for voucher in VOUCHERS:
            self.old[0].create_voucher(voucher, UNITS)
        writes, migrator = Writes(self.shop, self.old[0]), Migrator(self.shop)
        traffic = Traffic(self.shop.stage, unpaid, self.old)
        with traffic.flowing(per_second):
            with self.phase("The release sells"):
                pass
            with self.phase("New processes start, and wait"):
                self.new = self.start("new", BINARY)
            while not self.switched_at:
                self.expect_waiting()
                with self.phase(f"Run {migrator.kills + 1} of `migrate`") as phase:
                    with migrator.run() as switched_at:
                        if switched_at:
                            self.hand_over(switched_at, traffic)
                    phase.name += " makes the switch" if switched_at else " is killed"
                    if not switched_at:
                        self.expect_writes(writes, self.old[0])
                        writes = Writes(self.shop, self.old[0])
            self.verdict.check(f"`migrate` was killed {migrator.kills} times", migrator.kills > 0)
            with self.phase("The old processes still get requests"):
                for service in self.old:
                    done = writes.succeed_on(service)
                    claim = f"{service.name} can make none of these writes"
                    self.verdict.check(claim, not any(done.values()), done)
                self.expect_no_start()
            with self.phase("They stop"):
                traffic.services = self.new
                time.sleep(0.5)
                for service in self.old:
                    stop(service.process)
            with self.phase("The new processes sell alone"):
                self.expect_writes(writes, self.new[0])
        before, after = (witness.tables_written(self.shop, late) for late in (False, True))
        self.verdict.check(
            f"Postgres saw the old processes write to {len(before)} tables before the switch, "
            "and to none after it",
            {"reservations", "orders", "outbox"} <= before and not after,
            f"before: {before}; after: {after}",
        )
        return traffic.calls()

    @contextlib.contextmanager
    def phase(self, name: str) -> Iterator[Phase]:
        """The block's steps, and then some seconds of selling."""
        print(name, flush=True)
        phase = Phase(name, self.phases[-1].ended if self.phases else time.time(), 0, [])
        yield phase
        time.sleep(self.dwell_seconds)
        phase.sellers = [it.name for it in (self.new if self.switched_at else self.old)]
        phase.ended = time.time()
        self.phases.append(phase)

    def hand_over(self, switched_at: float, traffic: Traffic) -> None:
        """The load balancer takes each new process in when it is ready, and keeps the old ones."""
        self.switched_at = switched_at
        for service in self.new:
            service.wait_until_ready()
            traffic.services = [*traffic.services, service]
        took = time.time() - switched_at
        self.verdict.check(
            f"the new processes are ready {took * 1000:,.0f} ms after the switch",
            took <= READY_SECONDS,
            f"that is more than {READY_SECONDS} s",
        )

    def expect_waiting(self) -> None:
        states = [
            (it.ops("/healthz").status == 200, it.is_ready(), "api" in it.urls()) for it in self.new
        ]
        holds = set(states) == {(True, False, False)}
        self.verdict.check("the new processes are alive, not ready, and closed", holds, states)

    def expect_writes(self, writes: Writes, service: Service) -> None:
        """This also shows that the same requests fail elsewhere only because they are shut out."""
        done = writes.succeed_on(service, tries=5)
        self.verdict.check(f"{service.name} can {', '.join(done)}", all(done.values()), done)

    def expect_no_start(self) -> None:
        try:
            done = subprocess.run(
                [self.shop.binary, "serve"],
                env=self.shop.env,
                capture_output=True,
                text=True,
                timeout=REFUSAL_SECONDS,
                check=False,
            )
            refused, said = done.returncode > 0 and "newer than" in done.stderr, done.stderr
        except subprocess.TimeoutExpired:
            refused, said = False, f"it was still running after {REFUSAL_SECONDS} s"
        self.verdict.check("the release cannot start, and says why", refused, said)
