"""The private servers, and a fresh namespace with its own `seckill serve` for each measurement."""

import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

BINARY = os.environ.get("SECKILL_BIN", "seckill")
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_until(what: str, check: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not check():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s until {what}")
        time.sleep(0.1)


@contextlib.contextmanager
def running(command: list[str], env: dict[str, str], log: Path) -> Iterator[int]:
    """Runs a process for the length of the block, and gives its id."""
    with log.open("w") as out, subprocess.Popen(command, env=env, stdout=out, stderr=out) as child:
        try:
            yield child.pid
        finally:
            child.terminate()


class Sql:
    """One psql that stays open, because starting one for each poll would show in the figures."""

    def __init__(self, url: str) -> None:
        command = ["psql", url, "-XAtq", "-v", "ON_ERROR_STOP=1"]
        pipe = subprocess.PIPE
        self.psql = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1)

    def __call__(self, statements: str) -> str:
        assert self.psql.stdin and self.psql.stdout
        self.psql.stdin.write(f"{statements};\n\\echo END\n")
        lines: list[str] = []
        for line in self.psql.stdout:
            if line == "END\n":
                return "".join(lines).strip()
            lines.append(line)
        raise RuntimeError(f"psql failed on: {statements}")

    def close(self) -> None:
        self.psql.communicate()


class Stage:
    def __init__(self, folder: Path, env: dict[str, str]) -> None:
        self.folder = folder
        self.env = env
        self.database_url = env["SECKILL_DATABASE_URL"]
        self.sql = Sql(self.database_url)
        self.admin = self.seckill("token", "--user", "bench", "--scope", "seckill:admin").strip()
        self.names = (f"bench{number}" for number in itertools.count())

    def seckill(self, *arguments: str) -> str:
        command = [BINARY, *arguments]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"seckill {arguments[0]} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def tokens(self, count: int) -> Path:
        """A CSV file with a distinct token for each of `count` buyers."""
        path = self.folder / f"tokens-{count}.csv"
        if not path.exists():
            with path.open("w") as out:
                command = [BINARY, "token", "--count", str(count)]
                subprocess.run(command, env=self.env, stdout=out, check=True)
                os.fsync(out.fileno())
        return path

    def redis(self, *words: str) -> str:
        command = ["redis-cli", "--no-auth-warning", "-u", self.env["SECKILL_REDIS_URL"], *words]
        return subprocess.check_output(command, text=True)

    @contextlib.contextmanager
    def namespace(self) -> Iterator[None]:
        """An empty shop. It has to pass the audit at the end, and is then cleared away."""
        name = self.env["SECKILL_NAMESPACE"] = next(self.names)
        self.seckill("migrate")
        self.sql(f"SET search_path = {name}; CHECKPOINT")
        yield
        self.seckill("audit")
        self.sql(f"SET client_min_messages = warning; DROP SCHEMA {name} CASCADE")
        self.redis("FLUSHALL")

    @contextlib.contextmanager
    def role(self, role: str) -> Iterator["Service"]:
        log = self.folder / f"{self.env['SECKILL_NAMESPACE']}-{role}.log"
        with running([BINARY, role], self.env, log) as pid:
            yield Service(self, pid, log, has_api=role in ("api", "serve"))

    @contextlib.contextmanager
    def shop(self) -> Iterator["Service"]:
        with self.namespace(), self.role("serve") as service:
            # One whole order, so that the consumer has joined its group before the clock starts.
            service.create_voucher("first", 1)
            service.call("/v1/vouchers/first/orders", {}, {"Prefer": "wait=30"})
            yield service


class Service:
    def __init__(self, stage: Stage, pid: int, log: Path, has_api: bool) -> None:
        self.stage = stage
        self.pid = pid
        last_port = "api" if has_api else "ops"
        wait_until("it listens", lambda: f'"port":"{last_port}"' in log.read_text())
        lines = map(json.loads, log.read_text().splitlines())
        urls = {line["port"]: f"http://{line['address']}" for line in lines if "port" in line}
        self.url, self.ops_url = urls[last_port], urls["ops"]

    def call(self, path: str, body: dict[str, object], headers: dict[str, str]) -> None:
        headers |= {"Authorization": f"Bearer {self.stage.admin}"}
        headers |= {"Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, json.dumps(body).encode(), headers)
        HTTP.open(request).close()

    def create_voucher(self, name: str, total: int) -> None:
        self.call("/v1/vouchers", {"id": name, "name": name, "total": total}, {})

    def answers_other_than(self, *statuses: int) -> int:
        """By the service's own count, since wrk does not tell a 409 from a 429 or a 503."""
        with HTTP.open(f"{self.ops_url}/metrics") as response:
            pattern = r'duration_seconds_count\{.*status_code="(\d+)".*\} (\d+)'
            counts = re.findall(pattern, response.read().decode())
        assert counts, "the service reports no answers"
        return sum(int(count) for status, count in counts if int(status) not in statuses)

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


@contextlib.contextmanager
def private_servers() -> Iterator[Stage]:
    folder = Path(tempfile.mkdtemp(prefix="seckill-bench-"))
    env = {key: value for key, value in os.environ.items() if not key.startswith("SECKILL_")}
    command = [BINARY, "dev", "--servers-only", "--dir", str(folder / "servers")]
    print(f"Logs, kept if the run fails: {folder}", flush=True)
    with running(command, env, folder / "servers.log"):
        env_file = folder / "servers" / "env"
        wait_until("the servers are ready", env_file.exists, seconds=600)
        env |= dict(line.split("=", 1) for line in env_file.read_text().splitlines())
        env |= {"SECKILL_LISTEN": "127.0.0.1:0", "SECKILL_OPS_LISTEN": "127.0.0.1:0"}
        with contextlib.closing((stage := Stage(folder, env)).sql):
            yield stage
    shutil.rmtree(folder)
