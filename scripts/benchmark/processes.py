"""Starts processes, waits for conditions, and leaves nothing running."""

import contextlib
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

Process = subprocess.Popen[bytes]
STOP_SECONDS = 60


def wait_until(
    what: str, check: Callable[[], object], seconds: float = 120, pause_seconds: float = 0.1
) -> None:
    deadline = time.monotonic() + seconds
    while not check():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s until {what}")
        time.sleep(pause_seconds)


def stop(child: Process, how: signal.Signals = signal.SIGTERM) -> int:
    """Ends a process, also one that is frozen or ignores the signal, and gives its exit code."""
    child.send_signal(how)
    child.send_signal(signal.SIGCONT)
    try:
        return child.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
        return child.wait()


@contextlib.contextmanager
def running(
    command: list[str], env: dict[str, str], log: Path, folder: Path | None = None
) -> Iterator[Process]:
    """Runs a process for the length of the block."""
    with log.open("w") as out:
        child = subprocess.Popen(command, env=env, cwd=folder, stdout=out, stderr=out)
    try:
        yield child
    finally:
        stop(child)


def clean_up_on_sigterm() -> None:
    """By default Python ends at once on SIGTERM, which would leave the servers running."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
