"""The private Postgres, Redis and Kafka that every measurement of one run shares."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from .processes import running, wait_until
from .sql import Sql

BINARY = os.environ.get("SECKILL_BIN", "seckill")


def seckill(binary: str, env: dict[str, str], *arguments: str, codes: Container[int] = (0,)) -> str:
    """Runs a command that has to exit with one of `codes`, and gives its output."""
    command = [binary, *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if done.returncode not in codes:
        raise RuntimeError(f"seckill {' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


class Stage:
    def __init__(self, folder: Path, env: dict[str, str], dev_pid: int) -> None:
        self.dev_pid = dev_pid
        self.folder = folder
        self.env = env
        self.database_url = env["SECKILL_DATABASE_URL"]
        self.sql = Sql(self.database_url)
        self.admin = self.token("bench", "admin", "pay", "delegate")
        self.names = (f"bench{number}" for number in itertools.count())
        self.open_shops = 0

    def token(self, user: str, *powers: str) -> str:
        scopes = [f"--scope=seckill:{power}" for power in powers]
        return seckill(BINARY, self.env, "token", "--user", user, *scopes).strip()

    def tokens(self, count: int, scope: str = "") -> Path:
        """A CSV file with a distinct token for each of `count` buyers."""
        path = self.folder / f"tokens-{count}{scope}.csv"
        if not path.exists():
            with path.open("w") as out:
                command = [BINARY, "token", "--count", str(count)]
                command += ["--scope", scope] if scope else []
                subprocess.run(command, env=self.env, stdout=out, check=True)
                os.fsync(out.fileno())
        return path

    def redis(self, *words: str) -> str:
        command = ["redis-cli", "--no-auth-warning", "-u", self.env["SECKILL_REDIS_URL"], *words]
        return subprocess.check_output(command, text=True)

    def redis_pid(self) -> int:
        return int(self.redis("INFO", "server").split("process_id:")[1].split()[0])

    def kafka_pid(self) -> int:
        return int(subprocess.check_output(["pgrep", "-P", str(self.dev_pid), "-f", "kafka.Kafka"]))

    def postgres_pid(self) -> int:
        """The parent of all the server's other processes."""
        return int(self.sql("SELECT pg_read_file('postmaster.pid')").split()[0])


@contextlib.contextmanager
def private_servers(flags: Sequence[str] = ("--servers-only",)) -> Iterator[Stage]:
    """Those of `seckill dev` with these flags."""
    folder = Path(tempfile.mkdtemp(prefix="seckill-bench-"))
    env = {key: value for key, value in os.environ.items() if not key.startswith("SECKILL_")}
    command = [BINARY, "dev", *flags, "--dir", str(folder / "servers")]
    print(f"Logs, kept if the run fails: {folder}", flush=True)
    log, env_file = folder / "servers.log", folder / "servers" / "env"
    with running(command, env, log) as dev:
        wait_until("the servers are ready", lambda: env_file.exists() or dev.poll(), seconds=600)
        if dev.returncode:
            raise RuntimeError(f"the servers did not start:\n{log.read_text()}")
        env |= dict(line.split("=", 1) for line in env_file.read_text().splitlines())
        env |= {"SECKILL_LISTEN": "127.0.0.1:0", "SECKILL_OPS_LISTEN": "127.0.0.1:0"}
        with contextlib.closing((stage := Stage(folder, env, dev.pid)).sql):
            yield stage
    shutil.rmtree(folder)
