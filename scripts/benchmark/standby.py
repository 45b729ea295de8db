"""A standby of the stage's Postgres, which can be made synchronous and taken away again."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .processes import Process, stop, wait_until
from .stage import Stage

# The name of its connection and of the slot that keeps WAL for it while it is stopped.
NAME = "bench_standby"


class Standby:
    def __init__(self, stage: Stage, folder: Path) -> None:
        self.stage = stage
        self.folder = folder
        # It takes the primary's programs and its user, as Postgres refuses to run as root.
        self.primary = Path(f"/proc/{stage.postgres_pid()}")
        self.programs = Path(stage.sql("SELECT setting FROM pg_config WHERE name = 'BINDIR'"))
        self.owner = self.primary.stat()
        os.chown(folder, self.owner.st_uid, self.owner.st_gid)
        copy = self.start(
            "pg_basebackup",
            f"--dbname={stage.database_url}&application_name={NAME}",
            *("--checkpoint=fast", "--write-recovery-conf", "--create-slot", f"--slot={NAME}"),
        )
        if copy.wait():
            raise RuntimeError(f"pg_basebackup failed: see standby.log in {stage.folder}")

    def start(self, program: str, *arguments: str) -> Process:
        with (self.stage.folder / "standby.log").open("a") as log:
            return subprocess.Popen(
                [self.programs / program, "-D", self.folder / "data", *arguments],
                user=self.owner.st_uid,
                group=self.owner.st_gid,
                cwd=self.folder,
                env={"LC_ALL": "C"},
                stdout=log,
                stderr=log,
            )

    @contextlib.contextmanager
    def synchronous(self) -> Iterator[None]:
        """For the length of the block, each commit waits until the standby has flushed it."""
        sql = self.stage.sql
        # It takes no queries, and listens only on a socket in its own folder.
        settings = ["--hot_standby=off", "--listen_addresses=", "--unix_socket_directories=."]
        settings.append(f"--shared_buffers={sql('SHOW shared_buffers')}")
        server = self.start("postgres", *settings)
        try:
            self.wait_until_replayed()
            self.require(NAME)
            self.wait_until_in_state("sync")
            yield
            # If it had gone away meanwhile, the figures would be of something else.
            self.wait_until_in_state("sync", seconds=0)
        finally:
            self.require("")
            stop(server, signal.SIGINT)

    def require(self, names: str) -> None:
        self.stage.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{names}'")
        self.stage.sql("SELECT pg_reload_conf()")

    def wait_until_in_state(self, state: str, seconds: float = 30) -> None:
        query = f"SELECT sync_state FROM pg_stat_replication WHERE application_name = '{NAME}'"
        wait_until(f"the standby is {state}", lambda: self.stage.sql(query) == state, seconds)

    def wait_until_replayed(self) -> None:
        sql = self.stage.sql
        now = sql("SELECT pg_current_wal_flush_lsn()")
        query = f"""
            SELECT replay_lsn >= '{now}' FROM pg_stat_replication
            WHERE application_name = '{NAME}'"""
        wait_until("the standby has caught up", lambda: sql(query) == "t")


@contextlib.contextmanager
def copy_of_postgres(stage: Stage) -> Iterator[Standby]:
    # Not in the stage's folder, which the user that runs Postgres may be unable to enter.
    folder = Path(tempfile.mkdtemp(prefix="seckill-standby-"))
    try:
        yield Standby(stage, folder)
    finally:
        shutil.rmtree(folder)
    stage.sql(f"SELECT pg_drop_replication_slot('{NAME}')")
