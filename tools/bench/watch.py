"""Measure a command's time, and the memory of it and its plugins. Linux only."""

import contextlib
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Watched:
    output: str
    seconds: float
    # The bytes held, at even intervals.
    memory: list[int]


def resident(pid: int) -> int:
    """Return the bytes that a process and its children hold, with shared pages counted once."""
    pids, total = [str(pid)], 0
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            pids += children.read_text().split()
    for one in pids:
        with contextlib.suppress(OSError, IndexError):
            total += 1024 * int(Path(f"/proc/{one}/smaps_rollup").read_text().split("\nPss:")[1].split()[0])
    return total


def watch(*command: str | Path, cache: Path | None = None, every: float = 0.1) -> Watched:
    """Run a command, which must succeed. Its cache of replies is empty unless one is given."""
    with (
        tempfile.TemporaryDirectory() as empty,
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as log,
    ):
        began, memory = time.perf_counter(), []
        with subprocess.Popen(
            command, stdout=out, stderr=log, env=os.environ | {"LANGKERN_CACHE": str(cache or empty)}
        ) as run:
            while run.returncode is None:
                memory.append(resident(run.pid))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    run.wait(every)
        seconds = time.perf_counter() - began
        out.seek(0)
        log.seek(0)
        if run.returncode != 0:
            raise SystemExit(f"{command} failed:\n{log.read()}")
        return Watched(out.read(), seconds, memory)
