"""A stand-in for a payment provider, for the guide. It is on loopback, and moves no money.

POST /charges with {"amount", "currency"} gives the charge's {"id"}.
DELETE /charges/ID returns that money.
GET /charges lists the amounts that the shop has kept.
"""

import json
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

kept: dict[str, object] = {}


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        charge = f"charge-{uuid.uuid4()}"
        kept[charge] = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer({"id": charge})

    def do_DELETE(self) -> None:
        self.answer({"returned": kept.pop(self.path.removeprefix("/charges/"), None)})

    def do_GET(self) -> None:
        self.answer(list(kept.values()))

    def answer(self, body: object) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


server = HTTPServer(("127.0.0.1", 0), StandIn)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
