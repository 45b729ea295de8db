"""An HTTP client for the requests whose answers are checked or timed one by one."""

import http.client
import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

# What `Client.request` raises when no answer comes.
NO_ANSWER = (OSError, http.client.HTTPException)
# seckill closes a connection after 75 idle seconds, and loading a large shop can take longer.
MOST_IDLE_SECONDS = 60


@dataclass
class Answer:
    status: int
    text: str

    @property
    def body(self) -> Any:
        return json.loads(self.text)

    @property
    def code(self) -> str:
        """The problem's code, or nothing for a success."""
        return str(self.body["code"]) if self.status >= 400 else ""

    def expect(self, *statuses: int) -> "Answer":
        if self.status not in statuses:
            raise RuntimeError(f"expected {statuses}, and got {self.status}: {self.text}")
        return self


class Connection:
    """Opened when it is first needed, and again after a long pause. Only one thread may use it."""

    def __init__(self, url: str, timeout: float) -> None:
        self.http = http.client.HTTPConnection(url.removeprefix("http://"), timeout=timeout)
        self.used_at = time.monotonic()

    def send(
        self, method: str, path: str, content: bytes | None, headers: Mapping[str, str]
    ) -> http.client.HTTPResponse:
        if time.monotonic() - self.used_at > MOST_IDLE_SECONDS:
            self.close()
        self.used_at = time.monotonic()
        self.http.request(method, path, content, headers)
        return self.http.getresponse()

    def close(self) -> None:
        self.http.close()


class Client:
    """Calls the api on one connection."""

    def __init__(self, url: str, token: str) -> None:
        self.connection = Connection(url, timeout=40)
        self.token = token

    def request(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        sent = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        content = None if body is None else json.dumps(body).encode()
        if content:
            sent["Content-Type"] = "application/json"
        try:
            response = self.connection.send(method, path, content, sent)
            return Answer(response.status, response.read().decode())
        except NO_ANSWER:
            self.close()
            raise

    def download(self, path: str, content_type: str, part_bytes: int) -> Iterator[bytes]:
        """The parts of a large answer, as they come."""
        headers = {"Authorization": f"Bearer {self.token}", "Accept": content_type}
        response = self.connection.send("GET", path, None, headers)
        if response.status != 200:
            raise RuntimeError(f"{path} got {response.status}: {response.read().decode()}")
        while part := response.read1(part_bytes):
            yield part

    def buy(self, voucher: str, buyer: str, wait_seconds: int = 0) -> Answer:
        headers = {"Seckill-User": buyer}
        if wait_seconds:
            headers["Prefer"] = f"wait={wait_seconds}"
        return self.request("POST", f"/v1/vouchers/{voucher}/orders", headers=headers)

    def close(self) -> None:
        self.connection.close()
