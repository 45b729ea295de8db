"""A release's binary, built once from the repository's history and kept under `target/`."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

LAST = "dee030a"
REPOSITORY = Path(__file__).resolve().parents[2]


def binary(commit: str) -> str:
    """`SECKILL_RELEASE_BIN` if that is set, and otherwise the cached build, made if need be."""
    if named := os.environ.get("SECKILL_RELEASE_BIN"):
        if not (found := shutil.which(named)):
            sys.exit(f"SECKILL_RELEASE_BIN names {named}, which is not a program.")
        return os.path.abspath(found)
    commit = resolve(commit)
    folder = REPOSITORY / "target" / f"seckill-{commit[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    cached = folder / "seckill"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not cached.exists():
            # The name appears last, so that an interrupted copy is never taken for the binary.
            Path(shutil.copy(build(commit, folder), folder / "seckill.new")).rename(cached)
    return str(cached)


def resolve(name: str) -> str:
    """The commit's id. A branch can move, so its name would not do for the cache."""
    command = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"]
    found = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True, check=False)
    if found.returncode:
        sys.exit(
            f"This checkout has no commit {name}. If it is shallow, run `git fetch --unshallow`, "
            "or name the release's binary in SECKILL_RELEASE_BIN."
        )
    return found.stdout.strip()


def build(commit: str, folder: Path) -> Path:
    print(f"Building {commit} in {folder}. This is done once.", file=sys.stderr)
    source, target = folder / "source", folder / "target"
    archive = subprocess.check_output(["git", "archive", commit], cwd=REPOSITORY)
    shutil.rmtree(source, ignore_errors=True)
    source.mkdir()
    subprocess.run(["tar", "-x"], cwd=source, input=archive, check=True)
    command = ["cargo", "build", "--release", "--locked", "--target-dir", str(target)]
    if subprocess.run(command, cwd=source, check=False).returncode:
        sys.exit(f"{commit} did not build.")
    return target / "release" / "seckill"
