"""Sold-out answers to buyers whose tokens come from a login service, against HS256.

Buyers come in waves, and each tries ten times. Each turn has a new api, which knows none of the
tokens. So one try in ten checks a signature, and a crowd that tries only once would be slower.
"""

import contextlib
import http.server
import json
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from jwt.algorithms import ECAlgorithm, RSAAlgorithm

from . import load
from .client import Client
from .shop import open_shop
from .sizes import Sizes
from .stage import Stage
from .table import Row
from .turns import Ratio, Seller, in_turns

ISSUER = "https://login.example"
TRIES = 10
# The buyers of one wave all try once before any of them tries again.
WAVE = 1_000

Key = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey | str


def measure(stage: Stage, sizes: Sizes, _pairs: int) -> Iterator[Row]:
    rsa_key, ec_key = rsa.generate_private_key(65537, 2048), ec.generate_private_key(ec.SECP256R1())
    keys: dict[str, Key] = {
        "RS256": rsa_key,
        "HS256": stage.env["SECKILL_JWT_SECRET"],
        "ES256": ec_key,
    }
    tokens = {name: tries(stage, name, key, sizes.buyers) for name, key in keys.items()}
    public_keys = [
        RSAAlgorithm.to_jwk(rsa_key.public_key(), as_dict=True) | {"kid": "RS256"},
        ECAlgorithm.to_jwk(ec_key.public_key(), as_dict=True) | {"kid": "ES256"},
    ]
    with open_shop(stage) as (shop, service), published({"keys": public_keys}) as url:
        sold_out = Seller(shop, service, sizes.buyers).sell_out(1_000)
        shop.env |= {"SECKILL_JWKS_URL": url, "SECKILL_JWT_ISSUER": ISSUER}

        # Each turn has a new api, which has seen none of the tokens.
        def turn(file: Path) -> float:
            with shop.role("api") as api:
                api.wait_until_ready()
                with contextlib.closing(Client(api.url, first_token(file))) as client:
                    client.request("POST", f"/v1/vouchers/{sold_out}1/orders").expect(409)
                seller = Seller(shop, api, sizes.buyers)
                return seller.refuse(sizes.turn_seconds, sold_out, file)

        rates = in_turns(tokens, sizes.turn_pairs, turn)
    if max(map(max, rates.values())) * sizes.turn_seconds > sizes.buyers - load.SPARE_TOKENS:
        raise RuntimeError("a turn ran out of buyers: raise `buyers` in sizes.py")
    for name in ("RS256", "ES256"):
        ratio = Ratio(rates[name], rates["HS256"])
        what = f"Sold-out answers with {name} tokens against HS256, each buyer trying {TRIES} times"
        yield Row(what, ratio.text())


def tries(stage: Stage, algorithm: str, key: Key, count: int) -> Path:
    """A CSV file of `count` lines, in which each buyer's token comes `TRIES` times."""
    path, expires = stage.folder / f"tries-{algorithm}.csv", int(time.time()) + 3_600

    def line(user: str) -> str:
        claims = {"sub": user, "exp": expires, "iss": ISSUER}
        token = jwt.encode(claims, key, algorithm, {"kid": algorithm})
        return f"{user},{token}\n"

    with path.open("w") as out:
        out.write("user_id,token\n")
        for first in range(0, count // TRIES, WAVE):
            out.writelines([line(f"late-{first + number}") for number in range(WAVE)] * TRIES)
    return path


def first_token(file: Path) -> str:
    with file.open() as lines:
        lines.readline()
        return lines.readline().split(",")[1].strip()


@contextlib.contextmanager
def published(document: object) -> Iterator[str]:
    """Serves the document as JSON on loopback, and gives its URL."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(json.dumps(document).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
