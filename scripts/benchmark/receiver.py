"""A webhook endpoint on loopback that costs little, and counts what it gets."""

import asyncio
import contextlib
import json
import re
import socket
import threading
import time
from collections.abc import Iterator
from datetime import datetime

ID = re.compile(rb"webhook-id: (\S+)")
LENGTH = re.compile(rb"content-length: (\d+)")


class Receiver:
    """It holds its port from the start, and refuses every connection until it is `up`."""

    def __init__(self, is_timing: bool = False) -> None:
        self.socket = socket.socket()
        self.socket.bind(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}/"
        self.ids: set[bytes] = set()
        self.is_timing = is_timing
        # From each event's own time, which is taken before its commit.
        self.delays_ms: list[float] = []

    def take(self, head: bytes, body: bytes) -> None:
        # An endpoint that was down is probed with a sample, which is no event.
        if body.startswith(b'{"type":"seckill.webhook.test"'):
            return
        if self.is_timing:
            happened = datetime.fromisoformat(json.loads(body)["timestamp"]).timestamp()
            self.delays_ms.append((time.time() - happened) * 1000)
        self.ids.update(ID.findall(head))

    @contextlib.contextmanager
    def up(self) -> Iterator["Receiver"]:
        loop = asyncio.new_event_loop()
        starting = loop.create_server(lambda: Connection(self), sock=self.socket)
        server = loop.run_until_complete(starting)
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield self
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            server.close()
            loop.close()


class Connection(asyncio.Protocol):
    def __init__(self, receiver: Receiver) -> None:
        self.receiver = receiver
        self.request = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.request += data
        head, gap, body = self.request.partition(b"\r\n\r\n")
        if gap and len(body) >= int(LENGTH.findall(head)[0]):
            self.request = b""
            self.receiver.take(head, body)
            self.transport.write(b"HTTP/1.1 204 No Content\r\n\r\n")
