"""One running seckill process, as its callers and its operator see it."""

import contextlib
import functools
import json
import re
from collections.abc import Mapping
from pathlib import Path

from .client import Answer, Client
from .processes import Process, wait_until


class Service:
    def __init__(self, name: str, process: Process, log: Path, token: str) -> None:
        self.name = name
        self.process = process
        self.log = log
        self.token = token
        self.ops_url = self.wait_for_port("ops")

    @functools.cached_property
    def url(self) -> str:
        return self.wait_for_port("api")

    def wait_for_port(self, port: str) -> str:
        wait_until(f"{self.name} listens", lambda: port in self.urls(), pause_seconds=0.02)
        return self.urls()[port]

    def urls(self) -> dict[str, str]:
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.name} has ended:\n{self.log.read_text()}")
        whole_lines = self.log.read_text().split("\n")[:-1]
        ports = [json.loads(line) for line in whole_lines if '"port":' in line]
        return {line["port"]: f"http://{line['address']}" for line in ports}

    def client(self) -> contextlib.closing[Client]:
        return contextlib.closing(Client(self.url, self.token))

    def request(self, method: str, path: str, body: Mapping[str, object] | None = None) -> Answer:
        with self.client() as client:
            return client.request(method, path, body)

    def buy(self, voucher: str, buyer: str, wait_seconds: int = 0) -> Answer:
        with self.client() as client:
            return client.buy(voucher, buyer, wait_seconds)

    def create_voucher(self, name: str, total: int, **terms: object) -> None:
        voucher = {"id": name, "name": name, "total": total, **terms}
        self.request("POST", "/v1/vouchers", voucher).expect(201)

    def ops(self, path: str) -> Answer:
        with contextlib.closing(Client(self.ops_url, self.token)) as client:
            return client.request("GET", path)

    def wait_until_ready(self) -> None:
        wait_until(f"{self.name} is ready", self.is_ready, pause_seconds=0.02)

    def is_ready(self) -> bool:
        return self.ops("/readyz").status == 200

    def metric(self, name: str, label: str = "") -> list[float]:
        """The value of each series of the metric that has `label`, such as `stage="writer"`."""
        pattern = rf"^{name}\{{.*{re.escape(label)}.*\}} (\S+)$"
        return list(map(float, re.findall(pattern, self.ops("/metrics").text, re.MULTILINE)))

    def answers_other_than(self, *statuses: int) -> int:
        """By the service's own count, since wrk does not tell a 409 from a 429 or a 503."""
        pattern = r'duration_seconds_count\{.*status_code="(\d+)".*\} (\d+)'
        counts = re.findall(pattern, self.ops("/metrics").text)
        assert counts, "the service reports no answers"
        return sum(int(count) for status, count in counts if int(status) not in statuses)

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
