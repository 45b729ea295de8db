"""The processor time that seckill and its servers use, read from /proc."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from .service import Service
from .stage import Stage


@dataclass
class Use:
    """Percent of one core."""

    seckill: float
    redis: float
    postgres: float

    @property
    def total(self) -> float:
        return self.seckill + self.redis + self.postgres

    def __str__(self) -> str:
        return (
            f"seckill {self.seckill:.1f}%, Redis {self.redis:.1f}%, Postgres {self.postgres:.1f}%"
        )


def measure(stage: Stage, service: Service, seconds: float) -> Use:
    pids = [service.process.pid, stage.redis_pid(), stage.postgres_pid()]
    before = seconds_used(pids)
    time.sleep(seconds)
    used = zip(before, seconds_used(pids), strict=True)
    return Use(*(max(0, end - start) * 100 / seconds for start, end in used))


def seconds_used(pids: list[int]) -> list[float]:
    """For each process with its children. Those that have ended count too, as a vacuum's does."""
    ticks = dict.fromkeys(pids, 0)
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rsplit(")", 1)[1].split()
        except (FileNotFoundError, ProcessLookupError):
            continue
        for pid in ticks.keys() & {int(path.parent.name), int(fields[1])}:
            ticks[pid] += sum(map(int, fields[11:15]))
    return [ticks[pid] / os.sysconf("SC_CLK_TCK") for pid in pids]
