"""An HTTP client for the requests whose answers are checked or timed one by one."""

import http.client
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

# What `Client.request` raises when no answer comes.
NO_ANSWER = (OSError, http.client.HTTPException)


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


class Client:
    """One connection, opened when it is first needed. Only one thread may use it."""

    def __init__(self, url: str, token: str) -> None:
        self.connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=40)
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
            self.connection.request(method, path, content, sent)
            response = self.connection.getresponse()
            return Answer(response.status, response.read().decode())
        except NO_ANSWER:
            self.close()
            raise

    def download(self, path: str, content_type: str, part_bytes: int) -> Iterator[bytes]:
        """The parts of a large answer, as they come."""
        headers = {"Authorization": f"Bearer {self.token}", "Accept": content_type}
        self.connection.request("GET", path, headers=headers)
        response = self.connection.getresponse()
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
