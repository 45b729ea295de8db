"""Runs `migrate` again and again, and kills each run one step further on.

Each step and the switch end by adding a row to the schema's records. A trigger there waits for a
lock that this script holds, so the kill always comes after a step's work and before its commit.
"""

import contextlib
import signal
import time
from collections.abc import Iterator

from ..processes import Process, running
from ..shop import Shop
from ..stage import BINARY
from . import witness

POLL_SECONDS = 0.01
LOCK = 5_000_001
HELD = f"""
    SELECT pid FROM pg_locks
    WHERE locktype = 'advisory' AND (classid, objid) = (0, {LOCK}) AND NOT granted"""


class Migrator:
    def __init__(self, shop: Shop) -> None:
        self.shop = shop
        self.hold_at = 0
        self.kills = 0
        shop.sql(f"SELECT pg_advisory_lock({LOCK})")

    def record_tables(self) -> list[str]:
        tables = self.shop.sql("SELECT to_regclass('migrations'), to_regclass('migration_steps')")
        return tables.replace("|", " ").split()

    def set_trap(self) -> None:
        """Lets the record pass at which the last run was killed, and holds the next."""
        sql, schema, tables = self.shop.sql, self.shop.name, self.record_tables()
        records = " + ".join(f"(SELECT count(*) FROM {schema}.{table})" for table in tables)
        self.hold_at = max(self.hold_at, int(sql(f"SELECT {records}"))) + 1
        sql(f"""
            CREATE OR REPLACE FUNCTION public.hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF {records} >= {self.hold_at} THEN PERFORM pg_advisory_xact_lock({LOCK}); END IF;
                RETURN NULL;
            END $$""")
        for table in tables:
            sql(f"""
                CREATE OR REPLACE TRIGGER hold AFTER INSERT ON {table}
                EXECUTE FUNCTION public.hold()""")

    @contextlib.contextmanager
    def run(self) -> Iterator[float | None]:
        """Gives the time of the switch as soon as it is seen, or nothing if the run was killed."""
        self.set_trap()
        log = self.shop.stage.folder / f"migrate-{self.hold_at}.log"
        with running([BINARY, "migrate"], self.shop.env, log) as process:
            switched_at = self.follow(process)
            yield switched_at
            process.wait()
        for line in log.read_text().splitlines():
            print(f"  > {line}", flush=True)
        if process.returncode != (0 if switched_at else -signal.SIGKILL):
            did = "after" if switched_at else "without"
            raise RuntimeError(f"`migrate` ended with {process.returncode}, {did} a switch")

    def follow(self, process: Process) -> float | None:
        while True:
            has_ended = process.poll() is not None
            if witness.has_switched(self.shop):
                return time.time()
            if has_ended:
                return None
            if backend := self.shop.sql(HELD):
                process.kill()
                process.wait()
                self.kills += 1
                # Postgres would notice that its client has gone only after the wait.
                self.shop.sql(f"SELECT pg_terminate_backend({backend}, 10000)")
                return None
            time.sleep(POLL_SECONDS)
