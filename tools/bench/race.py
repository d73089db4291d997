"""What the comparisons with peers share: taking turns, and printing a ratio."""

import json
import os
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

CORES = len(os.sched_getaffinity(0))
ROUNDS = int(os.environ.get("ROUNDS", "3"))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    time.sleep(0.5)  # a peer's threads spin for a while after its last call
    began = time.perf_counter()
    out = work()
    return time.perf_counter() - began, out


def race(
    title: str, unit: str, ours: Mapping[str, Callable[[], float]], peers: Mapping[str, Callable[[], float]]
) -> None:
    """Let all take turns, and print each of our median speeds as a multiple of each peer's.

    A function returns seconds if that is the unit, and otherwise a rate.
    """
    sides = {**ours, **peers}
    rounds = [{name: side() for name, side in sides.items()} for _ in range(ROUNDS)]
    median = {name: statistics.median(r[name] for r in rounds) for name in sides}
    print(title)
    for name, value in median.items():
        ratios = [(median[peer] / value if unit == "s" else value / median[peer], peer) for peer in peers]
        beside = ", ".join(f"{ratio:.2f}x {peer}" for ratio, peer in ratios) if name in ours else ""
        spread = f"({min(r[name] for r in rounds):.4g} to {max(r[name] for r in rounds):.4g})"
        print(f"  {name:18} {value:8.4g} {unit} {spread:20} {beside}", flush=True)


def ask(command: Sequence[str], lines: Sequence[str], warm_up: str = "Hello.") -> tuple[float, list[Any]]:
    """Time a command that answers lines, from when it has loaded its model and answered one."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:

        def exchange(batch: Sequence[str]) -> list[Any]:
            assert run.stdin and run.stdout
            # It may answer the first lines before it reads the last.
            threading.Thread(target=print, args=batch, kwargs={"sep": "\n", "file": run.stdin, "flush": True}).start()
            return [json.loads(run.stdout.readline()) for _ in batch]

        exchange([warm_up])
        return timed(lambda: exchange(lines))
