"""The load, all of it from other people's tools: wrk, vegeta and pgbench."""

import contextlib
import csv
import itertools
import json
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .processes import stop, wait_until
from .release import REPOSITORY
from .service import Service
from .shop import Shop
from .stage import Stage

SCRIPTS = Path(__file__).parent
# wrk spends one token on checking its script, and drops the requests in flight when it stops.
SPARE_TOKENS = 2_000


@dataclass
class WrkRun:
    per_second: float
    requests: int
    not_2xx: int
    socket_errors: int


def buyers(
    tokens: Path,
    prefix: str = "v",
    vouchers: int = 1,
    mode: str = "once",
    max_quantity: int = 1,
    route: str = "orders",
) -> list[str]:
    """The arguments that make wrk buy. `buyers.lua` explains them."""
    arguments = [str(tokens), str(vouchers), mode, prefix, str(max_quantity), route]
    return ["-s", str(SCRIPTS / "buyers.lua"), "--", *arguments]


@dataclass
class Request:
    method: str
    path: str
    token: str
    body: Mapping[str, object] | None = None
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def all_headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}", **self.headers}

    def line(self) -> str:
        body = json.dumps(self.body) if self.body else ""
        framing = {"Content-Type": "application/json", "Content-Length": len(body)} if body else {}
        headers = {"Host": "shop", **self.all_headers, **framing}
        fields = "".join(f"{name}: {value}\t" for name, value in headers.items())
        return f"{self.method} {self.path} HTTP/1.1\t{fields}\t{body}\n"


def listed(stage: Stage, requests: Iterable[Request], mode: str) -> list[str]:
    """The arguments that make wrk send these requests, "once" or "again" and again."""
    path = stage.folder / f"{next(stage.names)}-requests.txt"
    with path.open("w") as file:
        file.writelines(request.line() for request in requests)
    return ["-s", str(SCRIPTS / "listed.lua"), "--", str(path), mode]


def wrk_command(url: str, connections: int, seconds: int, script: Sequence[str]) -> list[str]:
    return ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "--timeout", "10", url, *script]


@contextlib.contextmanager
def wrk_meanwhile(url: str, connections: int, script: Sequence[str]) -> Iterator[None]:
    """Runs wrk for the length of the block."""
    command = wrk_command(url, connections, 3600, script)
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    try:
        yield
        if child.poll() is not None:
            raise RuntimeError("wrk ended before its time")
    finally:
        stop(child, signal.SIGINT)


def wrk(url: str, connections: int, seconds: int, script: Sequence[str] = ()) -> WrkRun:
    """Asks for `url`, or sends what `script` does. A script may end the run early, on stderr."""
    command, pipe = wrk_command(url, connections, seconds, script), subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as child:
        assert child.stderr
        said = child.stderr.readline()
        if said:
            child.send_signal(signal.SIGINT)
        report, _ = child.communicate()
    if child.returncode or said not in ("", "sent\n"):
        raise RuntimeError(f"wrk failed: {said}")

    def total(pattern: str) -> float:
        return sum(map(float, re.findall(pattern, report)))

    errors = total(r"(?:connect|read|write|timeout) (\d+)")
    counts = total(r"(\d+) requests in"), total(r"3xx responses: (\d+)"), errors
    return WrkRun(total(r"Requests/sec:\s+([\d.]+)"), *map(int, counts))


def refusals(url: str, connections: int, seconds: int, tokens: Path, prefix: str = "v") -> WrkRun:
    """Has buyers ask for a sold-out voucher again and again. wrk cannot tell which error they hear."""
    run = wrk(url, connections, seconds, buyers(tokens, prefix, mode="again"))
    if run.not_2xx != run.requests or run.socket_errors:
        raise RuntimeError(f"not every buyer was refused: {run}")
    return run


def confirmed_per_second(
    shop: Shop, service: Service, orders: int, vouchers: int = 1, conns: int = 256
) -> float:
    """Sells out the vouchers v1 and up. Timed from starting wrk until a poll finds no stock left."""
    tokens = shop.stage.tokens(orders + SPARE_TOKENS)
    for number in range(vouchers):
        service.create_voucher(f"v{number + 1}", orders // vouchers)
    stock, began = "SELECT sum(stock) FROM voucher_stock", time.monotonic()
    with wrk_meanwhile(service.url, conns, buyers(tokens, vouchers=vouchers)):
        wait_until("all are confirmed", lambda: shop.sql(stock) == "0", 60 + orders / 1_000)
        return orders / (time.monotonic() - began)


def row_by_row(stage: Stage, clients: int, seconds: int) -> float:
    """Orders a second when each is a transaction of its own, with no HTTP, Redis or Kafka."""
    stage.sql("""
        CREATE SCHEMA plain;
        CREATE TABLE plain.stock (voucher_id text PRIMARY KEY, stock bigint NOT NULL);
        CREATE TABLE plain.orders (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, user_id text NOT NULL,
            voucher_id text NOT NULL, created_at timestamptz NOT NULL DEFAULT now(),
            UNIQUE (user_id, voucher_id));
        INSERT INTO plain.stock VALUES ('v1', 1000000000)""")
    transaction = """
        \\set buyer random(1, 1000000000000000)
        BEGIN;
        UPDATE plain.stock SET stock = stock - 1 WHERE voucher_id = 'v1' AND stock > 0;
        INSERT INTO plain.orders (user_id, voucher_id) VALUES (:buyer, 'v1');
        COMMIT;
    """
    command = ["pgbench", "-n", "-Mprepared", f"-c{clients}", f"-T{seconds}", "-f-"]
    report = subprocess.check_output([*command, stage.database_url], input=transaction, text=True)
    stage.sql("DROP SCHEMA plain CASCADE")
    return float(re.findall(r"tps = ([\d.]+)", report)[0])


def vegeta() -> str:
    """The program, which Go builds when it is first needed."""
    program = REPOSITORY / "target" / "tools" / "vegeta"
    if not program.exists():
        print(f"Building {program} with Go. This is done once.", flush=True)
        command = ["go", "install", "github.com/tsenart/vegeta/v12@v12.13.0"]
        subprocess.run(command, env=os.environ | {"GOBIN": str(program.parent)}, check=True)
    return str(program)


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[int(share * (len(values) - 1))]


@dataclass
class Latency:
    """Milliseconds."""

    achieved_per_second: float
    p50: float
    p99: float
    first_second_p99: float
    warm_p99: float
    confirm_p99: float


def at_fixed_rate(shop: Shop, service: Service, rate: int, seconds: int) -> Latency:
    stage = shop.stage
    prefix = shop.new_vouchers(service, 1, rate * seconds)
    url = f"{service.url}/v1/vouchers/{prefix}1/orders"
    targets, results = stage.folder / "targets.txt", stage.folder / "results.bin"
    with stage.tokens(300_000 + SPARE_TOKENS).open() as tokens, targets.open("w") as out:
        for _, token in itertools.islice(csv.reader(tokens), 1, rate * seconds + 1):
            out.write(f"POST {url}\nAuthorization: Bearer {token}\n\n")
    time.sleep(3)
    command = [vegeta(), "attack", f"-rate={rate}", f"-duration={seconds}s", "-max-body=0"]
    command += ["-max-workers=2000", f"-targets={targets}", f"-output={results}"]
    subprocess.run(command, check=True)
    text = subprocess.check_output([vegeta(), "encode", "-to=csv", str(results)], text=True)
    rows = [(int(r[0]) / 1e9, r[1], int(r[2]) / 1e6) for r in csv.reader(text.splitlines())]
    # vegeta may fit one more request into its time, which repeats the first buyer.
    if sum(status != "202" for _, status, _ in rows) > 1:
        raise RuntimeError(f"not every purchase at {rate} a second was accepted")

    shop.wait_until_confirmed()
    began = min(sent for sent, _, _ in rows)
    every = [took for _, _, took in rows]
    return Latency(
        achieved_per_second=len(rows) / seconds,
        p50=percentile(every, 0.5),
        p99=percentile(every, 0.99),
        first_second_p99=percentile([took for sent, _, took in rows if sent < began + 1], 0.99),
        warm_p99=percentile([took for sent, _, took in rows if sent >= began + 1], 0.99),
        confirm_p99=shop.confirm_delay_ms(prefix, 0.99),
    )
