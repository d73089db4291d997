"""Times langkern beside other programs, which are called its peers here, and prints the ratios of their speeds."""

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
PRECISIONS = ("w8a8", "int8", "float32")

# A measurement runs something once, and returns its time or its rate.
Measurement = Callable[[], float]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """Return the seconds that work takes, and its result."""
    time.sleep(0.5)  # a peer's threads spin for a while after its last call
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def compare(
    title: str, unit: str, ours: Mapping[str, Measurement], peers: Mapping[str, Measurement], rounds: int = ROUNDS
) -> None:
    """Print the median of each measurement, and each of our speeds as a multiple of each peer's.

    The measurements take turns, so that a busy machine slows all alike. They are times if the unit is "s", and
    otherwise rates.
    """
    measurements = {**ours, **peers}
    results: dict[str, list[float]] = {name: [] for name in measurements}
    for _ in range(rounds):
        for name, measure in measurements.items():
            results[name].append(measure())
    medians = {name: statistics.median(values) for name, values in results.items()}

    def speedup(name: str, peer: str) -> float:
        return medians[peer] / medians[name] if unit == "s" else medians[name] / medians[peer]

    print(title)
    for name, values in results.items():
        spread = f"({min(values):.4g} to {max(values):.4g})"
        ratios = ""
        if name in ours:
            ratios = ", ".join(f"{speedup(name, peer):.2f}x {peer}" for peer in peers)
        print(f"  {name:18} {medians[name]:8.4g} {unit} {spread:20} {ratios}", flush=True)


def time_lines(command: Sequence[str], lines: Sequence[str]) -> tuple[float, list[Any]]:
    """Run a command that answers each line with a line of JSON. Return the seconds that it takes, and its answers.

    The time does not include loading the model, because the command answers one other line first.
    """
    if any("\n" in line for line in lines):
        raise ValueError("a line holds a line break, so the answers would not match the lines")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def send(batch: Sequence[str]) -> None:
            print(*batch, sep="\n", file=process.stdin, flush=True)

        def exchange(batch: Sequence[str]) -> list[str]:
            assert process.stdout
            # The command may answer the first lines before it reads the last. With one thread, both pipes could fill.
            threading.Thread(target=send, args=(batch,)).start()
            return [process.stdout.readline() for _ in batch]

        exchange(["Hello."])
        seconds, answers = timed(lambda: exchange(lines))
    return seconds, [json.loads(answer) for answer in answers]
