"""Measures a command's time, and the memory that it and its plugins use. This works only on Linux."""

import contextlib
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Monitored:
    """What a command printed, and what it cost."""

    output: str
    seconds: float
    # These are the bytes in use, sampled at even intervals.
    memory: list[int]


def resident_bytes(pid: int) -> int:
    """Return the memory that a process and its children use, with shared pages counted once."""
    # Any of the processes may end while this reads its files.
    pids = [str(pid)]
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            pids += children.read_text().split()
    total = 0
    for process in pids:
        with contextlib.suppress(OSError, IndexError):
            rollup = Path(f"/proc/{process}/smaps_rollup").read_text()
            kilobytes = rollup.split("\nPss:")[1].split()[0]
            total += 1024 * int(kilobytes)
    return total


def monitor(*command: str | Path, cache: Path | None = None, interval: float | None = 0.1) -> Monitored:
    """Run a command, which must succeed, and sample its memory every interval seconds.

    With no interval, the time is more exact. The cache of replies is empty unless one is given.
    """
    with (
        tempfile.TemporaryDirectory() as empty_cache,
        tempfile.TemporaryFile("w+") as stdout,
        tempfile.TemporaryFile("w+") as stderr,
    ):
        env = os.environ | {"LANGKERN_CACHE": str(cache or empty_cache)}
        memory = []
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=stdout, stderr=stderr, env=env) as process:
            while process.returncode is None:
                memory.append(resident_bytes(process.pid))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(interval)
        seconds = time.perf_counter() - start

        if process.returncode != 0:
            stderr.seek(0)
            raise SystemExit(f"{command} failed:\n{stderr.read()}")
        stdout.seek(0)
        return Monitored(stdout.read(), seconds, memory)
