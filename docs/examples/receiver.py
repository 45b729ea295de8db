"""A webhook receiver that keeps the latest status of each order, and prints each change.

pip install standardwebhooks
WEBHOOK_SECRET_FILE=webhook.secret ORDERS_DB=orders.sqlite python3 receiver.py 8000
"""

import os
import sqlite3
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from standardwebhooks.webhooks import Webhook, WebhookVerificationError

MOST_BYTES = 1 << 20
CREATE = "CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, version INTEGER, status TEXT)"
# A repeat, and an event that a later one has overtaken, change no row.
SAVE = """
    INSERT INTO orders VALUES (:id, :version, :status)
    ON CONFLICT (id) DO UPDATE SET version = excluded.version, status = excluded.status
    WHERE excluded.version > orders.version"""


def save(order: dict[str, Any]) -> None:
    with closing(sqlite3.connect(os.environ["ORDERS_DB"], isolation_level=None)) as db:
        db.execute(CREATE)
        if db.execute(SAVE, order).rowcount:
            print(f"order {order['id']} is {order['status']}", flush=True)


class Receiver(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self) -> None:
        secret = Path(os.environ["WEBHOOK_SECRET_FILE"]).read_text().strip()
        try:
            # The signature is of these very bytes, so verify them before anything parses them.
            length = int(self.headers.get("Content-Length", 0))
            body = self.rfile.read(max(0, min(length, MOST_BYTES)))
            event = Webhook(secret).verify(body, dict(self.headers))
        except (WebhookVerificationError, ValueError):
            self.send_error(401)
            return
        if event["type"].startswith("seckill.order."):
            save(event["data"])
        # Only now that it is stored. A type that this does not know is accepted too.
        self.send_response(204)
        self.end_headers()


class Server(HTTPServer):
    request_queue_size = 128


server = Server(("127.0.0.1", int(sys.argv[1])), Receiver)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
