"""The last release's binary, built once from the repository's history and kept under `target/`."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

VERSION = "0.1"
COMMIT = "691ecc8"
REPOSITORY = Path(__file__).resolve().parents[2]


def binary() -> str:
    """`SECKILL_RELEASE_BIN` if that is set, and otherwise the cached build, made if need be."""
    if named := os.environ.get("SECKILL_RELEASE_BIN"):
        if not (found := shutil.which(named)):
            sys.exit(f"SECKILL_RELEASE_BIN names {named}, which is not a program.")
        return os.path.abspath(found)
    folder = REPOSITORY / "target" / f"seckill-{COMMIT}"
    folder.mkdir(parents=True, exist_ok=True)
    cached = folder / "seckill"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not cached.exists():
            # The name appears last, so that an interrupted copy is never taken for the binary.
            Path(shutil.copy(build(folder), folder / "seckill.new")).rename(cached)
    return str(cached)


def build(folder: Path) -> Path:
    print(f"Building release {VERSION} ({COMMIT}) in {folder}. This is done once.", file=sys.stderr)
    source, target = folder / "source", folder / "target"
    archive = subprocess.run(
        ["git", "archive", COMMIT], cwd=REPOSITORY, stdout=subprocess.PIPE, check=False
    )
    if archive.returncode:
        sys.exit(
            f"This checkout lacks the commit {COMMIT}. Run `git fetch --unshallow`, "
            f"or name a binary of release {VERSION} in SECKILL_RELEASE_BIN."
        )
    shutil.rmtree(source, ignore_errors=True)
    source.mkdir()
    subprocess.run(["tar", "-x"], cwd=source, input=archive.stdout, check=True)
    command = ["cargo", "build", "--release", "--locked", "--target-dir", str(target)]
    if subprocess.run(command, cwd=source, check=False).returncode:
        sys.exit(f"Release {VERSION} did not build.")
    return target / "release" / "seckill"
