"""The steps of an upgrade, a roll-back and the finish, as an operator takes them."""

import contextlib
import signal
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass

from ..processes import stop
from ..service import Service
from ..shop import Shop
from ..stage import BINARY
from .abilities import Abilities
from .crowd import VOUCHERS, Crowd
from .verdict import Verdict
from .writes import Writes

UNITS = 10_000_000
REFUSAL_SECONDS = 20


@dataclass
class Phase:
    name: str
    began: float
    ended: float
    # The processes that have to sell in it.
    sellers: list[str]
    # Those that cannot write in some or all of it, and so may answer with errors.
    shut_out: list[str]


class Story:
    """`shop` is one that the release has made. `processes` stops whatever is left at the end."""

    def __init__(
        self, shop: Shop, processes: contextlib.ExitStack, verdict: Verdict, dwell_seconds: float
    ) -> None:
        self.shop = shop
        self.processes = processes
        self.verdict = verdict
        self.dwell_seconds = dwell_seconds
        self.crowd = Crowd()
        self.phases: list[Phase] = []
        self.shut_out: list[str] = []

    def play(self, per_second: int) -> None:
        old = [self.join("old-1"), self.join("old-2")]
        for voucher in VOUCHERS:
            old[0].create_voucher(voucher, UNITS)
        old[0].buy(VOUCHERS[0], "first", wait_seconds=30).expect(201)
        abilities = Abilities(old[0], self.verdict)
        with self.crowd.buying(per_second):
            with self.phase("The release sells"):
                pass
            with self.phase("`migrate` runs"):
                self.migrate()
            with self.phase("New processes join"):
                new = [self.join("new-1"), self.join("new-2")]
                abilities.expect_refused(new[0])
            with self.phase("The old ones stop"):
                self.retire(*old)
            with self.phase("An old one is started again"):
                running = self.join("old-3")
            with self.phase("It sells alone, as after a roll-back"):
                self.retire(*new)
                self.expect_writes(Writes(self.shop, running), running)
            with self.phase("The new ones return, beside two old ones"):
                new = [self.join("new-3"), self.join("new-4")]
                frozen = self.join("old-4")
                writes = Writes(self.shop, new[0])
            self.finish(running, frozen, writes)
            with self.phase("The new ones sell alone"):
                self.retire(running, frozen)
                self.expect_writes(writes, new[0])
                abilities.expect_working(new[0])

    def finish(self, running: Service, frozen: Service, writes: Writes) -> None:
        with self.phase("One old one freezes"):
            # A frozen api keeps a voucher's row for 2 s, in any release. That pause is not the
            # upgrade's, so its buyers leave first. Its other roles are frozen in mid-work.
            self.leave_balancer(frozen)
            frozen.process.send_signal(signal.SIGSTOP)
        self.shut_out = [running.name, frozen.name]
        with self.phase("`migrate --finish` runs"):
            self.migrate("--finish")
            frozen.process.send_signal(signal.SIGCONT)
        with self.phase("The old ones are shut out"):
            old, sold = [running, frozen], len(self.crowd.wins)
            changes = list(map(order_changes, old))
            self.crowd.services = [*self.crowd.services, frozen]
            self.expect_no_writes(writes, running, "the old process that kept running")
            self.expect_no_writes(writes, frozen, "the old process that was frozen")
            self.expect_no_start()
            time.sleep(self.dwell_seconds)
            late = [win for win in self.crowd.wins[sold:] if win.seller in self.shut_out]
            self.verdict.check("they sell nothing to the crowd", not late, late[:3])
            after = list(map(order_changes, old))
            self.verdict.check("they confirm no order", after == changes, f"{changes}, {after}")

    @contextlib.contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """The block's steps, and then some seconds of selling."""
        print(name, flush=True)
        began = self.phases[-1].ended if self.phases else time.monotonic()
        yield
        time.sleep(self.dwell_seconds)
        sellers = [it.name for it in self.crowd.services if it.name not in self.shut_out]
        self.phases.append(Phase(name, began, time.monotonic(), sellers, self.shut_out))

    def join(self, name: str) -> Service:
        binary = self.shop.binary if is_old(name) else BINARY
        service = self.processes.enter_context(self.shop.role("serve", binary, name))
        service.wait_until_ready()
        self.crowd.services = [*self.crowd.services, service]
        return service

    def leave_balancer(self, service: Service) -> None:
        self.crowd.services = [other for other in self.crowd.services if other is not service]
        time.sleep(0.5)

    def retire(self, *services: Service) -> None:
        for service in services:
            self.leave_balancer(service)
            code = stop(service.process)
            self.verdict.check(f"{service.name} stops cleanly", code == 0, f"exit code {code}")

    def migrate(self, *flags: str) -> None:
        for line in self.shop.seckill("migrate", *flags, binary=BINARY).splitlines():
            print(f"  > {line}", flush=True)

    def expect_writes(self, writes: Writes, service: Service) -> None:
        """This also shows that the same requests fail later only because they are shut out."""
        before, succeeded = writes.stored(), writes.succeed_on(service)
        holds = all(succeeded.values()) and writes.stored() != before
        self.verdict.check(f"{service.name} can {', '.join(succeeded)}", holds, succeeded)

    def expect_no_writes(self, writes: Writes, service: Service, who: str) -> None:
        before, succeeded = writes.stored(), writes.succeed_on(service)
        holds = not any(succeeded.values()) and writes.stored() == before
        self.verdict.check(f"{who} can do none of the writes", holds, succeeded)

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


def is_old(name: str) -> bool:
    return name.startswith("old-")


def order_changes(service: Service) -> float:
    return sum(service.metric("seckill_order_changes_total"))
