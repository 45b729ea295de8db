"""Has vegeta send purchases, payments and cancels at a set pace, and reads its record afterwards."""

import base64
import contextlib
import csv
import fcntl
import itertools
import json
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO

from ..client import Answer
from ..load import vegeta
from ..processes import stop
from ..service import Service
from ..stage import Stage
from ..stored import PastSales

VOUCHERS = ["live1", "live2", "live3", "live4"]
# So many purchases come with one payment and one cancel.
PURCHASES_IN_A_ROUND = 20


@dataclass
class Call:
    process: str
    # "buy", "pay" or "cancel".
    step: str
    # The buyer of a purchase, and otherwise the order.
    subject: str
    sent: float
    answered: float
    # Its status is 0 if none came.
    answer: Answer

    @property
    def succeeded(self) -> bool:
        return 200 <= self.answer.status < 300

    @property
    def failure(self) -> str:
        return self.answer.code if self.answer.status else "no answer"


class Traffic:
    """Nothing is sent twice, so a failure stays in the record. `unpaid` has the orders to change."""

    def __init__(self, stage: Stage, unpaid: PastSales, services: list[Service]) -> None:
        self.record = stage.folder / "traffic.bin"
        self.unpaid = unpaid
        # The processes behind the load balancer. Assign a new list to change them.
        self.services = services

    @contextlib.contextmanager
    def flowing(self, purchases_per_second: int) -> Iterator[None]:
        rate = purchases_per_second * (PURCHASES_IN_A_ROUND + 2) // PURCHASES_IN_A_ROUND
        command = [vegeta(), "attack", "-lazy", "-format=json", f"-rate={rate}"]
        command += ["-max-workers=4000", f"-output={self.record}"]
        attack = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0)
        assert attack.stdin
        # A short pipe, so that a change of `services` takes effect at once.
        fcntl.fcntl(attack.stdin, fcntl.F_SETPIPE_SZ, 4096)
        with ThreadPoolExecutor(1) as pool:
            feeding = pool.submit(self.feed, attack.stdin)
            try:
                yield
            finally:
                self.services = []
                try:
                    feeding.result()
                    attack.wait(60)
                finally:
                    stop(attack)

    def feed(self, targets: IO[bytes]) -> None:
        """vegeta takes a line when its request is due, and ends when the lines do."""
        with targets:
            for turn, (step, subject, path) in enumerate(self.requests()):
                if not (services := self.services):
                    return
                # The second term keeps a kind of request from always meeting the same process.
                service = services[(turn + turn // (PURCHASES_IN_A_ROUND + 2)) % len(services)]
                header = {"Authorization": [f"Bearer {service.token}"]}
                # The fragment is not sent, but it is in the record.
                url = f"{service.url}{path}#{service.name},{step},{subject}"
                target: dict[str, object] = {"method": "POST", "url": url, "header": header}
                if step == "buy":
                    header["Seckill-User"] = [subject]
                if step == "pay":
                    header["Content-Type"] = ["application/json"]
                    payment = json.dumps({"payment_reference": subject}).encode()
                    target["body"] = base64.b64encode(payment).decode()
                targets.write(json.dumps(target).encode() + b"\n")

    def requests(self) -> Iterator[tuple[str, str, str]]:
        pairs = self.unpaid.vouchers * self.unpaid.orders_each // 2
        for round_number in itertools.count():
            for number in range(PURCHASES_IN_A_ROUND):
                voucher = VOUCHERS[number * len(VOUCHERS) // PURCHASES_IN_A_ROUND]
                yield "buy", f"buyer-{round_number}-{number}", f"/v1/vouchers/{voucher}/orders"
            # When the orders run out, each gets the same step again, which is safe.
            for offset, step in enumerate(["pay", "cancel"], 1):
                order = self.unpaid.order(2 * (round_number % pairs) + offset)
                yield step, str(order), f"/v1/orders/{order}/{step}"

    def calls(self) -> list[Call]:
        text = subprocess.check_output([vegeta(), "encode", "-to=csv", str(self.record)], text=True)
        calls = []
        for sent_ns, status, took_ns, _, _, _, body, _, _, _, url, _ in csv.reader(
            text.splitlines()
        ):
            # The last row has no URL. It says that the lines have ended.
            if url:
                process, step, subject = url.split("#")[1].split(",")
                sent = int(sent_ns) / 1e9
                answer = Answer(int(status), base64.b64decode(body).decode())
                calls.append(Call(process, step, subject, sent, sent + int(took_ns) / 1e9, answer))
        return calls
